"""Mirror descent with the logarithmic barrier."""

from typing import Any

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SolverError
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import inverse_growth
from portfolio.numerics.vectors import dot, scale, total
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import whole
from portfolio.theory import log_barrier
from portfolio.theory.bound import Bound, Trajectory


class LBOMD(Strategy):
    """Log-barrier mirror descent.

    The next weights are 1 / (1/x - eta g + nu), with nu making them sum to 1, and
    eta = sqrt(n ln H) / (sqrt H + sqrt(n ln H)).
    """

    key = "lb-omd"
    paper = "Tsai, Cheng, Li 2023"
    guarantee = "2 sqrt(H n ln H) + n ln H + 2 on any data, while T <= H"
    horizon: int = whole(10_000, "the number of periods H that the rate is tuned for", least=2)

    def settings(self, n_assets: int) -> dict[str, Any]:
        return {"horizon": self.horizon, "eta": log_barrier.tuned_rate(n_assets, self.horizon)}

    def init(self, n_assets: int) -> tuple[Floats, float]:
        return np.zeros(n_assets), log_barrier.tuned_rate(n_assets, self.horizon)

    @staticmethod
    @kernel
    def update(state: tuple[Floats, float], ratios: Floats, weights: Floats) -> None:
        duals, eta = state
        factor = eta * inverse_growth(ratios, weights)
        shift = 0.0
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

    def bounds(self, run: Trajectory) -> list[Bound]:
        return log_barrier.bounds(run, self.horizon)
