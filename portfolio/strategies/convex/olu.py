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
    eta times the run's cost rate.
    """

    key = "olu"
    paper = "Das, Johnson, Banerjee 2013 (second-hand)"
    eta: float = number(0.05, "step size; by default that of eg")

    def init(self, n_assets: int) -> tuple[Floats, float, float]:
        return np.zeros(n_assets), self.eta, self.eta * self.context.cost

    @staticmethod
    @kernel
    def update(state: tuple[Floats, float, float], ratios: Floats, weights: Floats, now: Now) -> None:
        g, eta, alpha = state
        gradient(g, ratios, weights)
        # The weights' sum falls piecewise linearly in its multiplier: Newton's method, within a bracket.
        top, low, high = largest(g), -alpha - 1.0, alpha
        level = low
        for _ in range(100):
            moving = 0
            for i in range(len(g)):
                trade = shrink(eta * (g[i] - top) - level, alpha)
                weights[i] = max(now.holdings[i] + trade, 0.0)
                moving += trade != 0.0 and weights[i] > 0.0
            excess = total(weights) - 1.0
            if abs(excess) < 1e-13:
                break
            low, high = (level, high) if excess > 0.0 else (low, level)
            level += excess / max(moving, 1)
            if not (moving and low < level < high):
                level = (low + high) / 2
        scale(weights, 1.0 / total(weights))
