"""Passive-aggressive mean reversion, on the last ratios or on their recent mean."""

import math
from typing import Any, NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, Ints
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, copy, fill
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number, whole
from portfolio.strategies.reversion.steps import aggressiveness, move


class State(NamedTuple):
    forecast: Floats
    eps: float
    longest_step: float
    slack: float
    feasible: FeasibleSet


class Averaging(NamedTuple):
    step: State
    recent: Floats  # a ring of ratios
    seen: Ints
    mean: Floats


@kernel
def _step_away(state: State, ratios: Floats, weights: Floats) -> None:
    for i in range(len(ratios)):  # asking x.r <= eps is asking x.(-r) >= -eps
        state.forecast[i] = -ratios[i]
    length = aggressiveness(weights, state.forecast, -state.eps, state.slack)
    move(weights, min(length, state.longest_step), state.forecast, state.feasible)


class PAMR(Strategy):
    """Passive-aggressive mean reversion.

    With l = max(0, x.r - eps) and d = |cen r|^2, project x - tau cen(r). By variant, tau is l/d,
    min(C, l/d) or l/(d + 1/(2C)).
    """

    key = "pamr"
    under_mandate = "native"
    paper = "Li, Zhao, Hoi, Gopalkrishnan 2012"
    eps: float = number(0.5, "growth above which it reacts", least=0)
    variant: int = whole(0, "form of the step size", least=0, most=2)
    C: float = number(500.0, "aggressiveness of variants 1 and 2")

    def init(self, n_assets: int) -> Any:
        return State(
            np.zeros(n_assets),
            self.eps,
            self.C if self.variant == 1 else math.inf,
            1 / (2 * self.C) if self.variant == 2 else 0.0,
            self.feasible,
        )

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        _step_away(state, ratios, weights)


class WMAMR(PAMR):
    """Weighted moving average mean reversion.

    The step of `pamr`, on the mean of the last few ratios.
    """

    key = "wmamr"
    paper = "Gao, Zhang 2013"
    work = "O(window n)"
    window: int = whole(5, "ratios in the mean", most=limits.WINDOW)

    def init(self, n_assets: int) -> Averaging:
        recent = np.zeros((self.window, n_assets))
        seen = np.zeros(1, dtype=np.int64)
        return Averaging(super().init(n_assets), recent, seen, np.zeros(n_assets))

    @staticmethod
    @kernel
    def update(state: Averaging, ratios: Floats, weights: Floats) -> None:  # type: ignore[override]
        copy(state.recent[state.seen[0] % len(state.recent)], ratios)
        state.seen[0] += 1
        count = min(state.seen[0], len(state.recent))
        fill(state.mean, 0.0)
        for row in range(count):
            add_scaled(state.mean, 1.0 / count, state.recent[row])
        _step_away(state.step, state.mean, weights)
