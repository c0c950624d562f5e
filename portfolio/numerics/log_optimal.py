"""The best constant portfolio of some periods: maximise sum ln(r.x) - ridge |x|^2 / 2 on a feasible set.

Newton's method on a working set of assets, with each step a `quadratic` problem. It starts from the
last answer and keeps the last Hessian for as long as that converges fast. It stops on the duality
gap, the most that gradient.x can gain in the set, which bounds the distance from the optimum in log wealth.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, Ints
from portfolio.errors import SolverError
from portfolio.numerics import quadratic
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.growth import inverse_growth
from portfolio.numerics.quadratic import Quadratic
from portfolio.numerics.vectors import add_scaled, copy, dot, fill, largest, plus, position_of_largest, total

TIE_RIDGE = 1e-8  # among equally good portfolios, this picks the one nearest to uniform
ROUNDING_ALLOWANCE = 1e3  # times the tolerance: accepted once Newton steps no longer help
_BLOCK = 128


class LogOptimal(NamedTuple):
    feasible: Any  # a FeasibleSet
    step: Quadratic
    chosen: Ints  # the working set
    size: Ints  # of the working set; 0 when the Hessian no longer fits the periods
    gradient: Floats
    previous: Floats
    local: Floats  # weights on the working set
    block: Floats  # working set x a block of periods


def new_log_optimal(feasible: Any) -> LogOptimal:
    n_assets = len(feasible.centre)
    capacity = min(n_assets, limits.QUADRATIC_ASSETS)
    return LogOptimal(
        feasible,
        quadratic.new_quadratic(capacity),
        np.zeros(capacity, dtype=np.int64),
        np.zeros(1, dtype=np.int64),
        np.zeros(n_assets),
        np.zeros(n_assets),
        np.zeros(capacity),
        np.zeros((capacity, _BLOCK)),
    )


@kernel
def tolerance(periods: int, ridge: float) -> float:
    """The duality gap to reach: 1e-10, plus what rounding adds to a long sum."""
    return 1e-10 + 2e-15 * (periods + ridge)


@kernel
def forget_hessian(solver: LogOptimal) -> None:
    """Call when the periods have changed by more than `extend_hessian` was told."""
    solver.size[0] = 0


@kernel
def extend_hessian(solver: LogOptimal, ratios: Floats, weights: Floats) -> None:
    """Add one period to the kept Hessian."""
    factor = inverse_growth(ratios, weights)
    for j in range(solver.size[0]):
        solver.local[j] = ratios[solver.chosen[j]] * factor - 1.0
    if solver.size[0]:
        quadratic.add_outer(solver.step, solver.local[: solver.size[0]])


@kernel
def log_gradient(table: Floats, rows: Ints, weights: Floats, previous: Floats, gradient: Floats) -> float:
    """Write sum (r / r.x - 1) over the rows. Returns the worst period's growth over that of `previous`."""
    fill(gradient, 0.0)
    worst = 1.0
    for row in rows:
        growth, before = 0.0, 0.0
        for i in range(len(weights)):
            growth = plus(growth, table[row, i] * weights[i])
            before = plus(before, table[row, i] * previous[i])
        if growth > 1e-150:
            factor = 1.0 / growth
            worst = max(worst, before * factor)
            for i in range(len(weights)):
                gradient[i] += (table[row, i] - growth) * factor
        elif total(table[row]) > 1e-100:  # a period that ruins every portfolio favours none
            return 0.0
    return 1.0 / worst


@kernel
def start_afresh(solver: LogOptimal, table: Floats, rows: Ints, weights: Floats) -> None:
    """A start for a new sample: one promising corner, so that the working set stays small."""
    copy(weights, solver.feasible.centre)
    log_gradient(table, rows, weights, weights, solver.gradient)
    if largest(solver.gradient) > tolerance(len(rows), 0.0):
        solver.feasible.maximise(solver.gradient, weights)
    forget_hessian(solver)


@large_kernel
def solve(solver: LogOptimal, table: Floats, rows: Ints, ridge: float, weights: Floats) -> None:
    """Move `weights` to the optimum over the given rows of the table."""
    gradient, previous = solver.gradient, solver.previous
    aim = tolerance(len(rows), ridge)
    best, fresh = math.inf, False
    copy(previous, weights)
    for iteration in range(400):
        kept = log_gradient(table, rows, weights, previous, gradient)
        if iteration == 0 and (kept == 0.0 or largest(gradient) > 2.0 * len(rows)):
            # This start is all but ruined in some period; Newton would crawl away from it.
            for i in range(len(weights)):
                weights[i] = 0.5 * (weights[i] + solver.feasible.centre[i])
            forget_hessian(solver)
            log_gradient(table, rows, weights, weights, gradient)
        elif kept < 0.5:
            # A Newton step that at most halves any period's growth is sure to gain.
            for i in range(len(weights)):
                weights[i] = previous[i] + (weights[i] - previous[i]) * 0.5 / (1.0 - kept)
            forget_hessian(solver)
            log_gradient(table, rows, weights, weights, gradient)
        add_scaled(gradient, -ridge, weights)
        gap = solver.feasible.gap(gradient, weights)
        if gap <= aim or (fresh and 0.5 * best <= gap <= ROUNDING_ALLOWANCE * aim):
            return
        fresh = gap > 0.2 * best or not _covers(solver, position_of_largest(gradient))
        best = min(best, gap)
        copy(previous, weights)
        if fresh:
            _choose(solver, weights)
            _build_hessian(solver, table, rows, ridge, weights)
        local = solver.local[: solver.size[0]]
        for j in range(len(local)):
            local[j] = weights[solver.chosen[j]]
            solver.step.slope[j] = -gradient[solver.chosen[j]]
        solver.feasible.minimise(solver.step, local, quadratic.NO_PATIENCE)
        for j in range(len(local)):
            weights[solver.chosen[j]] = local[j]
    raise SolverError("the best constant portfolio did not converge")


@kernel
def _covers(solver: LogOptimal, asset: int) -> bool:
    for j in range(solver.size[0]):
        if solver.chosen[j] == asset:
            return True
    return False


@kernel
def _choose(solver: LogOptimal, weights: Floats) -> None:
    """The working set: the assets held, and about as many again of those that would help most."""
    gradient, chosen, size = solver.gradient, solver.chosen, 0
    for i in range(len(weights)):
        if weights[i] > 0.0 or not solver.feasible.sparse:
            if size == len(chosen):
                raise SolverError("the best constant portfolio holds more assets than the solver's limit")
            chosen[size] = i
            size += 1
    solver.size[0] = size
    level = dot(gradient, weights)
    for _ in range(min(size + 3, len(chosen) - size)):
        entering, steepest = -1, level
        for i in range(len(weights)):
            if gradient[i] > steepest and weights[i] == 0.0 and not _covers(solver, i):
                entering, steepest = i, gradient[i]
        if entering < 0:
            break
        chosen[solver.size[0]] = entering
        solver.size[0] += 1


@kernel
def _build_hessian(solver: LogOptimal, table: Floats, rows: Ints, ridge: float, weights: Floats) -> None:
    size, chosen, block, matrix = solver.size[0], solver.chosen, solver.block, solver.step.matrix
    for j in range(size):
        fill(matrix[j, :size], 0.0)
    for first in range(0, len(rows), _BLOCK):
        count = min(_BLOCK, len(rows) - first)
        for s in range(count):
            ratios = table[rows[first + s]]
            factor = inverse_growth(ratios, weights)
            for j in range(size):
                block[j, s] = ratios[chosen[j]] * factor - 1.0
        for j in range(size):
            for k in range(j + 1):
                matrix[j, k] += dot(block[j, :count], block[k, :count])
    # Flat directions (duplicate assets, few periods) need some curvature to be solvable at all.
    # One of them is the weights themselves; a constant added everywhere changes nothing on the simplex.
    constant = 0.0
    for j in range(size):
        constant += weights[chosen[j]] ** 2 * matrix[j, j]
    for j in range(size):
        for k in range(j + 1):
            matrix[k, j] = matrix[j, k] = matrix[j, k] + constant
        matrix[j, j] += max(ridge, 1e-10 * matrix[j, j])
    quadratic.restart(solver.step)
