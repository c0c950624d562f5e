"""Exponentiated gradient at twenty rates, under the weak aggregating algorithm."""

import math

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import softmax
from portfolio.strategies.base import Ensemble, Strategy
from portfolio.strategies.convex.eg import EG
from portfolio.strategies.convex.hedge import add_logs


class _WeakAggregation(Strategy):
    def init(self, n_assets: int) -> tuple[Floats, Ints]:
        return np.zeros(n_assets), np.zeros(1, dtype=np.int64)

    @staticmethod
    @kernel
    def update(state: tuple[Floats, Ints], ratios: Floats, weights: Floats) -> None:
        log_wealth, seen = state
        seen[0] += 1
        add_logs(log_wealth, ratios)
        softmax(log_wealth, 1.0 / math.sqrt(seen[0] + 1), weights)


class WAEG(Strategy):
    """Weakly aggregated exponentiated gradient.

    Twenty `eg`, with eta from 0.01 to 0.2, weighted in proportion to exp(log wealth / sqrt(t + 1)).
    """

    key = "waeg"
    paper = "Yang, He, Lin, Zhang 2020 (second-hand)"
    work = "O(n) for each expert"

    def ensemble(self) -> Ensemble:
        return Ensemble([EG(eta=step / 100) for step in range(1, 21)], _WeakAggregation())
