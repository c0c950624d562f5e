"""Minimise a quadratic on a polytope: a primal active-set method that starts from the last answer.

As in `quadratic`, the inverse of the matrix is kept on the free weights. The rows that are held at a bound
enter through their small Schur complement, so a step costs O(n^2).
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.errors import SolverError
from portfolio.numerics import quadratic, support_inverse
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.polytope import Constraints, SmallSystem, new_small_system, solve_small
from portfolio.numerics.quadratic import TOLERANCE, Quadratic
from portfolio.numerics.vectors import add_rows, add_scaled, copy, dot, fill, position_of_largest

_AT_LOWER, _FREE, _AT_UPPER = -1, 0, 1
_NONE = -1


class ActiveSet(NamedTuple):
    """A constraint is numbered as its asset, or as its row after all the assets."""

    sides: Ints  # the bound at which each constraint is held, if any
    multipliers: Floats
    packed: Floats  # each held row, by position among the free weights
    images: Floats  # the inverse times each of those
    reduced: Floats  # the slope, less what the held rows bear
    step: Floats  # by position among the free weights
    move: Floats  # the same, by asset
    system: SmallSystem


def new_active_set(limits: Constraints) -> ActiveSet:
    rows, n_assets = limits.rows.shape
    packed, images = np.zeros((2, rows, n_assets))
    reduced, step, move = np.zeros((3, n_assets))
    sides = np.zeros(n_assets + rows, dtype=np.int64)
    return ActiveSet(sides, np.zeros(rows), packed, images, reduced, step, move, new_small_system(rows))


@large_kernel
def minimise(limits: Constraints, active: ActiveSet, problem: Quadratic, point: Floats) -> None:
    """Move a feasible `point` to the minimum. `problem.slope` must be the slope there, and follows it."""
    n_assets = len(point)
    refinements = 0
    _match_point(limits, active, problem, point)
    for i in range(n_assets):
        problem.slack[i] = abs(problem.slope[i]) + 1e-5 * problem.matrix.diagonal[i] * point[i]
    _reduce(limits, active, problem)
    for attempt in range(200 + 30 * len(active.sides)):
        _admit_free(active, problem, n_assets)
        _newton_step(limits, active, problem)
        blocking = _advance(limits, active, problem, point)
        _reduce(limits, active, problem)
        if blocking != _NONE:
            if blocking < n_assets:
                _drop(problem, blocking)
        elif not _is_stationary(active, problem, n_assets):
            refinements += 1
            if refinements % 3 == 0:
                problem.inverse.size[0] = 0
        else:
            released = _most_eager(limits, active, problem, attempt > 50 + 5 * n_assets)
            if released == _NONE:
                for i in range(n_assets):  # a constant changes nothing, and would only cost digits
                    problem.slope[i] += active.multipliers[0]
                active.multipliers[0] = 0.0
                return
            active.sides[released] = _FREE
            if released >= n_assets:
                active.multipliers[released - n_assets] = 0.0
                _reduce(limits, active, problem)
    raise SolverError("the projection within the limits did not converge")


@kernel
def _match_point(limits: Constraints, active: ActiveSet, problem: Quadratic, point: Floats) -> None:
    """Free what is no longer at its bound. With no inverse, start afresh from the weights that are."""
    n_assets = len(point)
    sides = active.sides
    afresh = problem.inverse.size[0] == 0
    for i in range(n_assets):
        at = _AT_LOWER if point[i] <= limits.lower[i] else _AT_UPPER if point[i] >= limits.upper[i] else _FREE
        sides[i] = at if afresh or at == sides[i] else _FREE
    if afresh:
        sides[position_of_largest(point)] = _FREE  # the sum needs a weight that can move
    for row in range(1, len(limits.rows)):
        bound = limits.most[row] if sides[n_assets + row] == _AT_UPPER else limits.least[row]
        if afresh or not abs(dot(limits.rows[row], point) - bound) <= 1e-11:
            sides[n_assets + row] = _FREE
            active.multipliers[row] = 0.0
    sides[n_assets] = _AT_UPPER


@kernel
def _admit_free(active: ActiveSet, problem: Quadratic, n_assets: int) -> None:
    inverse = problem.inverse
    known = problem.work[1]
    fill(known, 0.0)
    for j in range(inverse.size[0]):
        known[inverse.members[j]] = 1.0
    for i in range(n_assets):
        if active.sides[i] == _FREE and known[i] == 0.0:
            quadratic.admit(problem, i, n_assets)


@kernel
def _drop(problem: Quadratic, asset: int) -> None:
    inverse = problem.inverse
    for position in range(inverse.size[0]):
        if inverse.members[position] == asset:
            if support_inverse.can_drop(inverse, problem.matrix.rows, position):
                support_inverse.release(inverse, position)
            else:
                inverse.size[0] = 0
            return


@kernel
def _reduce(limits: Constraints, active: ActiveSet, problem: Quadratic) -> None:
    copy(active.reduced, problem.slope[: len(active.reduced)])
    for row in range(len(limits.rows)):
        if active.multipliers[row] != 0.0:
            add_scaled(active.reduced, active.multipliers[row], limits.rows[row])


@kernel
def _newton_step(limits: Constraints, active: ActiveSet, problem: Quadratic) -> None:
    """Write the step to the minimum with the held constraints as equations, and update their multipliers."""
    inverse = problem.inverse
    size = problem.inverse.size[0]
    n_assets = len(active.reduced)
    chosen, matrix, solution = active.system
    step = active.step[:size]
    held = 0
    support_inverse.solve(inverse, active.reduced, 0.0)
    for row in range(len(limits.rows)):
        if active.sides[n_assets + row] != _FREE:
            packed = active.packed[held, :size]
            image = active.images[held, :size]
            for j in range(size):
                packed[j] = limits.rows[row, inverse.members[j]]
            if row == 0:
                copy(image, inverse.row_sums[:size])
            else:
                fill(image, 0.0)
                for j in range(size):
                    if packed[j] != 0.0:
                        add_scaled(image, 1.0, inverse.entries[j])
            for other in range(held + 1):
                matrix[held, other] = dot(image, active.packed[other])
            chosen[held] = row
            solution[held] = -dot(packed, inverse.solved)
            held = held + 1
    solve_small(active.system, held)
    for j in range(size):
        step[j] = -inverse.solved[j]
    for k in range(held):
        active.multipliers[chosen[k]] += solution[k]
        add_scaled(step, -solution[k], active.images[k])
    # Rounding must not move a held row, or a constraint that depends on those would seem to block.
    for k in range(held):
        solution[k] = dot(step, active.packed[k])
        for other in range(k + 1):
            matrix[k, other] = dot(active.packed[k, :size], active.packed[other])
    solve_small(active.system, held)
    for k in range(held):
        add_scaled(step, -solution[k], active.packed[k])


@kernel
def _advance(limits: Constraints, active: ActiveSet, problem: Quadratic, point: Floats) -> int:
    """Take as much of the step as the limits allow. Returns the constraint that stopped it, now held."""
    members = problem.inverse.members
    n_assets = len(point)
    move = active.move
    step = active.step[: problem.inverse.size[0]]
    widest = 0.0
    fill(move, 0.0)
    for j in range(len(step)):
        move[members[j]] = step[j]
        widest = max(widest, abs(step[j]))
    length = 1.0
    blocking = _NONE
    side = _FREE
    for number in range(len(active.sides)):
        if active.sides[number] != _FREE:
            continue
        if number < n_assets:
            held = point[number]
            rate = move[number]
            low = limits.lower[number]
            high = limits.upper[number]
        else:
            row = number - n_assets
            held = dot(limits.rows[row], point)
            rate = dot(limits.rows[row], move)
            low, high = limits.least[row], limits.most[row]
        room = max(high - held if rate > 0.0 else held - low, 0.0)
        if length * abs(rate) > room and abs(rate) > 1e-12 * widest + 1e-15:
            length = room / abs(rate)
            blocking = number
            side = _AT_UPPER if rate > 0.0 else _AT_LOWER
    reach = 0.0
    for j in range(len(step)):
        i = members[j]
        step[j] = length * step[j]
        point[i] = min(max(point[i] + step[j], limits.lower[i]), limits.upper[i])
        reach += math.sqrt(problem.matrix.diagonal[i]) * abs(step[j])
    add_rows(problem.slope[:n_assets], step, problem.matrix.rows, members)
    for i in range(n_assets):
        problem.slack[i] += reach * math.sqrt(problem.matrix.diagonal[i])  # |A_ij| <= sqrt(A_ii A_jj)
    if blocking != _NONE:
        active.sides[blocking] = side
        if blocking < n_assets:
            point[blocking] = limits.upper[blocking] if side == _AT_UPPER else limits.lower[blocking]
    return blocking


@kernel
def _is_stationary(active: ActiveSet, problem: Quadratic, n_assets: int) -> bool:
    """Whether the free weights have no slope left, beyond rounding. Sets how much each may have."""
    least = math.inf
    most = 0.0
    unsettled = 0
    for i in range(n_assets):
        if active.sides[i] == _FREE:
            least, most = min(least, problem.slack[i]), max(most, problem.slack[i])
    for i in range(n_assets):
        problem.allowed[i] = TOLERANCE * (problem.slack[i] + least + 1e-3 * most)
        unsettled += (active.sides[i] == _FREE) & (not abs(active.reduced[i]) <= problem.allowed[i])
    return unsettled == 0


@kernel
def _most_eager(limits: Constraints, active: ActiveSet, problem: Quadratic, in_order: bool) -> int:
    """The held constraint that gains most by being let go. Taking them `in_order` cannot cycle."""
    n_assets = len(active.reduced)
    eager = _NONE
    steepest = 0.0
    row_allowance = math.inf
    for i in range(n_assets):
        if active.sides[i] == _FREE:
            row_allowance = min(row_allowance, 4.0 * problem.allowed[i])
    for number in range(len(active.sides)):
        if number < n_assets:
            pull = active.sides[number] * active.reduced[number]
            allowed = problem.allowed[number]
            is_fixed = limits.lower[number] == limits.upper[number]
        else:
            pull = -active.sides[number] * active.multipliers[number - n_assets]
            allowed = row_allowance
            is_fixed = limits.least[number - n_assets] == limits.most[number - n_assets]
        if pull > max(allowed, steepest) and not is_fixed:
            eager = number
            steepest = pull
            if in_order:
                break
    return eager
