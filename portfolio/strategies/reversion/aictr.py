"""Adaptive input and composite trend representation."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics import simplex
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, copy, dot, fill
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number
from portfolio.strategies.reversion.forecasts import (
    Window,
    moving_average,
    new_window,
    peak,
    smoothed,
    window_parameter,
)
from portfolio.strategies.reversion.steps import step_towards

TRENDS = 3  # the exponential average, the mean and the peak


class State(NamedTuple):
    means: Window
    peaks: Window
    forecasts: Floats  # a row for each trend
    portfolios: Floats  # each forecast, projected on the simplex
    growth: Floats  # a ring of their recent growth, for each trend
    variance: float
    eps: float
    feasible: FeasibleSet


@kernel
def _leader(growth: Floats) -> int:
    """The trend whose worst period was best. Rounding must not decide a tie."""
    leader = 0
    highest = -1.0
    for trend in range(TRENDS):
        worst = math.inf
        for slot in range(growth.shape[1]):
            worst = min(worst, growth[trend, slot])
        if worst > highest * (1 + 1e-12):
            leader = trend
            highest = worst
    return leader


class AICTR(Strategy):
    """Adaptive input and composite trend representation.

    Blend three forecasts, each by how near it is to the one that has lately been safest, and take the
    step of `ppt`.
    """

    key = "aictr"
    under_mandate = "native"
    paper = "Lai, Dai, Ren, Huang 2018"
    work = "O(window n)"
    eps: float = number(1000.0, "length of the step")
    variance: float = number(0.0025, "sigma^2: how far from the leader a forecast still counts")
    window: int = window_parameter()

    def init(self, n_assets: int) -> State:
        means = new_window(self.window, n_assets)
        peaks = new_window(self.window, n_assets)
        ones = np.ones((TRENDS, n_assets))
        growth = np.full((TRENDS, self.window), np.inf)
        return State(means, peaks, ones, ones / n_assets, growth, self.variance, self.eps, self.feasible)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        forecasts = state.forecasts
        portfolios = state.portfolios
        blend = state.means.forecast
        slot = state.means.seen[0] % state.growth.shape[1]
        moving_average(state.means, ratios)
        peak(state.peaks, ratios)
        for i in range(len(ratios)):
            forecasts[0, i] = smoothed(forecasts[0, i], ratios[i], 0.5)
            forecasts[1, i] = state.means.forecast[i]
            forecasts[2, i] = state.peaks.forecast[i]
        for trend in range(TRENDS):
            state.growth[trend, slot] = dot(portfolios[trend], ratios)
            copy(portfolios[trend], forecasts[trend])
            simplex.project(portfolios[trend])
        leader = _leader(state.growth)
        fill(blend, 0.0)
        for trend in range(TRENDS):
            distance = 0.0
            for i in range(len(ratios)):
                distance += (portfolios[trend, i] - portfolios[leader, i]) ** 2
            add_scaled(blend, math.exp(-distance / (2 * state.variance)), forecasts[trend])
        step_towards(weights, blend, state.eps, state.feasible)
