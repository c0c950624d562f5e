"""Multiplicative weights, with each asset as an expert."""

import math
from collections.abc import Sequence

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import softmax
from portfolio.strategies.base import Ensemble, Strategy
from portfolio.strategies.parameters import number
from portfolio.theory import hedge
from portfolio.theory.bound import Bound, Trajectory


@kernel
def add_logs(scores: Floats, ratios: Floats) -> None:
    for i in range(len(scores)):
        scores[i] += math.log(ratios[i]) if ratios[i] > 0.0 else -math.inf


class Hedge(Strategy):
    """Hedge.

    The weights are in proportion to each asset's wealth so far, raised to the power eta.
    """

    key = "hedge"
    paper = "Freund, Schapire 1997"
    guarantee = "ln(n)/eta against the best asset, for eta <= 1"
    eta: float = number(0.5, "learning rate; 1 is buy and hold")

    def init(self, n_assets: int) -> tuple[Floats, float]:
        return np.zeros(n_assets), self.eta

    @staticmethod
    @kernel
    def update(state: tuple[Floats, float], ratios: Floats, weights: Floats) -> None:
        scores, eta = state
        add_logs(scores, ratios)
        softmax(scores, eta, weights)

    def bounds(self, run: Trajectory) -> list[Bound]:
        return hedge.bounds(run, self.eta)


def held_together(members: Sequence[Strategy]) -> Ensemble:
    """Hedge at rate 1 is buy and hold kept in logs, so no member's share can underflow for good."""
    return Ensemble(members, Hedge(eta=1.0))
