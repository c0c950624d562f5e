"""What every pattern-matching expert does: compare windows, then hold the best portfolio of the matches."""

from typing import Any

import numpy as np

from portfolio.arrays import Flags, Floats
from portfolio.numerics import log_optimal
from portfolio.numerics.compiler import kernel_with
from portfolio.numerics.vectors import fill
from portfolio.numerics.working_set import TIE_RIDGE, Solver
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import whole


def window_parameter(default: int | None, meaning: str) -> Any:
    return whole(default, meaning, most=250)


class PatternMatcher(Strategy):
    work = "O(t n) for each expert"
    quadratic = rereads_history = True


@kernel_with(allocates=True)
def hold_best(solver: Solver, history: Floats, window: int, matches: Flags, weights: Floats) -> None:
    """`matches` has a flag for each period that has a whole window before it. `weights` are a guess."""
    rows = np.empty(len(matches), dtype=np.int64)
    count = 0
    for first in range(len(matches)):
        rows[count] = first + window
        count += matches[first]
    if count == 0 or len(history) <= window + 1:
        fill(weights, 1.0 / len(weights))
        return
    log_optimal.solve_from_guess(solver, history, rows[:count], TIE_RIDGE, weights)
