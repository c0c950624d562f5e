"""Maximise sum ln(r.x) - sum x ln x / eta on the simplex.

The answer is x = softmax(eta * scores) with the scores equal to the gradient at x. Newton's method
works on the scores, so that weights too small for a float do no harm, and takes its steps by
conjugate gradients on a Hessian that grows by one period at a time.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.errors import SolverError
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import gradient
from portfolio.numerics.log_gradient import Scratch, log_gradient, new_scratch
from portfolio.numerics.simplex import softmax
from portfolio.numerics.vectors import add_scaled, copy, dot, fill, largest, scale
from portfolio.numerics.working_set import ROUNDING_ALLOWANCE, tolerance


class Entropic(NamedTuple):
    hessian: Floats
    scores: Floats
    residual: Floats  # gradient - scores
    step: Floats
    previous: Floats
    work: Floats
    scratch: Scratch


def new_entropic(n_assets: int) -> Entropic:
    scores, residual, step, previous = np.zeros((4, n_assets))
    hessian = np.zeros((n_assets, n_assets))
    work = np.zeros((4, n_assets))
    return Entropic(hessian, scores, residual, step, previous, work, new_scratch(n_assets))


@kernel
def extend_hessian(solver: Entropic, ratios: Floats, weights: Floats) -> None:
    """Add one period to the kept Hessian."""
    excess = solver.step
    gradient(excess, ratios, weights)
    for i in range(len(ratios)):
        add_scaled(solver.hessian[i], excess[i], excess)


@kernel
def solve(solver: Entropic, table: Floats, rows: Ints, eta: float, weights: Floats) -> None:
    """Move `weights`, which must be this solver's last answer, to the optimum over the given rows."""
    aim = tolerance(len(rows), 0.0)
    for _ in range(200):
        gap = _evaluate(solver, table, rows, eta, weights)
        if gap <= 1e3 * len(rows) * len(weights):
            break
        scale(solver.scores, 0.5)  # the last answer is all but ruined by the new period: back off to uniform
    before = math.inf
    for _ in range(1000):
        if gap <= aim:
            return
        if gap > 0.2 * before:
            for i in range(len(weights)):
                fill(solver.hessian[i], 0.0)
            for row in rows:
                extend_hessian(solver, table[row], weights)
        before = gap
        gap = _advance(solver, table, rows, eta, weights, gap)
        if before <= gap <= ROUNDING_ALLOWANCE * aim:
            return
    raise SolverError("the regularised leader did not converge")


@kernel
def _evaluate(solver: Entropic, table: Floats, rows: Ints, eta: float, weights: Floats) -> float:
    """Set the weights and the residual from the scores, and return the duality gap."""
    softmax(solver.scores, eta, weights)
    if log_gradient(solver.scratch, table, rows, weights, weights, solver.residual) == 0.0:
        return math.inf
    add_scaled(solver.residual, -1.0, solver.scores)
    mean = dot(solver.residual, weights)
    for i in range(len(weights)):
        solver.residual[i] -= mean
    return largest(solver.residual)


@kernel
def _advance(solver: Entropic, table: Floats, rows: Ints, eta: float, weights: Floats, gap: float) -> float:
    """Take a Newton step, halved until it does not overshoot. Returns the new gap."""
    step = solver.step
    scores = solver.scores
    residual = solver.residual
    previous = solver.previous
    _newton_step(solver, eta, weights)
    start = solver.work[0]
    slope = solver.work[1]
    length = 1.0
    mean = dot(step, weights)
    for i in range(len(weights)):
        # The model cannot feel a tiny weight's curvature, so let it grow only to where it starts to.
        room = 1.0 + max(-eta * scores[i] - 3.0, 0.0)
        rise = eta * (step[i] - mean)
        if rise * length > room:
            length = room / rise
    copy(start, scores)
    copy(slope, residual)
    copy(previous, weights)
    for _ in range(60):
        for i in range(len(weights)):
            scores[i] = start[i] + length * step[i]
        reached = _evaluate(solver, table, rows, eta, weights)
        gain = 0.0
        for i in range(len(weights)):
            gain += (residual[i] + 0.5 * slope[i]) * (weights[i] - previous[i])
        if reached < math.inf and (gain >= -1e-24 or reached < 0.5 * gap):
            return reached
        length *= 0.5
    raise SolverError("the regularised leader found no way up")


@kernel
def _newton_step(solver: Entropic, eta: float, weights: Floats) -> None:
    """Solve (I + eta H W) step = residual, W = diag(x) - xx', in the inner product of W."""
    step = solver.step
    work = solver.work
    left = work[0]
    direction = work[1]
    weighted = work[2]
    product = work[3]
    fill(step, 0.0)
    copy(left, solver.residual)
    copy(direction, left)
    norm = first = _weigh(left, weights, weighted)
    for _ in range(3 * len(weights) + 10):
        if not norm > 1e-14 * first:
            break
        _weigh(direction, weights, weighted)
        for i in range(len(weights)):
            product[i] = direction[i] + eta * dot(solver.hessian[i], weighted)
        length = norm / dot(product, weighted)
        add_scaled(step, length, direction)
        add_scaled(left, -length, product)
        last = norm
        norm = _weigh(left, weights, weighted)
        for i in range(len(weights)):
            direction[i] = left[i] + direction[i] * norm / last
    for i in range(len(weights)):
        # That inner product ignores tiny weights; their part of the step is what is left over.
        step[i] += left[i] / (1.0 + eta * solver.hessian[i, i] * weights[i])


@kernel
def _weigh(vector: Floats, weights: Floats, weighted: Floats) -> float:
    """Write W vector, and return vector' W vector."""
    mean = dot(vector, weights)
    form = 0.0
    for i in range(len(weights)):
        weighted[i] = weights[i] * (vector[i] - mean)
        form += weighted[i] * (vector[i] - mean)
    return form
