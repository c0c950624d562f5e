"""Multiplicative weights, with each asset as an expert."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import softmax
from portfolio.strategies.base import Strategy
from portfolio.strategies.guarantees import Bound, Failure, Play
from portfolio.strategies.parameters import number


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

    def bounds(self, play: Play) -> list[Bound]:
        worst = np.full(len(play.dates), math.log(play.n_assets) / self.eta)
        # The proof is an identity but for this gap of Jensen's inequality, which can be measured.
        mixed = play.each(lambda g, x: np.log((x * g ** min(self.eta, 1)).sum(axis=1))) / self.eta
        failure = None if self.eta <= 1 else Failure(0, "it needs eta <= 1")
        return [
            Bound("worst_case", worst, failure, "best_asset_regret"),
            Bound("realised", worst + play.summed(mixed), failure, "best_asset_regret"),
        ]
