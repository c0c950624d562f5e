"""Peak price tracking."""

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number
from portfolio.strategies.reversion.forecasts import Window, new_window, peak, window_parameter
from portfolio.strategies.reversion.steps import step_towards


class PPT(Strategy):
    """Peak price tracking.

    Forecast that each price returns to its recent peak, and step a distance eps that way.
    """

    key = "ppt"
    under_mandate = "native"
    paper = "Lai, Dai, Ren, Huang 2018"
    work = "O(window n)"
    eps: float = number(100.0, "length of the step")
    window: int = window_parameter()

    def init(self, n_assets: int) -> tuple[Window, float, FeasibleSet]:
        return new_window(self.window, n_assets), self.eps, self.feasible

    @staticmethod
    @kernel
    def update(state: tuple[Window, float, FeasibleSet], ratios: Floats, weights: Floats) -> None:
        window, eps, feasible = state
        peak(window, ratios)
        step_towards(weights, window.forecast, eps, feasible)
