"""Projection on the simplex in a matrix norm: minimise x'Ax/2 - b'x, as A grows by rank-one terms.

An active-set method starts from the last answer. It keeps the inverse of A on the support by
Sherman-Morrison updates, so a period costs O(n^2). Every step is checked against A itself, so
drift in the inverse is refined away, or the inverse is rebuilt, and never reaches the answer.
"""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.errors import SolverError
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import scale, total

TOLERANCE = 1e-11  # on the optimality conditions, relative to the terms that they sum
_SMALLEST_PIVOT = 1e-11  # relative to its diagonal entry: below this, rounding has eaten it
_SIZE, _FREE = 0, 1


class Quadratic(NamedTuple):
    matrix: Floats  # A
    slope: Floats  # Ax - b at the current point, up to a constant
    inverse: Floats  # of A on the support, in the order of `support`
    support: Ints
    counts: Ints  # variables in use, and how many of them are in the support
    slack: Floats  # the rounding error that each entry of the slope may carry
    packed: Floats
    solved: Floats
    ones_solved: Floats


def new_quadratic(capacity: int) -> Quadratic:
    """Room for `capacity` variables. Fill in the matrix, then call `restart`."""
    slope, slack, packed, solved, ones_solved = np.zeros((5, capacity))
    matrix, inverse = np.zeros((2, capacity, capacity))
    support, counts = np.zeros(capacity, dtype=np.int64), np.array([capacity, 0])
    return Quadratic(matrix, slope, inverse, support, counts, slack, packed, solved, ones_solved)


@kernel
def restart(problem: Quadratic, point: Floats) -> None:
    """Use the first len(point) variables, and factor afresh on the support of `point`."""
    problem.counts[_SIZE], problem.counts[_FREE] = len(point), 0
    for i in range(len(point)):
        if point[i] > 0.0:
            _admit(problem, i)


@kernel
def add_outer(problem: Quadratic, vector: Floats) -> None:
    """A += vector vector'."""
    free, packed = problem.counts[_FREE], problem.packed
    _rank_one(problem.matrix, problem.counts[_SIZE], 1.0, vector)
    for j in range(free):
        packed[j] = vector[problem.support[j]]
    _rank_one(problem.inverse, free, -1.0 / (1.0 + max(_solve(problem), 0.0)), problem.solved)


@kernel
def minimise(problem: Quadratic, point: Floats) -> None:
    """Move `point` to the minimum. `problem.slope` must be the slope there, and follows it."""
    slope, slack = problem.slope, problem.slack
    for i in range(len(point)):
        slack[i] = abs(slope[i])
    if problem.counts[_FREE] == 0:
        restart(problem, point)
    refinements = 0
    for _ in range(200 + 30 * len(point)):
        if not _step(problem, point):
            continue
        anchor = problem.support[0]
        for j in range(problem.counts[_FREE]):
            anchor = problem.support[j] if slack[problem.support[j]] < slack[anchor] else anchor
        level, floor, unsettled, violated = slope[anchor], slack[anchor], 0, 0
        for i in range(len(point)):
            slope[i] -= level
            allowed = TOLERANCE * (slack[i] + floor)
            unsettled += (point[i] > 0.0) & (not abs(slope[i]) <= allowed)
            violated += slope[i] < -allowed
        if unsettled:
            refinements += 1
            if refinements % 3 == 0:
                restart(problem, point)
        elif violated:
            _admit_steepest(problem, point, floor)
        else:
            scale(point, 1.0 / total(point))
            return
    raise SolverError("the projection in the matrix norm did not converge")


@kernel
def _step(problem: Quadratic, point: Floats) -> bool:
    """Head for the minimum on the support; False if a weight reached zero first and left it."""
    free, support, direction = problem.counts[_FREE], problem.support, problem.solved
    for j in range(free):
        problem.packed[j] = problem.slope[support[j]] - problem.slope[support[0]]
    _solve(problem)
    level = total(direction[:free]) / total(problem.ones_solved[:free])
    for j in range(free):
        direction[j] = level * problem.ones_solved[j] - direction[j]
    _close_sum(direction[:free], problem.inverse)
    length, blocking = 1.0, -1
    for j in range(free):
        if point[support[j]] + length * direction[j] < 0.0:
            length, blocking = -point[support[j]] / direction[j], j
    slope, slack, matrix = problem.slope, problem.slack, problem.matrix
    for j in range(free):
        row, move = support[j], length * direction[j]
        point[row] = max(point[row] + move, 1e-300)  # a weight in the support is never exactly 0
        for i in range(len(point)):
            change = move * matrix[row, i]
            slope[i] += change
            slack[i] += abs(change)
    if blocking >= 0:
        point[support[blocking]] = 0.0
        _release(problem, blocking)
    return blocking < 0


@kernel
def _close_sum(direction: Floats, inverse: Floats) -> None:
    """Make the moves sum to zero despite rounding, at the expense of the least stiff one."""
    softest = 0
    for j in range(len(direction)):
        softest = j if inverse[j, j] > inverse[softest, softest] else softest
    direction[softest] -= total(direction)


@kernel
def _solve(problem: Quadratic) -> float:
    """Multiply `packed`, and a vector of ones, by the inverse. Returns packed' inverse packed."""
    free, inverse, packed = problem.counts[_FREE], problem.inverse, problem.packed
    form = 0.0
    for j in range(free):
        product, row_sum = 0.0, 0.0
        for k in range(free):
            product += inverse[j, k] * packed[k]
            row_sum += inverse[j, k]
        problem.solved[j], problem.ones_solved[j] = product, row_sum
        form += product * packed[j]
    return form


@kernel
def _rank_one(matrix: Floats, size: int, factor: float, vector: Floats) -> None:
    for j in range(size):
        multiple = factor * vector[j]
        for k in range(size):
            matrix[j, k] += multiple * vector[k]


@kernel
def _admit_steepest(problem: Quadratic, point: Floats, floor: float) -> None:
    entering, steepest = -1, 0.0
    for i in range(len(point)):
        if problem.slope[i] < -TOLERANCE * (problem.slack[i] + floor) and problem.slope[i] < steepest:
            entering, steepest = i, problem.slope[i]
    _admit(problem, entering)


@kernel
def _admit(problem: Quadratic, variable: int) -> None:
    """Border the inverse with one more variable."""
    free, inverse, solved = problem.counts[_FREE], problem.inverse, problem.solved
    for j in range(free):
        problem.packed[j] = problem.matrix[variable, problem.support[j]]
    diagonal = problem.matrix[variable, variable]
    pivot = max(diagonal - _solve(problem), _SMALLEST_PIVOT * diagonal)
    if not math.isfinite(pivot):
        raise SolverError("the projection's matrix overflowed")
    _rank_one(inverse, free, 1.0 / pivot, solved)
    for j in range(free):
        inverse[j, free] = inverse[free, j] = -solved[j] / pivot
    inverse[free, free] = 1.0 / pivot
    problem.support[free] = variable
    problem.counts[_FREE] = free + 1


@kernel
def _release(problem: Quadratic, position: int) -> None:
    """Take one variable out of the inverse, and move the last one into its place."""
    last, inverse, column = problem.counts[_FREE] - 1, problem.inverse, problem.solved
    for j in range(last + 1):
        column[j] = inverse[position, j]
    _rank_one(inverse, last + 1, -1.0 / column[position], column)
    for j in range(last + 1):
        inverse[position, j] = inverse[last, j]
    for j in range(last + 1):
        inverse[j, position] = inverse[j, last]
    problem.support[position] = problem.support[last]
    problem.counts[_FREE] = last
