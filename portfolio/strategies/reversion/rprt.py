"""Reweighted price relative tracking."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number
from portfolio.strategies.reversion.forecasts import (
    Window,
    moving_average,
    new_window,
    smoothed,
    window_parameter,
)
from portfolio.strategies.reversion.steps import aggressiveness, move


class State(NamedTuple):
    window: Window
    forecast: Floats
    direction: Floats
    theta: float
    eps: float
    feasible: FeasibleSet


class RPRT(Strategy):
    """Reweighted price relative tracking.

    An exponential average whose share, theta r / (theta r + f), adapts to each asset. The
    passive-aggressive step is scaled, asset by asset, by the moving average forecast.
    """

    key = "rprt"
    under_mandate = "native"
    paper = "Lai, Yang, Fang, Wu 2020"
    work = "O(window n)"
    theta: float = number(0.8, "weight of the latest ratio")
    eps: float = number(50.0, "growth that the step aims for")
    window: int = window_parameter()

    def init(self, n_assets: int) -> State:
        window = new_window(self.window, n_assets)
        return State(window, np.ones(n_assets), np.zeros(n_assets), self.theta, self.eps, self.feasible)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        forecast = state.forecast
        direction = state.direction
        for i in range(len(ratios)):
            share = state.theta * ratios[i] / (state.theta * ratios[i] + forecast[i])
            direction[i] = forecast[i] = smoothed(forecast[i], ratios[i], share)
        length = aggressiveness(weights, direction, state.eps, 0.0)
        moving_average(state.window, ratios)
        for i in range(len(ratios)):
            direction[i] *= state.window.forecast[i]
        move(weights, length, direction, state.feasible)
