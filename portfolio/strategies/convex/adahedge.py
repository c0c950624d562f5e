"""AdaHedge on the gradients: no parameter, and no assumption about the data."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import gradient
from portfolio.numerics.simplex import softmax
from portfolio.strategies.base import Strategy
from portfolio.theory import adahedge
from portfolio.theory.adahedge import learn, rate
from portfolio.theory.bound import Bound, Trajectory


class AdaHedge(Strategy):
    """AdaHedge.

    `eg` with eta = ln(n) / Delta, where Delta is what hedging has cost so far.
    """

    key = "adahedge"
    paper = "de Rooij, van Erven, Grunwald, Koolen 2014"
    guarantee = "2 Delta, on any data"

    def init(self, n_assets: int) -> tuple[Floats, Floats, Floats]:
        return np.zeros(n_assets), np.zeros(n_assets), np.zeros(1)

    @staticmethod
    @kernel
    def update(state: tuple[Floats, Floats, Floats], ratios: Floats, weights: Floats) -> None:
        g, scores, gap = state
        gradient(g, ratios, weights)
        gap[0] = learn(scores, g, gap[0])
        softmax(scores, rate(len(scores), gap[0]), weights)

    def bounds(self, run: Trajectory) -> list[Bound]:
        return adahedge.bounds(run)
