"""Online gradient descent: its step sizes, and its bounds."""

import math

import numpy as np

from portfolio.theory.bound import DIAMETER, Bound, Trajectory, centred, squared_norm


def step_sizes(n_assets: int, eta: float | None, ridge: float | None, spread: float) -> tuple[float, float]:
    """(a, p), for a step of a / t^p in period t."""
    if ridge:
        return 1 / ridge, 1.0
    if eta:
        return eta, 0.0
    return DIAMETER / (spread * math.sqrt(n_assets)), 0.5


def bounds(run: Trajectory, eta: float | None, ridge: float | None, spread: float) -> list[Bound]:
    first_rate, power = step_sizes(run.n_assets, eta, ridge, spread)
    lipschitz = spread * math.sqrt(run.n_assets)
    rates = first_rate / run.periods**power
    realised = run.summed(rates * run.each(lambda g, x: squared_norm(centred(g - (ridge or 0) * x))) / 2)
    if ridge:
        worst = (lipschitz + ridge) ** 2 * (1 + np.log(run.dates)) / (2 * ridge)
    else:
        farthest = run.each(lambda _, x: 1 + squared_norm(x) - 2 * x.min(axis=1))
        realised += run.summed(np.diff(1 / rates, prepend=0) * farthest / 2)
        if eta:
            worst = (1 - 1 / run.n_assets) / (2 * eta) + eta * lipschitz**2 * run.dates / 2
        else:
            worst = 1.5 * lipschitz * DIAMETER * np.sqrt(run.dates)
    on = "penalised_regret" if ridge else "regret"
    return [
        Bound("worst_case", worst, run.gradient_failure(spread), on),
        Bound("realised", realised, None, on),
    ]
