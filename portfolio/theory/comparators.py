"""The comparators of regret, solved once for each market and shared by all its runs."""

from collections.abc import Callable

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.feasible import FeasibleSet
from portfolio.market.listings import UNLISTED
from portfolio.market.market import Market
from portfolio.theory.best_constant import Best, solve_each


def best_constant(
    market: Market,
    feasible: FeasibleSet,
    dates: Ints | None = None,
    penalty: float = 0.0,
    solve: Callable[..., Best] = solve_each,
) -> Best:
    """At the given numbers of periods, by default the last; each period's loss gains penalty |x|^2 / 2."""
    stops = np.array([market.periods]) if dates is None else dates
    key = "best constant", feasible.identity, stops.tobytes(), penalty
    return market.remembered(key, lambda: solve(market.table, feasible, stops, penalty))


def asset_log_wealth(market: Market, dates: Ints) -> Floats:
    """By date and asset. Minus infinity for an asset that nobody could buy at the first close."""

    def solve() -> Floats:
        stretches = [_log_multiples(stretch) for stretch in np.split(market.table, dates)[:-1]]
        return np.where(market.status[0] == UNLISTED, -np.inf, np.cumsum(stretches, axis=0))

    return market.remembered(("asset log wealth", dates.tobytes()), solve)


def _log_multiples(ratios: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        blocks = np.array_split(ratios, ratios.size // 2**17 + 1)
        return np.sum([np.log(block).sum(axis=0) for block in blocks], axis=0)
