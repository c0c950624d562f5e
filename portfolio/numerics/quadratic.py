"""Projection on the simplex in a matrix norm: minimise x'Ax/2 - b'x, as A grows by rank-one terms.

An active-set method starts from the last answer and keeps the inverse of A on the support, so a period
costs O(n^2). Every answer is checked against A itself: drift in the inverse is refined away, or the
inverse is rebuilt. A weight that reaches zero is first only pinned there, which costs O(n), because
in Online Newton Step it usually leaves again within a few periods.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints, aligned_zeros
from portfolio.errors import SolverError
from portfolio.numerics import growing_matrix, support_inverse
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.growing_matrix import GrowingMatrix
from portfolio.numerics.support_inverse import SupportInverse
from portfolio.numerics.vectors import add_rows, add_scaled, position_of_largest, scale, total

TOLERANCE = 1e-11  # on the optimality conditions, relative to the terms that they sum
_MOST_PINS = 256
_EAGER_ROUNDS = 4  # later rounds change the support one variable at a time, which cannot cycle
_OUTSIDE = -1
_NOBODY, _ALL_VIOLATED = -1, -2
NO_PATIENCE, PATIENCE = np.int64(0), np.int64(16)  # numba would compile anew for each plain literal


class Quadratic(NamedTuple):
    matrix: GrowingMatrix  # A; the rows of the support are always current
    slope: Floats  # Ax - b at the current point, up to a constant
    slack: Floats  # the size of the terms in each entry of the slope
    allowed: Floats  # how far each may be from optimal
    inverse: SupportInverse
    idle: Ints  # answers for which each variable has been zero, or _OUTSIDE the support
    pins: Floats  # what pinning each weight takes off the inverse, as outer products
    in_order: Ints  # 0, 1, 2, ...
    work: Floats


def new_quadratic(capacity: int) -> Quadratic:
    """Room for `capacity` variables. Write the matrix's rows, then call `replaced`."""
    return Quadratic(
        growing_matrix.new_growing_matrix(capacity),
        np.zeros(capacity),
        np.zeros(capacity),
        np.zeros(capacity),
        support_inverse.new_support_inverse(capacity),
        np.zeros(capacity, dtype=np.int64),
        aligned_zeros(min(capacity, _MOST_PINS), capacity),
        np.arange(_MOST_PINS),
        np.zeros((4, capacity)),
    )


def scaled_identity(size: int, epsilon: float) -> Quadratic:
    """A = epsilon I, with every variable in the support."""
    problem = new_quadratic(size)
    np.fill_diagonal(problem.matrix.rows, epsilon)
    problem.matrix.diagonal[:] = epsilon
    np.fill_diagonal(problem.inverse.entries, 1 / epsilon)
    problem.inverse.members[:] = np.arange(size)
    problem.inverse.size[0] = size
    return problem


@kernel
def restart(problem: Quadratic) -> None:
    """Have the inverse built afresh when it is next needed."""
    problem.inverse.size[0] = 0


@kernel
def replaced(problem: Quadratic, size: int) -> None:
    growing_matrix.replaced(problem.matrix, size)
    restart(problem)


@kernel
def admit(problem: Quadratic, variable: int, size: int) -> None:
    """Bring one of the `size` variables into the support."""
    growing_matrix.catch_up(problem.matrix, variable, size)
    support_inverse.admit(problem.inverse, problem.matrix.rows, variable, problem.work[0, :size])


@kernel
def add_outer(problem: Quadratic, vector: Floats) -> None:
    """A += vector vector'."""
    growing_matrix.add_outer(problem.matrix, vector)
    for j in range(problem.inverse.size[0]):
        growing_matrix.catch_up(problem.matrix, problem.inverse.members[j], len(vector))
    support_inverse.add_outer(problem.inverse, vector)


@kernel
def set_slope(problem: Quadratic, factor: float, vector: Floats) -> None:
    """The slope at the current point is factor * vector."""
    for i in range(len(vector)):
        problem.slope[i] = factor * vector[i]


@kernel
def add_slope(problem: Quadratic, factor: float, vector: Floats) -> None:
    """The slope at the current point gains factor * vector."""
    add_scaled(problem.slope[: len(vector)], factor, vector)


@large_kernel
def minimise(problem: Quadratic, point: Floats, patience: np.int64) -> None:
    """Move `point` to the minimum. `problem.slope` must be the slope there, and follows it.

    A variable leaves the support once it has been zero in more than `patience` answers running.
    """
    slope = problem.slope
    slack = problem.slack
    refinements = 0
    for i in range(len(point)):
        slack[i] = abs(slope[i]) + 1e-5 * problem.matrix.diagonal[i] * point[i]  # a weight has only 16 digits
    entering = _NOBODY
    for attempt in range(200 + 30 * len(point)):
        if entering != _NOBODY or problem.inverse.size[0] == 0:
            _admit(problem, point, entering)
        _descend(problem, point)
        level = 0.0
        floor = math.inf
        for j in range(problem.inverse.size[0]):
            i = problem.inverse.members[j]
            if point[i] > 0.0 and slack[i] < floor:
                level = slope[i]
                floor = slack[i]
        unsettled = 0
        violated = 0
        entering = _NOBODY
        for i in range(len(point)):
            slope[i] -= level
            allowed = problem.allowed[i] = TOLERANCE * (slack[i] + floor)
            unsettled += (point[i] > 0.0) & (not abs(slope[i]) <= allowed)
            violated += slope[i] < -allowed
        done = not (unsettled or violated)
        if done or unsettled or attempt >= _EAGER_ROUNDS:
            _release_idle(problem, point, patience if done else NO_PATIENCE)
        if done:
            scale(point, 1.0 / total(point))
            return
        if not unsettled:
            entering = _ALL_VIOLATED if attempt < _EAGER_ROUNDS else _steepest(problem, len(point))
        elif (refinements := refinements + 1) % 3 == 0:
            restart(problem)
    raise SolverError("the projection in the matrix norm did not converge")


@kernel
def _descend(problem: Quadratic, point: Floats) -> None:
    """Head for the minimum on the support, pinning each weight that reaches zero on the way."""
    inverse = problem.inverse
    size = problem.inverse.size[0]
    work = problem.work
    weights = work[0, :size]
    moved = work[1, :size]
    direction = work[2, :size]
    unpinned = work[3, :size]
    solved = inverse.solved[:size]
    row_sums = inverse.row_sums[:size]
    for j in range(size):
        weights[j] = point[inverse.members[j]]
        moved[j] = 0.0
        unpinned[j] = 1.0
    support_inverse.solve(
        inverse, problem.slope, problem.slope[inverse.members[position_of_largest(weights)]]
    )
    for pinned in range(len(problem.pins) + 1):
        level = total(solved) / total(row_sums)
        if not math.isfinite(level):
            break
        for j in range(size):
            direction[j] = level * row_sums[j] - solved[j]
        direction[position_of_largest(weights)] -= total(direction)  # rounding must not leave the simplex
        length = 1.0
        blocking = -1
        crossing = 0
        for j in range(size):
            crossing += weights[j] + direction[j] < 0.0
        if crossing:
            for j in range(size):
                if weights[j] + length * direction[j] < 0.0:
                    length = -weights[j] / direction[j]
                    blocking = j
        add_scaled(moved, length, direction)
        for j in range(size):
            weights[j] = max(weights[j] + length * direction[j], 0.0)
        if blocking < 0:
            break
        weights[blocking] = 0.0
        add_scaled(solved, length, direction)
        if pinned == len(problem.pins) or not _pin(problem, pinned, blocking):
            break
    add_rows(problem.slope[: len(point)], moved, problem.matrix.rows, inverse.members)
    roots = work[2]
    reach = 0.0
    for i in range(len(point)):
        roots[i] = math.sqrt(problem.matrix.diagonal[i])
    for j in range(size):
        point[inverse.members[j]] = weights[j]
        reach += roots[inverse.members[j]] * abs(moved[j])
    add_scaled(problem.slack[: len(point)], reach, roots)  # |A_ij| <= sqrt(A_ii A_jj)


@kernel
def _pin(problem: Quadratic, pinned: int, position: int) -> bool:
    """Take a position out of the solved vectors, leaving the inverse itself alone."""
    inverse = problem.inverse
    size = problem.inverse.size[0]
    pin = problem.pins[pinned, :size]
    unpinned = problem.work[3]
    for j in range(size):
        pin[j] = inverse.entries[position, j]
    overlaps = problem.work[2, :pinned]
    for earlier in range(pinned):
        overlaps[earlier] = -problem.pins[earlier, position]
    add_rows(pin, overlaps, problem.pins, problem.in_order)
    pivot = pin[position]
    if not (pivot > 0.0 and support_inverse.can_drop(inverse, problem.matrix.rows, position)):
        return False
    unpinned[position] = 0.0
    solved = inverse.solved[position] / pivot
    row_sum = inverse.row_sums[position] / pivot
    for j in range(size):
        inverse.solved[j] = (inverse.solved[j] - solved * pin[j]) * unpinned[j]
        inverse.row_sums[j] = (inverse.row_sums[j] - row_sum * pin[j]) * unpinned[j]
    scale(pin, 1.0 / math.sqrt(pivot))
    return total(inverse.row_sums[:size]) > 0.0


@kernel
def _steepest(problem: Quadratic, size: int) -> int:
    slope = problem.slope
    steepest = _NOBODY
    for i in range(size):
        if slope[i] < -problem.allowed[i] and (steepest == _NOBODY or slope[i] < slope[steepest]):
            steepest = i
    return steepest


@kernel
def _admit(problem: Quadratic, point: Floats, entering: int) -> None:
    """Bring into the support every positive weight, and the variables that are to enter."""
    rebuilding = problem.inverse.size[0] == 0
    for i in range(len(point)):
        if rebuilding or problem.idle[i] == _OUTSIDE:
            violated = entering == _ALL_VIOLATED and problem.slope[i] < -problem.allowed[i]
            problem.idle[i] = _OUTSIDE
            if point[i] > 0.0 or violated or i == entering:
                admit(problem, i, len(point))
                problem.idle[i] = 0


@kernel
def _release_idle(problem: Quadratic, point: Floats, patience: np.int64) -> None:
    inverse = problem.inverse
    idle = problem.idle
    for position in range(inverse.size[0] - 1, -1, -1):
        variable = inverse.members[position]
        idle[variable] = 0 if point[variable] > 0.0 else idle[variable] + 1
        if idle[variable] > patience:
            if not support_inverse.can_drop(inverse, problem.matrix.rows, position):
                restart(problem)
                return
            support_inverse.release(inverse, position)
            idle[variable] = _OUTSIDE
