"""A symmetric matrix that gains outer products. A row takes them in only when it is asked for.

A solver reads only the rows of the assets that it holds, which are often a few of hundreds.
"""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints, aligned_zeros
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled

_LEAST_CELLS, _MOST_CELLS = 1 << 18, 1 << 25  # for waiting vectors: 2 to 256 MB, touched as they come
_CHUNK = 16  # vectors that every row takes in while they are in the processor's cache


class GrowingMatrix(NamedTuple):
    rows: Floats  # each is current only after `catch_up`
    diagonal: Floats  # always current
    waiting: Floats  # the vectors that some row has yet to take in
    taken: Ints  # how many of them each row has; the last cell counts them all


def new_growing_matrix(capacity: int) -> GrowingMatrix:
    cells = min(max(128 * capacity**2, _LEAST_CELLS), _MOST_CELLS)
    waiting = np.empty((cells // capacity, capacity))
    taken = np.zeros(capacity + 1, dtype=np.int64)
    return GrowingMatrix(aligned_zeros(capacity, capacity), np.zeros(capacity), waiting, taken)


@kernel
def replaced(matrix: GrowingMatrix, size: int) -> None:
    """Call after writing a new matrix into `rows`."""
    for i in range(size):
        matrix.diagonal[i] = matrix.rows[i, i]
        matrix.taken[i] = 0
    matrix.taken[-1] = 0


@kernel
def add_outer(matrix: GrowingMatrix, vector: Floats) -> None:
    size = len(vector)
    count = matrix.taken[-1]
    if count == len(matrix.waiting):
        for stop in range(_CHUNK, count + _CHUNK, _CHUNK):
            for i in range(size):
                _take_in(matrix, i, size, min(stop, count))
        for i in range(size):
            matrix.taken[i] = 0
        count = 0
    for i in range(size):
        matrix.waiting[count, i] = vector[i]
        matrix.diagonal[i] += vector[i] * vector[i]
    matrix.taken[-1] = count + 1


@kernel
def catch_up(matrix: GrowingMatrix, row: int, size: int) -> None:
    _take_in(matrix, row, size, matrix.taken[-1])


@kernel
def _take_in(matrix: GrowingMatrix, row: int, size: int, stop: int) -> None:
    for position in range(matrix.taken[row], stop):
        add_scaled(matrix.rows[row, :size], matrix.waiting[position, row], matrix.waiting[position])
        matrix.taken[row] = position + 1
