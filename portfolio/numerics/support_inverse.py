"""The inverse of a symmetric matrix on a changing subset of its variables, by Sherman-Morrison updates."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints, aligned_zeros
from portfolio.errors import SolverError
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_rows, add_scaled, copy, fill, plus, scale

MOST_CANCELLATION = 1e6  # past this factor, the inverse is rebuilt instead of updated
_SMALLEST_PIVOT = 1e-11  # relative to its diagonal entry: below this, rounding has eaten it


class SupportInverse(NamedTuple):
    """Everything but `members` is by position in the support."""

    entries: Floats
    members: Ints  # the variable at each position
    size: Ints
    packed: Floats  # what `solve` multiplies
    solved: Floats
    row_sums: Floats
    border: Floats


def new_support_inverse(capacity: int) -> SupportInverse:
    members = np.zeros(capacity, dtype=np.int64)
    size = np.zeros(1, dtype=np.int64)
    return SupportInverse(aligned_zeros(capacity, capacity), members, size, *np.zeros((4, capacity)))


@kernel
def rank_one(matrix: Floats, size: int, factor: float, vector: Floats) -> None:
    for j in range(size):
        multiple = factor * vector[j]
        for k in range(size):
            matrix[j, k] += multiple * vector[k]


@kernel
def solve(inverse: SupportInverse, vector: Floats, offset: float) -> float:
    """Multiply vector - offset on the support, and ones, by the inverse. Returns the quadratic form."""
    size = inverse.size[0]
    entries = inverse.entries
    packed = inverse.packed
    form = 0.0
    for j in range(size):
        packed[j] = vector[inverse.members[j]] - offset
    for j in range(size):
        product = 0.0
        row_sum = 0.0
        for k in range(size):
            product = plus(product, entries[j, k] * packed[k])
            row_sum = plus(row_sum, entries[j, k])
        inverse.solved[j] = product
        inverse.row_sums[j] = row_sum
        form += product * packed[j]
    return form


@kernel
def add_outer(inverse: SupportInverse, vector: Floats) -> None:
    """Follow the matrix as it gains vector vector', or empty the support if too many digits would cancel."""
    form = solve(inverse, vector, 0.0)
    if 0.0 <= form < MOST_CANCELLATION:
        rank_one(inverse.entries, inverse.size[0], -1.0 / (1.0 + form), inverse.solved)
    else:
        inverse.size[0] = 0


@kernel
def admit(inverse: SupportInverse, matrix: Floats, variable: int, residual: Floats) -> None:
    """Border the inverse with one more variable. `residual` is scratch space, one cell a variable."""
    size = inverse.size[0]
    entries = inverse.entries
    members = inverse.members
    border = inverse.border[:size]
    diagonal = matrix[variable, variable]
    fill(border, 0.0)
    copy(residual, matrix[variable, : len(residual)])
    for _ in range(4):  # without refinement, errors would grow with the square of the condition number
        correction = solve(inverse, residual, 0.0)
        scale(inverse.solved[:size], -1.0)
        add_scaled(border, 1.0, inverse.solved)
        add_rows(residual, inverse.solved[:size], matrix, members)
        if correction < 0.1 * residual[variable] or correction < 1e-22 * diagonal:
            break
    pivot = residual[variable]
    for j in range(size):
        pivot += border[j] * residual[members[j]]
    pivot = max(pivot, _SMALLEST_PIVOT * diagonal)
    if not math.isfinite(pivot):
        raise SolverError("the projection's matrix overflowed")
    rank_one(entries, size, 1.0 / pivot, border)
    for j in range(size):
        entries[j, size] = entries[size, j] = border[j] / pivot
    entries[size, size] = 1.0 / pivot
    members[size] = variable
    inverse.size[0] = size + 1


@kernel
def can_drop(inverse: SupportInverse, matrix: Floats, position: int) -> bool:
    """Whether taking a variable out leaves enough digits: not if it all but depends on the others."""
    variable = inverse.members[position]
    return 0.0 < inverse.entries[position, position] * matrix[variable, variable] < MOST_CANCELLATION


@kernel
def release(inverse: SupportInverse, position: int) -> None:
    """Take one variable out, and move the last one into its place."""
    last = inverse.size[0] - 1
    entries = inverse.entries
    column = inverse.solved
    for j in range(last + 1):
        column[j] = entries[position, j]
    rank_one(entries, last + 1, -1.0 / column[position], column)
    for j in range(last + 1):
        entries[position, j] = entries[last, j]
    for j in range(last + 1):
        entries[j, position] = entries[j, last]
    inverse.members[position] = inverse.members[last]
    inverse.size[0] = last
