"""Online moving average reversion."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import choice, number
from portfolio.strategies.reversion.forecasts import (
    Window,
    moving_average,
    new_window,
    smoothed,
    window_parameter,
)
from portfolio.strategies.reversion.steps import passive_aggressive


class State(NamedTuple):
    window: Window
    average: Floats
    exponential: bool
    eps: float
    alpha: float
    feasible: FeasibleSet


class OLMAR(Strategy):
    """Online moving average reversion.

    Forecast that each price returns to its moving average, and take the passive-aggressive step.
    """

    key = "olmar"
    under_mandate = "native"
    paper = "Li, Hoi 2012"
    work = "O(window n)"
    eps: float = number(10.0, "growth that the step aims for")
    window: int = window_parameter()
    average: str = choice("simple or exponential", "sma", "ema")
    alpha: float = number(0.5, "weight of the latest price in the exponential average", most=1)

    def init(self, n_assets: int) -> State:
        window = new_window(self.window, n_assets)
        return State(window, np.ones(n_assets), self.average == "ema", self.eps, self.alpha, self.feasible)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        forecast = state.window.forecast
        if state.exponential:
            for i in range(len(ratios)):
                forecast[i] = state.average[i] = smoothed(state.average[i], ratios[i], state.alpha)
        else:
            moving_average(state.window, ratios)
        if state.exponential or state.window.seen[0] > 1:
            passive_aggressive(weights, forecast, state.eps, state.feasible)
