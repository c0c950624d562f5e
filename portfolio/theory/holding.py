"""The bound of buy and hold."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.theory.bound import Bound, Trajectory


def bounds(run: Trajectory, bought: Floats) -> list[Bound]:
    """There is none unless it bought some of every asset, and could hold them all throughout."""
    if not (run.complete and bought.all()):
        return []
    totals = np.zeros(run.n_assets)
    values = []
    start = 0
    for stop in run.dates:
        for _, g in run.gradients(start, stop):
            totals += (g - 1 - np.log(g)).sum(axis=0)
        values.append((totals - np.log(bought)).max())
        start = stop
    return [Bound("realised", np.array(values))]
