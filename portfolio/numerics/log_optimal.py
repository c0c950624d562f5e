"""The best constant portfolio of some periods: maximise sum ln(r.x) - ridge |x|^2 / 2 on a feasible set.

Newton's method on a working set of assets, with each step a `quadratic` problem. It starts from the
last answer and keeps the last Hessian for as long as that converges fast. It stops on the duality
gap, the most that gradient.x can gain in the set, which bounds the distance from the optimum in log wealth.
"""

import math

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.errors import SolverError
from portfolio.numerics import quadratic, working_set
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.growth import inverse_growth, reciprocal
from portfolio.numerics.log_gradient import BLOCK, log_gradient
from portfolio.numerics.vectors import add_scaled, copy, fill, largest, position_of_largest
from portfolio.numerics.working_set import ROUNDING_ALLOWANCE, Solver, tolerance


@kernel
def forget_hessian(solver: Solver) -> None:
    """Call when the periods have changed by more than `extend_hessian` was told."""
    solver.size[0] = 0


@kernel
def extend_hessian(solver: Solver, ratios: Floats, weights: Floats) -> float:
    """Add one period to the kept Hessian. Returns that period's `inverse_growth`."""
    factor = inverse_growth(ratios, weights)
    for j in range(solver.size[0]):
        solver.local[j] = ratios[solver.chosen[j]] * factor - 1.0
    if solver.size[0]:
        quadratic.add_outer(solver.step, solver.local[: solver.size[0]])
    return factor


@kernel
def solve(solver: Solver, table: Floats, rows: Ints, ridge: float, weights: Floats) -> None:
    """Move `weights` to the optimum over the given rows of the table, with the Hessian that is kept."""
    kept = _evaluate(solver, table, rows, ridge, weights, weights)
    _climb(solver, table, rows, ridge, weights, kept)


@kernel
def solve_afresh(solver: Solver, table: Floats, rows: Ints, ridge: float, weights: Floats) -> None:
    """`solve` for a new sample, from one promising corner, so that the working set stays small."""
    copy(weights, solver.feasible.centre)
    log_gradient(solver.scratch, table, rows, weights, weights, solver.gradient)
    if largest(solver.gradient) > tolerance(len(rows), 0.0):
        solver.feasible.maximise(solver.gradient, weights)
    forget_hessian(solver)
    solve(solver, table, rows, ridge, weights)


@kernel
def solve_from_guess(solver: Solver, table: Floats, rows: Ints, ridge: float, weights: Floats) -> None:
    """`solve` for a new sample, where `weights` are the answer for a similar one."""
    held = 0
    for i in range(len(weights)):
        held += weights[i] > 0.0
    may_tie = len(rows) < 4 * len(weights)  # among few periods; the answer must not depend on the guess
    if may_tie or 2 * held > len(weights):
        solve_afresh(solver, table, rows, ridge, weights)
    else:
        forget_hessian(solver)
        solve(solver, table, rows, ridge, weights)


@kernel
def catch_up(solver: Solver, table: Floats, rows: Ints, known: int, ridge: float, weights: Floats) -> None:
    """`solve`, where `solver.gradient` is already that of `weights` over the first `known` rows."""
    of_new_rows = solver.previous
    kept = log_gradient(solver.scratch, table, rows[known:], weights, weights, of_new_rows)
    add_scaled(solver.gradient, 1.0, of_new_rows)
    _climb(solver, table, rows, ridge, weights, kept)


@kernel
def follow(solver: Solver, table: Floats, rows: Ints, ridge: float, weights: Floats) -> None:
    """`solve`, where `weights` are the last answer, and the rows have gained one at their end."""
    latest = table[rows[-1]]
    if len(rows) % max(32, 16 * solver.size[0] * solver.size[0] // len(weights)) == 0:
        forget_hessian(solver)  # a stale one costs more steps; this often, a new one costs little
    factor = extend_hessian(solver, latest, weights)
    if len(rows) == 1 or factor == 0.0:
        solve(solver, table, rows, ridge, weights)
    else:
        for i in range(len(weights)):
            solver.gradient[i] += latest[i] * factor - 1.0
        _climb(solver, table, rows, ridge, weights, np.float64(1.0))


@kernel
def _evaluate(
    solver: Solver, table: Floats, rows: Ints, ridge: float, weights: Floats, previous: Floats
) -> float:
    kept = log_gradient(solver.scratch, table, rows, weights, previous, solver.gradient)
    add_scaled(solver.gradient, -ridge, weights)
    return kept


@large_kernel
def _climb(solver: Solver, table: Floats, rows: Ints, ridge: float, weights: Floats, kept: float) -> None:
    """From the gradient at `weights`, and what `_evaluate` returned with it."""
    gradient = solver.gradient
    previous = solver.previous
    aim = tolerance(len(rows), ridge)
    best = math.inf
    fresh = False
    for iteration in range(400):
        if iteration == 0 and (kept == 0.0 or largest(gradient) > 2.0 * len(rows)):
            # This start is all but ruined in some period; Newton would crawl away from it.
            copy(previous, solver.feasible.centre)
            kept = 0.0
        if kept < 0.5:
            # A Newton step that at most halves any period's growth is sure to gain.
            for i in range(len(weights)):
                weights[i] = previous[i] + (weights[i] - previous[i]) * 0.5 / (1.0 - kept)
            forget_hessian(solver)
            _evaluate(solver, table, rows, ridge, weights, weights)
        gap = solver.feasible.gap(gradient, weights)
        if gap <= max(aim, solver.slack[0]) or (fresh and 0.5 * best <= gap <= ROUNDING_ALLOWANCE * aim):
            return
        fresh = gap > 0.2 * best or not working_set.covers(solver, position_of_largest(gradient))
        best = min(best, gap)
        copy(previous, weights)
        if fresh:
            _build_hessian(solver, table, rows, ridge, weights)
        working_set.newton_step(solver, weights)
        kept = _evaluate(solver, table, rows, ridge, weights, previous)
    raise SolverError("the best constant portfolio did not converge")


@kernel
def _build_hessian(solver: Solver, table: Floats, rows: Ints, ridge: float, weights: Floats) -> None:
    working_set.choose(solver, weights)
    size = solver.size[0]
    chosen = solver.chosen
    for first in range(0, len(rows), BLOCK):
        block = rows[first : first + BLOCK].view(np.uint64)  # so that they are not checked for a sign
        factors = solver.scratch.growth[0, : len(block)]
        fill(factors, 0.0)
        for j in range(size):  # every asset that is held is chosen, so this sums to the growth
            column = table[:, chosen[j]]
            weight = weights[chosen[j]]
            gathered = solver.block[j]
            for s in range(len(block)):
                gathered[s] = ratio = column[block[s]]
                factors[s] += weight * ratio
        for s in range(len(block)):
            factors[s] = reciprocal(factors[s])
        for j in range(size):
            gathered = solver.block[j]
            for s in range(len(block)):
                gathered[s] = gathered[s] * factors[s] - 1.0
        working_set.add_block(solver, len(block))
    working_set.finish_hessian(solver, ridge, weights)
