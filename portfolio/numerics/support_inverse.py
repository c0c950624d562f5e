"""The inverse of a symmetric matrix on a changing subset of its variables, by Sherman-Morrison updates."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints, aligned_zeros
from portfolio.errors import SolverError
from portfolio.numerics.compiler import kernel

_SMALLEST_PIVOT = 1e-11  # relative to its diagonal entry: below this, rounding has eaten it


class SupportInverse(NamedTuple):
    """Everything but `members` is by position in the support."""

    entries: Floats
    members: Ints  # the variable at each position
    size: Ints
    packed: Floats  # what `solve` multiplies
    solved: Floats
    row_sums: Floats


def new_support_inverse(capacity: int) -> SupportInverse:
    members, size = np.zeros(capacity, dtype=np.int64), np.zeros(1, dtype=np.int64)
    return SupportInverse(aligned_zeros(capacity, capacity), members, size, *np.zeros((3, capacity)))


@kernel
def rank_one(matrix: Floats, size: int, factor: float, vector: Floats) -> None:
    for j in range(size):
        multiple = factor * vector[j]
        for k in range(size):
            matrix[j, k] += multiple * vector[k]


@kernel
def solve(inverse: SupportInverse, vector: Floats, offset: float) -> float:
    """Multiply the support's part of vector - offset, and ones, by the inverse. Returns the quadratic form."""
    size, entries, packed, form = inverse.size[0], inverse.entries, inverse.packed, 0.0
    for j in range(size):
        packed[j] = vector[inverse.members[j]] - offset
    for j in range(size):
        product, row_sum = 0.0, 0.0
        for k in range(size):
            product += entries[j, k] * packed[k]
            row_sum += entries[j, k]
        inverse.solved[j], inverse.row_sums[j] = product, row_sum
        form += product * packed[j]
    return form


@kernel
def add_outer(inverse: SupportInverse, vector: Floats) -> None:
    """Follow the matrix as it gains vector vector'."""
    factor = -1.0 / (1.0 + max(solve(inverse, vector, 0.0), 0.0))
    rank_one(inverse.entries, inverse.size[0], factor, inverse.solved)


@kernel
def admit(inverse: SupportInverse, matrix: Floats, variable: int) -> None:
    """Border the inverse with one more variable."""
    size, entries, solved, diagonal = (
        inverse.size[0],
        inverse.entries,
        inverse.solved,
        matrix[variable, variable],
    )
    pivot = max(diagonal - solve(inverse, matrix[variable], 0.0), _SMALLEST_PIVOT * diagonal)
    if not math.isfinite(pivot):
        raise SolverError("the projection's matrix overflowed")
    rank_one(entries, size, 1.0 / pivot, solved)
    for j in range(size):
        entries[j, size] = entries[size, j] = -solved[j] / pivot
    entries[size, size] = 1.0 / pivot
    inverse.members[size] = variable
    inverse.size[0] = size + 1


@kernel
def release(inverse: SupportInverse, position: int) -> None:
    """Take one variable out, and move the last one into its place."""
    last, entries, column = inverse.size[0] - 1, inverse.entries, inverse.solved
    for j in range(last + 1):
        column[j] = entries[position, j]
    rank_one(entries, last + 1, -1.0 / column[position], column)
    for j in range(last + 1):
        entries[position, j] = entries[last, j]
    for j in range(last + 1):
        entries[j, position] = entries[j, last]
    inverse.members[position] = inverse.members[last]
    inverse.size[0] = last
