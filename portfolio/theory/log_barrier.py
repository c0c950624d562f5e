"""Log-barrier mirror descent: its rate, and its bounds."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.theory.bound import Bound, Failure, Trajectory


def tuned_rate(n_assets: int, horizon: int) -> float:
    root = math.sqrt(n_assets * math.log(horizon))
    return root / (math.sqrt(horizon) + root)


def bounds(run: Trajectory, horizon: int) -> list[Bound]:
    n = run.n_assets
    eta = tuned_rate(run.n_assets, horizon)
    dates = run.dates
    size = n * math.log(horizon)
    worst = np.full(len(dates), 2 * math.sqrt(horizon * size) + size + 2)
    outrun = Failure(horizon + 1, f"the run outlasted the horizon of {horizon:,} periods")

    def stability(gradients: Floats, weights: Floats) -> Floats:
        step = eta * weights * (gradients - 1)
        return (-step - np.log1p(-step)).sum(axis=1) / eta

    stretch = dates * eta / max(n - 1, 1)
    start = (n - 1) * np.log1p(stretch) / eta + dates * np.log1p(1 / stretch)
    return [
        Bound("worst_case", worst, outrun if len(run.ratios) > horizon else None),
        Bound("realised", start + run.summed(run.each(stability))),
    ]
