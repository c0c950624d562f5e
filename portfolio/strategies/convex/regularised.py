"""The parameters of exponentiated gradient, mirror descent and FTRL."""

from typing import Any

from portfolio.strategies.base import Strategy
from portfolio.strategies.convex.shared import spread_parameter
from portfolio.strategies.parameters import number, whole

DEFAULT_ETA = 0.05


class Regularised(Strategy):
    """A learning rate, given as such or by the horizon that it should suit."""

    eta: float | None = number(None, f"learning rate; {DEFAULT_ETA} unless a horizon is given")
    horizon: int | None = whole(None, "sets eta to what minimises the worst-case bound for this many periods")
    spread: float = spread_parameter()

    def validate(self) -> None:
        self.refuse_together("eta", "horizon")

    def tuned_rate(self, n_assets: int, horizon: int) -> float:
        raise NotImplementedError

    def rate(self, n_assets: int) -> float:
        if self.horizon is not None:
            return self.tuned_rate(n_assets, self.horizon)
        return self.eta or DEFAULT_ETA

    def settings(self, n_assets: int) -> dict[str, Any]:
        return {**super().settings(n_assets), "eta": self.rate(n_assets)}
