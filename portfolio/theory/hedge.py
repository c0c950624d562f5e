"""Hedge's bounds, which are against the best asset."""

import math

import numpy as np

from portfolio.theory.bound import Bound, Failure, Trajectory, mix_gain


def bounds(run: Trajectory, eta: float) -> list[Bound]:
    worst = np.full(len(run.dates), math.log(run.n_assets) / eta)
    # The proof is an identity but for this gap of Jensen's inequality, which can be measured.
    mixed = run.each(lambda g, x: mix_gain(np.log(g), x, eta))
    failure = None if eta <= 1 else Failure(0, "it needs eta <= 1")
    return [
        Bound("worst_case", worst, failure, "best_asset_regret"),
        Bound("realised", worst + run.summed(mixed), None, "best_asset_regret"),
    ]
