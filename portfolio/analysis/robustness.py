"""Does a result survive costs and delay, and could it be luck?"""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from portfolio.analysis.run import Run
from portfolio.arrays import Floats

COSTS = (0.0, 0.0002, 0.0005, 0.001, 0.002, 0.0035, 0.005, 0.01)
HIGHEST_COST = 0.1
RESAMPLES, CONFIDENCE, SEED = 2000, 0.95, 0


class Edge(NamedTuple):
    """Log growth above a benchmark, for one period, with its bootstrap interval."""

    mean: float
    low: float
    high: float


def log_wealth_with(run: Run, **terms: Any) -> float:
    """The final log wealth of the run's own targets, with some trading terms changed."""
    return float(run.rebook(dataclasses.replace(run.trading, **terms)).log_wealth()[-1])


def cost_curve(run: Run) -> Floats:
    """Final log wealth at each of `COSTS`."""
    return np.array([log_wealth_with(run, cost=cost) for cost in COSTS])


def break_even_cost(run: Run, bah: Run) -> float | None:
    """The cost at which the run ends level with buy and hold.

    None if it is not ahead even at no cost; infinite if it is still ahead at `HIGHEST_COST`.
    """
    from scipy.optimize import brentq

    def lead(cost: float) -> float:
        return max(log_wealth_with(run, cost=cost), -1e300) - max(log_wealth_with(bah, cost=cost), -1e300)

    if lead(0.0) <= 1e-9:
        return None
    return np.inf if lead(HIGHEST_COST) > 0 else float(brentq(lead, 0.0, HIGHEST_COST, xtol=1e-8))


def block_length(periods: int) -> int:
    return max(round(periods ** (1 / 3)), 1)


def edge_over(run: Run, benchmark: Run) -> Edge | None:
    """A seeded circular block bootstrap of the mean. None after ruin, or with under ten periods."""
    periods = run.market.periods
    if periods < 10 or not (run.book.growth.all() and benchmark.book.growth.all()):
        return None
    excess, length = np.log(run.book.growth / benchmark.book.growth), block_length(periods)
    running = np.concatenate([[0.0], np.cumsum(np.concatenate([excess, excess[: length - 1]]))])
    block_means, generator = (running[length:] - running[:-length]) / length, np.random.default_rng(SEED)
    shape = (RESAMPLES // 20, round(periods / length))
    means = [block_means[generator.integers(periods, size=shape)].mean(axis=1) for _ in range(20)]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Edge(float(excess.mean()), float(low), float(high))
