"""A target for the volatility."""

import math
from typing import Any, NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, Ints
from portfolio.errors import SettingError
from portfolio.messages import Flag
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import centre, dot
from portfolio.strategies.base import Now
from portfolio.strategies.combined.wrapping import Wrapping, expose
from portfolio.strategies.members import one_rule
from portfolio.strategies.parameters import number, whole


class State(NamedTuple):
    window: Floats  # a ring of the latest periods' ratios, without cash
    seen: Ints
    growth: Floats  # of the current target, in each of those periods
    volatility: float
    periods_per_year: Floats


class VolTarget(Wrapping):
    """A volatility target.

    Hold the rule with the share min(1, volatility / s), and the rest in cash. s is the yearly volatility
    that its current target would have had over the window. It holds all until the window is full.
    """

    key = "vol-target"
    work = "that of its rule, and O(window n)"
    reads_ledger = False
    of: Any = one_rule("vol-target", "crp")
    volatility: float = number(0.12, "the yearly volatility that it aims not to pass", most=2)
    window: int = whole(60, "periods to measure on", least=2, most=limits.WINDOW)

    def init(self, n_assets: int) -> State:
        pace = self.context.periods_per_year
        if pace is None:
            raise SettingError(
                t"vol-target aims at a yearly volatility, and this data has no dates. "
                t"Add {Flag('--periods-per-year', 252)}, or as many as it has."
            )
        window = np.zeros((self.window, n_assets - 1))
        return State(window, np.zeros(1, dtype=np.int64), np.zeros(self.window), self.volatility, pace)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats, now: Now) -> None:
        length = len(state.window)
        for i in range(len(now.proposed)):
            state.window[state.seen[0] % length, i] = ratios[i]
        state.seen[0] += 1
        exposure = 1.0
        if state.seen[0] >= length:
            for period in range(length):
                state.growth[period] = dot(now.proposed, state.window[period])
            in_a_year = state.periods_per_year[min(state.seen[0], len(state.periods_per_year) - 1)]
            deviation = math.sqrt(centre(state.growth) / (length - 1) * in_a_year)
            if deviation > state.volatility:
                exposure = state.volatility / deviation
        expose(weights, now.proposed, exposure)
