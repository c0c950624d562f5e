"""Online lazy updates."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import gradient
from portfolio.numerics.vectors import largest, scale, shrink, total
from portfolio.strategies.base import Now, Strategy
from portfolio.strategies.parameters import number


class OLU(Strategy):
    """Online lazy updates.

    From the real holdings h, minimise -eta g.v + alpha |v - h|_1 + |v - h|^2 / 2, with alpha equal to
    eta times each asset's cost rate.
    """

    key = "olu"
    paper = "Das, Johnson, Banerjee 2013 (second-hand)"
    eta: float = number(0.05, "step size; by default that of eg")

    def init(self, n_assets: int) -> tuple[Floats, float, Floats]:
        return np.zeros(n_assets), self.eta, self.eta * self.context.rates

    def initial_weights(self, n_assets: int) -> Floats:
        return self.feasible.centre.copy()

    @staticmethod
    @kernel
    def update(state: tuple[Floats, float, Floats], ratios: Floats, weights: Floats, now: Now) -> None:
        g, eta, alpha = state
        gradient(g, ratios, weights)
        # The weights' sum falls piecewise linearly in its multiplier: Newton's method, within a bracket.
        top = largest(g)
        high = largest(alpha)
        low = -high - 1.0
        level = low
        for _ in range(100):
            moving = 0
            for i in range(len(g)):
                trade = shrink(eta * (g[i] - top) - level, alpha[i])
                weights[i] = max(now.holdings[i] + trade, 0.0)
                moving += trade != 0.0 and weights[i] > 0.0
            excess = total(weights) - 1.0
            if abs(excess) < 1e-13:
                break
            if excess > 0.0:
                low = level
            else:
                high = level
            level += excess / max(moving, 1)
            if not (moving and low < level < high):
                level = (low + high) / 2
        scale(weights, 1.0 / total(weights))
