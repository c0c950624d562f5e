"""Soft-Bayes: a bound that needs no assumption about the data."""

import math

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import inverse_growth
from portfolio.numerics.vectors import scale, total
from portfolio.strategies.base import Strategy
from portfolio.theory import soft_bayes
from portfolio.theory.bound import Bound, Trajectory


class SoftBayes(Strategy):
    """Soft-Bayes.

    Move a share eta_t = sqrt(ln n / (2 n t)) of the way to the drifted weights, then mix in uniform
    weights with the share 1 - eta_{t+1} / eta_t.
    """

    key = "soft-bayes"
    paper = "Orseau, Lattimore, Legg 2017"
    guarantee = "2 sqrt(2 (T+1) n ln n) + (n/2 + ln n) ln(T+1) + ln n, on any data"

    def init(self, n_assets: int) -> tuple[Ints, float]:
        return np.zeros(1, dtype=np.int64), soft_bayes.first_rate(n_assets)

    @staticmethod
    @kernel
    def update(state: tuple[Ints, float], ratios: Floats, weights: Floats) -> None:
        seen, first_rate = state
        seen[0] += 1
        rate = first_rate / math.sqrt(seen[0])
        kept = math.sqrt(seen[0] / (seen[0] + 1))
        factor = inverse_growth(ratios, weights)
        mixed_in = (1.0 - kept) / len(weights)
        for i in range(len(weights)):
            weights[i] = kept * weights[i] * (1.0 - rate + rate * ratios[i] * factor) + mixed_in
        scale(weights, 1.0 / total(weights))

    def bounds(self, run: Trajectory) -> list[Bound]:
        return soft_bayes.bounds(run)
