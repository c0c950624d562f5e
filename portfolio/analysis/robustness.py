"""Does a result survive costs and delay?"""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from portfolio import parallel
from portfolio.arrays import Floats
from portfolio.ledger.ledger import log_wealth

if TYPE_CHECKING:
    from portfolio.analysis.benchmark import Benchmark
    from portfolio.analysis.result import Result

COSTS = (0.0, 0.0002, 0.0005, 0.001, 0.002, 0.0035, 0.005, 0.01)
HIGHEST_COST = 0.1
LEVEL = 1e-9  # a smaller lead in log wealth is rounding
_RUIN = -1e6  # finite, so that two ruins are level


def log_wealth_with(result: Result, **terms: Any) -> float:
    """The final log wealth, with some trading terms changed."""
    parallel.checkpoint()
    return float(result.book_with(**terms).log_wealth()[-1])


def cost_curve(result: Result) -> Floats:
    """Final log wealth at each of `COSTS`."""
    return np.array([log_wealth_with(result, cost=cost) for cost in COSTS])


def break_even_cost(result: Result, benchmark: Benchmark) -> float | None:
    """The cost, paid by both, at which the result ends level with the benchmark.

    None if it is not ahead at no cost; infinite if it is still ahead at `HIGHEST_COST`.
    """
    shared = min(result.market.periods, benchmark.market.periods)

    def lead(cost: float) -> float:
        parallel.checkpoint()
        pair = result.book_with(cost=cost).growth, benchmark.growth_with(cost=cost)
        own, other = (max(float(log_wealth(growth[-shared:])[-1]), _RUIN) for growth in pair)
        return own - other

    if (free := lead(0.0)) <= LEVEL:
        return None
    dearest = lead(HIGHEST_COST)
    return math.inf if dearest > 0 else _root(lead, (0.0, free), (HIGHEST_COST, dearest))


def _root(function: Callable[[float], float], old: tuple[float, float], new: tuple[float, float]) -> float:
    """The Illinois method, between two points of opposite sign. Importing scipy takes longer than a run."""
    for _ in range(40):
        if abs(new[1]) < 1e-7 or abs(new[0] - old[0]) < 1e-8:
            break
        cost = new[0] - new[1] * (new[0] - old[0]) / (new[1] - old[1])
        value = function(cost)
        old, new = new if value * new[1] < 0 else (old[0], old[1] / 2), (cost, value)
    return new[0]
