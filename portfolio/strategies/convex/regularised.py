"""What exponentiated gradient, mirror descent and FTRL have in common: a rate and its bounds."""

import math
from typing import Any

import numpy as np

from portfolio.arrays import Floats
from portfolio.strategies.base import Strategy
from portfolio.strategies.convex.shared import spread_parameter
from portfolio.strategies.guarantees import Bound, Failure, Play, centred, first_excess, squared_norm
from portfolio.strategies.parameters import number, whole

DEFAULT_ETA = 0.05


class Regularised(Strategy):
    """Regret is at most (range of the regulariser) / eta + eta * (a stability term for each period)."""

    eta: float | None = number(None, f"learning rate; {DEFAULT_ETA} unless a horizon is given")
    horizon: int | None = whole(None, "sets eta to what minimises the worst-case bound for this many periods")
    spread: float = spread_parameter()

    def validate(self) -> None:
        self.refuse_together("eta", "horizon")

    @property
    def entropic(self) -> bool:
        return getattr(self, "regularizer", "entropy") == "entropy"

    def rate(self, n_assets: int) -> float:
        if self.horizon is None:
            return self.eta or DEFAULT_ETA
        return math.sqrt(self._range(max(n_assets, 2)) / (self.horizon * self.worst_stability(n_assets)))

    def settings(self, n_assets: int) -> dict[str, Any]:
        return {**super().settings(n_assets), "eta": self.rate(n_assets)}

    def worst_stability(self, n_assets: int) -> float:
        """L^2, for L the bound on the gradient in the regulariser's dual norm."""
        return self.spread**2 * (1 if self.entropic else n_assets)

    def worst_case_failure(self, play: Play) -> Failure | None:
        if self.entropic:
            return first_excess(
                play.each(lambda g, _: g.max(axis=1)), self.spread, "the gradient's largest entry", "L"
            )
        return play.gradient_failure(self.spread)

    def realised_stability(self, norms: Floats, eta: float) -> Floats:
        return eta * norms**2 / 2

    def bounds(self, play: Play) -> list[Bound]:
        eta = self.rate(play.n_assets)
        start = self._range(play.n_assets) / eta
        if self.entropic:
            norms = play.each(lambda g, _: np.ptp(g, axis=1) / 2)
        else:
            norms = play.each(lambda g, _: np.sqrt(squared_norm(centred(g))))
        worst = start + eta * play.dates * self.worst_stability(play.n_assets)
        return [
            Bound("worst_case", worst, self.worst_case_failure(play)),
            Bound("realised", start + play.summed(self.realised_stability(norms, eta))),
        ]

    def _range(self, n_assets: int) -> float:
        return math.log(n_assets) if self.entropic else (1 - 1 / n_assets) / 2
