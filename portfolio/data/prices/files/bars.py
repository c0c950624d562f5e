"""Recognising open, high, low and close by their numbers, whatever language the headings are in."""

import re
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

MOST_COLUMNS = 16
TICKER = r"[A-Z0-9.^=-]{1,6}"


def look_like_bars(values: NDArray[np.float64], headings: list[str]) -> bool:
    """Whether two columns keep between two others that are about one period's move apart."""
    letters = dict(zip(map(str.lower, headings), values.T, strict=True))
    if set("ohlc") <= set(letters) and len(headings) <= 8:
        middle = np.array([letters["o"], letters["c"]])
        return bool(np.mean((middle > letters["h"]) | (middle < letters["l"])) < 0.03)
    if not 4 <= len(headings) <= MOST_COLUMNS or all(re.fullmatch(TICKER, name) for name in headings):
        return False
    columns = values[-200:].T
    columns = columns[(columns > 0).mean(axis=1) > 0.5]
    columns = np.log(columns[:, (columns > 0).all(axis=0)])
    if columns.shape[1] < 2:
        return False
    above = (columns[:, None] >= columns[None]).mean(axis=2) > 0.97  # real bars have the odd fault
    for high, low in permutations(range(len(columns)), 2):
        between = [
            column for column in np.flatnonzero(above[high] & above[:, low]) if column not in (high, low)
        ]
        spread = columns[high] - columns[low]
        # Assets rebased to one starting value fan out from it, with no spread in that row.
        if len(between) >= 2 and (len(spread) > 20 or spread.all()):
            move = np.abs(np.diff(columns[between])).mean()
            if 0 < spread.mean() < min(0.3, 8 * move):
                return True
    return False
