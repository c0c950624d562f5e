"""All in the asset that has done best."""

import math
from typing import NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import copy, largest, scale, total
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import whole


class State(NamedTuple):
    log_prices: Floats
    earlier: Floats  # a ring of the last `window` log prices; empty without a window
    seen: Ints


class BestSoFar(Strategy):
    """Best so far.

    Everything in the asset with the best return so far, or over a window; ties are split evenly.
    """

    key = "best-so-far"
    guarantee = "none: its regret can be linear"
    window: int | None = whole(None, "periods to look back; all if not given", most=limits.WINDOW)

    def init(self, n_assets: int) -> State:
        return State(np.zeros(n_assets), np.zeros((self.window or 0, n_assets)), np.zeros(1, dtype=np.int64))

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        log_prices = state.log_prices
        for i in range(len(ratios)):
            log_prices[i] += math.log(max(ratios[i], 1e-300))
        copy(weights, log_prices)
        if len(state.earlier):
            earlier = state.earlier[state.seen[0] % len(state.earlier)]
            for i in range(len(ratios)):
                weights[i] -= earlier[i]
                earlier[i] = log_prices[i]
        state.seen[0] += 1
        best = largest(weights)
        for i in range(len(ratios)):
            weights[i] = 1.0 if weights[i] >= best - 1e-12 * (1.0 + abs(log_prices[i])) else 0.0
        scale(weights, 1.0 / total(weights))
