"""Switching portfolios."""

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import drift
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number
from portfolio.theory import switching
from portfolio.theory.bound import Bound, Trajectory


class Switching(Strategy):
    """Switching portfolios.

    After the drift, each asset hands a share gamma of its weight evenly to the others.
    """

    key = "switching"
    paper = "Singer 1997"
    guarantee = "ln n + k ln((n-1)/gamma) + (T-1-k) ln(1/(1-gamma)), against single assets with k switches"
    gamma: float = number(1 / 3, "probability of a switch in each period", least=0, most=1)

    def init(self, n_assets: int) -> float:
        return self.gamma

    @staticmethod
    @kernel
    def update(gamma: float, ratios: Floats, weights: Floats) -> None:
        drift(weights, ratios)
        others = len(weights) - 1
        if others:
            for i in range(len(weights)):
                weights[i] = (1.0 - gamma) * weights[i] + gamma * max(1.0 - weights[i], 0.0) / others

    def bounds(self, run: Trajectory) -> list[Bound]:
        return switching.bounds(run, self.gamma)
