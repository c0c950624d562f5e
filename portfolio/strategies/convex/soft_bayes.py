"""Soft-Bayes: a bound that needs no assumption about the data."""

import math

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import inverse_growth
from portfolio.numerics.vectors import scale, total
from portfolio.strategies.base import Strategy
from portfolio.strategies.guarantees import Bound, Play


def _first_rate(n_assets: int) -> float:
    return math.sqrt(math.log(max(n_assets, 2)) / (2 * n_assets))


class SoftBayes(Strategy):
    """Soft-Bayes.

    Move a share eta_t = sqrt(ln n / (2 n t)) of the way to the drifted weights, then mix in uniform
    weights with the share 1 - eta_{t+1} / eta_t.
    """

    key = "soft-bayes"
    paper = "Orseau, Lattimore, Legg 2017"
    guarantee = "2 sqrt(2 (T+1) n ln n) + (n/2 + ln n) ln(T+1) + ln n, on any data"

    def init(self, n_assets: int) -> tuple[Ints, float]:
        return np.zeros(1, dtype=np.int64), _first_rate(n_assets)

    @staticmethod
    @kernel
    def update(state: tuple[Ints, float], ratios: Floats, weights: Floats) -> None:
        seen, first_rate = state
        seen[0] += 1
        rate, kept = first_rate / math.sqrt(seen[0]), math.sqrt(seen[0] / (seen[0] + 1))
        factor = inverse_growth(ratios, weights)
        for i in range(len(weights)):
            weights[i] = kept * weights[i] * (1.0 - rate + rate * ratios[i] * factor) + (1.0 - kept) / len(
                weights
            )
        scale(weights, 1.0 / total(weights))

    def bounds(self, play: Play) -> list[Bound]:
        n, log_n, after = play.n_assets, math.log(play.n_assets), play.dates + 1
        worst = 2 * np.sqrt(2 * after * n * log_n) + (n / 2 + log_n) * np.log(after) + log_n
        rates = _first_rate(n) / np.sqrt(play.periods)
        by_asset, largest, seen = np.zeros(n), [], 0
        for stop in play.dates:
            for gradients, _ in play.blocks(seen, stop):
                rate = rates[seen : seen + len(gradients), None]
                by_asset += (gradients - 1 - np.log1p(rate * (gradients - 1)) / rate).sum(axis=0)
                seen += len(gradients)
            largest.append(by_asset.max())
        realised = log_n * np.sqrt(after) / _first_rate(n) + np.array(largest)
        return [Bound("worst_case", worst), Bound("realised", realised)]
