"""Gaussian weighting reversion."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import scale, total
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number
from portfolio.strategies.reversion.forecasts import (
    Window,
    new_window,
    observe,
    smoothed,
    weighted_prices,
    window_parameter,
)
from portfolio.strategies.reversion.steps import passive_aggressive


class State(NamedTuple):
    window: Window
    bell: Floats  # the weight of each price, the latest first
    average: Floats  # the last one, over the price of its time
    eps: float
    feasible: FeasibleSet


class GWR(Strategy):
    """Gaussian weighting reversion.

    Average recent prices under a Gaussian, then again with the last average in place of the latest
    price. Forecast the mean of the two, and take the step of `olmar`.
    """

    key = "gwr"
    under_mandate = "native"
    paper = "Cai, Ye 2019 (second-hand)"
    work = "O(window n)"
    eps: float = number(50.0, "growth that the step aims for")
    tau: float = number(2.8, "width of the Gaussian, in periods")
    window: int = window_parameter(9)

    def init(self, n_assets: int) -> State:
        bell = np.exp((1 - np.arange(1, self.window + 1) ** 2) / (2 * self.tau**2))
        return State(new_window(self.window, n_assets), bell, np.ones(n_assets), self.eps, self.feasible)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        window = state.window
        seen = state.window.seen
        forecast = state.window.forecast
        observe(window, ratios)
        shares = state.bell[: seen[0]]
        weighted_prices(window, shares)
        mass = total(shares)
        scale(forecast, 1.0 / mass)
        for i in range(len(ratios)):
            last = smoothed(state.average[i], ratios[i], 0.0) if seen[0] > 1 else 1.0
            state.average[i] = forecast[i]
            forecast[i] += state.bell[0] / mass * (last - 1.0) / 2
        passive_aggressive(weights, forecast, state.eps, state.feasible)
