"""Gradient descent on the weights of single-asset experts."""

import math

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number
from portfolio.strategies.reversion.forecasts import inverse


class CWOGD(Strategy):
    """Combination weights by online gradient descent.

    The next weights are the Euclidean projection of x + ln(r) / (H t).
    """

    key = "cw-ogd"
    under_mandate = "native"
    paper = "Zhang, Lin, Yang, Long 2021"
    H: float = number(0.5, "inverse of the first step size")

    def init(self, n_assets: int) -> tuple[Ints, float, FeasibleSet]:
        return np.zeros(1, dtype=np.int64), self.H, self.feasible

    @staticmethod
    @kernel
    def update(state: tuple[Ints, float, FeasibleSet], ratios: Floats, weights: Floats) -> None:
        seen, curvature, feasible = state
        seen[0] += 1
        for i in range(len(weights)):
            weights[i] -= math.log(inverse(ratios[i])) / (curvature * seen[0])
        feasible.project(weights)
