"""Transaction cost optimisation."""

from typing import Any, NamedTuple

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
    threshold: float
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
    threshold: float | None = number(None, "soft threshold; by default 10 times the run's cost rate", least=0)
    forecast: str = choice("1/r, or the moving average", "reversal", "sma")
    window: int = window_parameter()

    def settings(self, n_assets: int) -> dict[str, Any]:
        threshold = 10 * self.context.cost if self.threshold is None else self.threshold
        return {**super().settings(n_assets), "threshold": threshold}

    def init(self, n_assets: int) -> State:
        window, threshold = new_window(self.window, n_assets), self.settings(n_assets)["threshold"]
        return State(window, self.forecast == "sma", self.eta, threshold, self.feasible)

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
            weights[i] = now.holdings[i] + shrink(length * forecast[i], state.threshold)
        state.feasible.project(weights)
