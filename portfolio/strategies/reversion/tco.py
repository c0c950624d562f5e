"""Transaction cost optimisation."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import drift, inverse_growth, project
from portfolio.numerics.vectors import centre, shrink
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import choice, number
from portfolio.strategies.reversion.forecasts import (
    Window,
    inverse,
    moving_average,
    new_window,
    window_parameter,
)


class State(NamedTuple):
    window: Window
    averaged: bool
    eta: float
    threshold: float


class TCO(Strategy):
    """Transaction cost optimisation.

    From the drifted weights h, step by eta cen(f / h.f), less a soft threshold that leaves out trades
    too small to pay for themselves. The forecast f is 1/r or the moving average.
    """

    key = "tco"
    paper = "Li, Wang, Huang, Hoi 2018"
    eta: float = number(10.0, "step size")
    threshold: float | None = number(None, "soft threshold; by default 10 times the run's cost rate", least=0)
    forecast: str = choice("1/r, or the moving average", "reversal", "sma")
    window: int = window_parameter()

    def bind(self, assets: Sequence[str], cost: float) -> Strategy:
        return dataclasses.replace(self, threshold=10 * cost) if self.threshold is None else self

    def init(self, n_assets: int) -> State:
        return State(
            new_window(self.window, n_assets), self.forecast == "sma", self.eta, self.threshold or 0.0
        )

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        forecast = state.window.forecast
        if state.averaged:
            moving_average(state.window, ratios)
        else:
            for i in range(len(ratios)):
                forecast[i] = inverse(ratios[i])
        drift(weights, ratios)
        length = state.eta * inverse_growth(forecast, weights)
        centre(forecast)
        for i in range(len(ratios)):
            weights[i] += shrink(length * forecast[i], state.threshold)
        project(weights)
