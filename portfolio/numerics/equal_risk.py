"""Equal contributions to variance: y_i (C y)_i = 1 for every asset, with C = Z Z' a correlation matrix.

That y minimises y'Cy / 2 - sum ln y (Spinu 2013). Newton's method finds it, in steps that are relative to
y. Each is solved by conjugate gradients on Z, so no assets x assets matrix is formed.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SolverError
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.vectors import add_scaled, copy, dot, fill, largest_magnitude, scale, total

# Added to C's diagonal. If some long-only portfolio never varied there is no exact answer; this gives one.
RIDGE = 1e-8
_SETTLED = 1e-14  # the squared Newton decrement of the last step


class EqualRisk(NamedTuple):
    budgets: Floats  # y: each weight times its asset's deviation, up to a common factor
    step: Floats
    residual: Floats
    direction: Floats
    product: Floats
    returns: Floats  # of a portfolio, in each period


def new_equal_risk(n_assets: int, periods: int) -> EqualRisk:
    budgets, step, residual, direction, product = np.zeros((5, n_assets))
    return EqualRisk(budgets, step, residual, direction, product, np.zeros(periods))


@large_kernel
def solve(solver: EqualRisk, standardised: Floats) -> None:
    """Write the first of `solver.budgets`, for returns with a row of mean 0 and norm 1 for each asset."""
    count = len(standardised)
    if count == 0:
        return
    budgets = solver.budgets[:count]
    step = solver.step[:count]
    residual = solver.residual[:count]
    ones = solver.direction[:count]
    fill(budgets, 1.0)
    for _ in range(400):
        fill(ones, 1.0)
        _contributions(solver, standardised, ones, residual)
        # The best multiple of the budgets is known, and far from it Newton would only double them.
        factor = count / total(residual)
        scale(budgets, math.sqrt(factor))
        for i in range(count):
            residual[i] = 1.0 - factor * residual[i]
        decrement = _newton_step(solver, standardised)
        length = _step_length(step, decrement)
        for i in range(count):
            budgets[i] *= 1.0 + length * step[i]
        if decrement <= _SETTLED:
            return
    raise SolverError("the portfolio of equal risks did not converge")


@kernel
def _contributions(solver: EqualRisk, standardised: Floats, vector: Floats, product: Floats) -> None:
    """product = Y C Y vector, with the budgets on the diagonal of Y."""
    budgets = solver.budgets
    fill(solver.returns, 0.0)
    for i in range(len(vector)):
        add_scaled(solver.returns, budgets[i] * vector[i], standardised[i])
    for i in range(len(vector)):
        product[i] = budgets[i] * (dot(standardised[i], solver.returns) + RIDGE * budgets[i] * vector[i])


@kernel
def _newton_step(solver: EqualRisk, standardised: Floats) -> float:
    """Solve (I + Y C Y) step = residual, as closely as is useful. Returns the squared Newton decrement."""
    count = len(standardised)
    step = solver.step[:count]
    residual = solver.residual[:count]
    direction = solver.direction[:count]
    product = solver.product[:count]
    fill(step, 0.0)
    copy(direction, residual)
    decrement = 0.0
    left = dot(residual, residual)  # the most that more rounds could add to the decrement
    for _ in range(100 + 20 * min(standardised.shape)):
        if left <= max(min(0.01, decrement) * decrement, _SETTLED**2):
            break
        _contributions(solver, standardised, direction, product)
        add_scaled(product, 1.0, direction)
        length = left / dot(direction, product)
        add_scaled(step, length, direction)
        add_scaled(residual, -length, product)
        decrement += length * left
        before = left
        left = dot(residual, residual)
        scale(direction, left / before)
        add_scaled(direction, 1.0, residual)
    return decrement


@kernel
def _step_length(step: Floats, decrement: float) -> float:
    """The whole step, halved until it keeps the budgets positive and gains a fair part of its promise."""
    length = 1.0
    while length * largest_magnitude(step) > 0.25:  # a shorter one is sure to
        gain = (length - length * length / 2.0) * decrement
        for i in range(len(step)):  # what the logarithm has beyond its quadratic model
            change = length * step[i]
            gain += math.log(1.0 + change) - change + change * change / 2.0 if change > -1.0 else -math.inf
        if gain >= 0.1 * length * decrement:
            break
        length /= 2.0
    return length
