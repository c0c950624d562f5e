"""Which points of a long line are drawn."""

import math

import numpy as np

from portfolio.arrays import Floats, Ints


def evenly(count: int, most: int) -> Ints:
    """At most `most` of `count` positions, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.int64)


def extremes(values: Floats, stretches: int) -> Ints:
    """The positions of both ends, and of the highest and lowest value in each stretch. Blanks are skipped."""
    present = np.flatnonzero(~np.isnan(values))
    if len(present) <= 2 * stretches:
        return present
    size = math.ceil(len(present) / stretches)
    rows = np.pad(values[present], (0, -len(present) % size), mode="edge").reshape(-1, size)
    starts = np.arange(len(rows)) * size
    kept = np.concatenate([[0, len(present) - 1], starts + rows.argmin(axis=1), starts + rows.argmax(axis=1)])
    return present[np.unique(kept)]
