"""The best sequence of single assets, and the bound of switching portfolios against it."""

import math

import numpy as np

from portfolio import limits, parallel
from portfolio.arrays import Codes, Floats, Ints
from portfolio.market.listings import GAP, QUOTED, UNLISTED
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.numerics.compiler import compiled
from portfolio.theory.bound import Bound, Failure, Trajectory

_BLOCK_STEPS = 1 << 24


def best_log_wealth(market: Market, dates: Ints, switches: int) -> Floats:
    """At each date, with at most so many switches. A switch needs a quote for both assets."""
    switches = min(switches, market.periods - 1)
    limits.require_within(
        switches * market.table.size,
        limits.SWITCH_STEPS,
        "switches x periods x assets",
        t"Lower {Flag('--switches')}.",
    )

    def solve() -> Floats:
        best = np.tile(np.where(market.status[0] == UNLISTED, -np.inf, 0.0), (switches + 1, 1))
        richest = np.empty(market.periods)
        step = max(_BLOCK_STEPS // best.size, 1)
        for start in range(0, market.periods, step):
            parallel.checkpoint()
            rows = slice(start, start + step)
            with np.errstate(divide="ignore"):
                _extend(best, np.log(market.table[rows]), market.status[rows], richest[rows])
        return richest

    return market.remembered(("switches", switches), solve)[dates - 1]


@compiled
def _extend(best: Floats, logs: Floats, status: Codes, richest: Floats) -> None:
    """`best[k, i]` is the most log wealth that ends in asset i after k switches or fewer."""
    for row in range(len(logs)):
        for k in range(len(best) - 1, 0, -1):
            leaving = -math.inf
            for i in range(logs.shape[1]):
                if status[row, i] != GAP:
                    leaving = max(leaving, best[k - 1, i])
            for i in range(logs.shape[1]):
                if status[row, i] == QUOTED:
                    best[k, i] = max(best[k, i], leaving)
        richest[row] = -math.inf
        for k in range(len(best)):
            for i in range(logs.shape[1]):
                best[k, i] += logs[row, i]
                richest[row] = max(richest[row], best[k, i])


def bounds(run: Trajectory, gamma: float) -> list[Bound]:
    if run.switches is None:
        return []
    if not 0 < gamma < 1:
        failure = Failure(0, "it needs gamma above 0 and below 1")
        return [Bound("worst_case", np.zeros(len(run.dates)), failure, "switching_regret")]
    staying = -math.log1p(-gamma)
    moving = math.log(max(run.n_assets - 1, 1) / gamma)
    # It is linear in the number of switches, so the worst is none or all of them.
    switching = np.minimum(run.switches, run.dates - 1) * max(moving - staying, 0.0)
    worst = math.log(run.n_assets) + (run.dates - 1) * staying + switching
    return [Bound("worst_case", worst, None, "switching_regret")]
