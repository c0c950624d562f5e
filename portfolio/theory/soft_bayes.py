"""Soft-Bayes: its rate, and bounds that hold on any data."""

import math

import numpy as np

from portfolio.theory.bound import Bound, Trajectory


def first_rate(n_assets: int) -> float:
    return math.sqrt(math.log(max(n_assets, 2)) / (2 * n_assets))


def bounds(run: Trajectory) -> list[Bound]:
    n = run.n_assets
    log_n = math.log(run.n_assets)
    after = run.dates + 1
    worst = 2 * np.sqrt(2 * after * n * log_n) + (n / 2 + log_n) * np.log(after) + log_n
    rates = first_rate(n) / np.sqrt(run.periods)
    by_asset = np.zeros(n)
    largest = []
    seen = 0
    for stop in run.dates:
        for gradients, _ in run.blocks(seen, stop):
            rate = rates[seen : seen + len(gradients), None]
            by_asset += (gradients - 1 - np.log1p(rate * (gradients - 1)) / rate).sum(axis=0)
            seen += len(gradients)
        largest.append(by_asset.max())
    realised = log_n * np.sqrt(after) / first_rate(n) + np.array(largest)
    return [Bound("worst_case", worst), Bound("realised", realised)]
