"""Mirror descent with the logarithmic barrier."""

import math
from typing import Any

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SolverError
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import inverse_growth
from portfolio.numerics.vectors import dot, scale, total
from portfolio.strategies.base import Strategy
from portfolio.strategies.guarantees import Bound, Failure, Play
from portfolio.strategies.parameters import whole


class LBOMD(Strategy):
    """Log-barrier mirror descent.

    The next weights are 1 / (1/x - eta g + nu), with nu making them sum to 1, and
    eta = sqrt(n ln H) / (sqrt H + sqrt(n ln H)).
    """

    key = "lb-omd"
    paper = "Tsai, Cheng, Li 2023"
    guarantee = "2 sqrt(H n ln H) + n ln H + 2 on any data, while T <= H"
    horizon: int = whole(10_000, "the number of periods H that the rate is tuned for", least=2)

    def rate(self, n_assets: int) -> float:
        root = math.sqrt(n_assets * math.log(self.horizon))
        return root / (math.sqrt(self.horizon) + root)

    def settings(self, n_assets: int) -> dict[str, Any]:
        return {"horizon": self.horizon, "eta": self.rate(n_assets)}

    def init(self, n_assets: int) -> tuple[Floats, float]:
        return np.zeros(n_assets), self.rate(n_assets)

    @staticmethod
    @kernel
    def update(state: tuple[Floats, float], ratios: Floats, weights: Floats) -> None:
        duals, eta = state
        factor, shift = eta * inverse_growth(ratios, weights), 0.0
        for i in range(len(weights)):
            duals[i] = 1.0 / weights[i] - factor * ratios[i]
        for _ in range(100):  # Newton's method on 1 / sum, which is concave: it rises to the root
            for i in range(len(weights)):
                weights[i] = 1.0 / (duals[i] + shift)
            mass = total(weights)
            if mass <= 1.0 + 1e-13:
                scale(weights, 1.0 / mass)
                return
            shift += (mass - 1.0) * mass / dot(weights, weights)
        raise SolverError("the barrier's normalisation did not converge")

    def bounds(self, play: Play) -> list[Bound]:
        n, eta, dates = play.n_assets, self.rate(play.n_assets), play.dates
        size = n * math.log(self.horizon)
        worst = np.full(len(dates), 2 * math.sqrt(self.horizon * size) + size + 2)
        outrun = Failure(self.horizon + 1, f"the run outlasted the horizon of {self.horizon:,} periods")

        def stability(gradients: Floats, weights: Floats) -> Floats:
            step = eta * weights * (gradients - 1)
            return (-step - np.log1p(-step)).sum(axis=1) / eta

        stretch = dates * eta / max(n - 1, 1)
        start = (n - 1) * np.log1p(stretch) / eta + dates * np.log1p(1 / stretch)
        return [
            Bound("worst_case", worst, outrun if len(play.ratios) > self.horizon else None),
            Bound("realised", start + play.summed(play.each(stability))),
        ]
