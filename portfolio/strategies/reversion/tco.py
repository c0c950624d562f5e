"""Transaction cost optimisation."""

from typing import Any, NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import inverse_growth
from portfolio.numerics.vectors import centre, shrink
from portfolio.strategies.base import Now, Strategy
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
    thresholds: Floats
    feasible: FeasibleSet


class TCO(Strategy):
    """Transaction cost optimisation.

    From the real holdings h, step by eta cen(f / h.f), less a soft threshold that leaves out trades
    too small to pay for themselves. The forecast f is 1/r or the moving average.
    """

    key = "tco"
    under_mandate = "native"
    paper = "Li, Wang, Huang, Hoi 2018"
    eta: float = number(10.0, "step size")
    threshold: float | None = number(
        None, "soft threshold; by default 10 eta times each asset's cost rate", least=0
    )
    forecast: str = choice("1/r, or the moving average", "reversal", "sma")
    window: int = window_parameter()

    def settings(self, n_assets: int) -> dict[str, Any]:
        """The threshold is None where it differs from one asset to another."""
        thresholds = set(self._thresholds(n_assets)[: n_assets - self.context.has_cash].tolist())
        return {**super().settings(n_assets), "threshold": thresholds.pop() if len(thresholds) == 1 else None}

    def _thresholds(self, n_assets: int) -> Floats:
        if self.threshold is None:
            return 10 * self.eta * self.context.rates
        return np.full(n_assets, self.threshold)

    def initial_weights(self, n_assets: int) -> Floats:
        return self.feasible.centre.copy()

    def init(self, n_assets: int) -> State:
        window = new_window(self.window, n_assets)
        return State(window, self.forecast == "sma", self.eta, self._thresholds(n_assets), self.feasible)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats, now: Now) -> None:
        forecast = state.window.forecast
        if state.averaged:
            moving_average(state.window, ratios)
        else:
            for i in range(len(ratios)):
                forecast[i] = inverse(ratios[i])
        length = state.eta * inverse_growth(forecast, now.holdings)
        centre(forecast)
        for i in range(len(ratios)):
            weights[i] = now.holdings[i] + shrink(length * forecast[i], state.thresholds[i])
        state.feasible.project(weights)
