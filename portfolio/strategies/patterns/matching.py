"""What every pattern-matching expert does: compare windows, then hold the best portfolio of the matches."""

from typing import Any, NamedTuple

import numpy as np

from portfolio.arrays import Flags, Floats
from portfolio.numerics import log_optimal
from portfolio.numerics.compiler import kernel_with
from portfolio.numerics.vectors import fill, plus
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import whole

WINDOWS = range(1, 6)
LEVELS = range(1, 11)


def window_parameter(default: int | None, meaning: str) -> Any:
    return whole(default, meaning, most=250)


class Expert(NamedTuple):
    solver: log_optimal.LogOptimal
    window: int
    threshold: float


class PatternMatcher(Strategy):
    work = "O(t n) for each expert"
    quadratic = rereads_history = True


@kernel_with(allocates=True)
def squared_distances(history: Floats, window: int) -> Floats:
    """From the latest window to the one before each period that has a whole window before it."""
    cells, n = history.reshape(-1), history.shape[1]
    latest, distances = cells[len(cells) - window * n :], np.empty(max(len(history) - window, 0))
    for first in range(len(distances)):
        past, distance = cells[first * n : (first + window) * n], 0.0
        for i in range(len(past)):
            distance = plus(distance, (past[i] - latest[i]) ** 2)
        distances[first] = distance
    return distances


@kernel_with(allocates=True)
def hold_best(expert: Expert, history: Floats, matches: Flags, weights: Floats) -> None:
    rows, count = np.empty(len(matches), dtype=np.int64), 0
    for first in range(len(matches)):
        rows[count] = first + expert.window
        count += matches[first]
    if count == 0 or len(history) <= expert.window + 1:
        fill(weights, 1.0 / len(weights))
        return
    solver, sample = expert.solver, rows[:count]
    log_optimal.start_afresh(solver, history, sample, weights)
    log_optimal.solve(solver, history, sample, log_optimal.TIE_RIDGE, weights)
