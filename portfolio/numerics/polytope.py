"""Portfolios inside limits: lower <= x <= upper, and least <= rows @ x <= most, where row 0 is all ones."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import dot


class Constraints(NamedTuple):
    lower: Floats
    upper: Floats
    rows: Floats  # of zeros and ones: each is a group's members
    least: Floats
    most: Floats


class SmallSystem(NamedTuple):
    """Room for a symmetric system with an equation for each of some rows."""

    chosen: Ints  # which rows
    matrix: Floats  # its lower triangle
    solution: Floats  # the right-hand side, until it is solved


def new_small_system(rows: int) -> SmallSystem:
    return SmallSystem(np.zeros(rows, dtype=np.int64), np.zeros((rows, rows)), np.zeros(rows))


@kernel
def solve_small(system: SmallSystem, size: int) -> None:
    """By Cholesky's method, in place. A pivot that rounding has eaten is kept positive."""
    matrix = system.matrix
    solution = system.solution
    for j in range(size):
        for k in range(j):
            matrix[j, k] = (matrix[j, k] - dot(matrix[j, :k], matrix[k, :k])) / matrix[k, k]
        pivot = matrix[j, j] - dot(matrix[j, :j], matrix[j, :j])
        matrix[j, j] = max(pivot, 1e-15 * matrix[j, j], 1e-300) ** 0.5
        solution[j] = (solution[j] - dot(matrix[j, :j], solution[:j])) / matrix[j, j]
    for j in range(size - 1, -1, -1):
        solution[j] /= matrix[j, j]
        for k in range(j):
            solution[k] -= matrix[j, k] * solution[j]
