"""Does a result survive costs and delay, and could it be luck?"""

from typing import Any, NamedTuple

import numpy as np

from portfolio import parallel
from portfolio.analysis.comparison import Comparison
from portfolio.analysis.result import Result
from portfolio.arrays import Floats

COSTS = (0.0, 0.0002, 0.0005, 0.001, 0.002, 0.0035, 0.005, 0.01)
HIGHEST_COST = 0.1
RESAMPLES, CONFIDENCE, SEED = 2000, 0.95, 0


class Edge(NamedTuple):
    """Log growth above a benchmark, for one period, with its bootstrap interval."""

    mean: float
    low: float
    high: float


class Stress(NamedTuple):
    """One result on other terms. Wealths are final, and in logs."""

    result: Result
    by_cost: Floats
    break_even: float | None
    one_period_later: float
    edge: Edge | None


def stress_tests(comparison: Comparison) -> list[Stress]:
    """For the requested results that could be traded, and for the two benchmarks that could."""
    online = [
        result for result in comparison.results[: comparison.requested] if not result.strategy.hindsight
    ]
    bah, benchmark = comparison.buy_and_hold, comparison.benchmark
    return [
        Stress(
            result,
            cost_curve(result),
            None if result is bah else break_even_cost(result, bah),
            log_wealth_with(result, lag=result.trading.lag + 1),
            None if result is benchmark else edge_over(result, benchmark),
        )
        for result in dict.fromkeys([*online, bah, benchmark])
    ]


def log_wealth_with(result: Result, periods: int | None = None, **terms: Any) -> float:
    """The log growth of the last `periods`, or of all, with some trading terms changed."""
    parallel.checkpoint()
    return float(result.book_with(**terms).since(-(periods or 0)).log_wealth()[-1])


def cost_curve(result: Result) -> Floats:
    """Final log wealth at each of `COSTS`."""
    return np.array([log_wealth_with(result, cost=cost) for cost in COSTS])


def break_even_cost(result: Result, bah: Result) -> float | None:
    """The cost at which the result ends level with buy and hold.

    None if it is not ahead even at no cost; infinite if it is still ahead at `HIGHEST_COST`.
    """
    from scipy.optimize import brentq

    shared = min(result.market.periods, bah.market.periods)

    def lead(cost: float) -> float:
        own, held = (max(log_wealth_with(each, shared, cost=cost), -1e300) for each in (result, bah))
        return own - held

    if lead(0.0) <= 1e-9:
        return None
    return np.inf if lead(HIGHEST_COST) > 0 else float(brentq(lead, 0.0, HIGHEST_COST, xtol=1e-8))


def block_length(periods: int) -> int:
    return max(round(periods ** (1 / 3)), 1)


def edge_over(result: Result, benchmark: Result) -> Edge | None:
    """A seeded circular block bootstrap of the mean. None after ruin, or with under ten periods."""
    periods = min(result.market.periods, benchmark.market.periods)
    if periods < 10 or not (result.book.growth.all() and benchmark.book.growth.all()):
        return None
    excess, length = (
        np.log(result.book.growth[-periods:] / benchmark.book.growth[-periods:]),
        block_length(periods),
    )
    running = np.concatenate([[0.0], np.cumsum(np.concatenate([excess, excess[: length - 1]]))])
    block_means, generator = (running[length:] - running[:-length]) / length, np.random.default_rng(SEED)
    shape = (RESAMPLES // 20, round(periods / length))
    means = [block_means[generator.integers(periods, size=shape)].mean(axis=1) for _ in range(20)]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Edge(float(excess.mean()), float(low), float(high))
