"""The first stage of a backtest: a strategy's target weights at every close."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from portfolio import parallel
from portfolio.arrays import Floats, frozen
from portfolio.engine import runners
from portfolio.market.market import Market
from portfolio.strategies.base import Strategy
from portfolio.strategies.baselines.hindsight import Hindsight

_BLOCK_SECONDS = 0.1  # between looks at Ctrl-C and the progress bar


class Targets(NamedTuple):
    weights: Floats  # a row for each close, or one row if they never change
    findings: dict[str, float]


def make_targets(
    strategy: Strategy,
    market: Market,
    *,
    jobs: int | None = None,
    advance: Callable[[int], None] = lambda periods: None,
) -> Targets:
    """Run a bound strategy over the market. The target at close t has seen periods 1 to t only."""
    if isinstance(strategy, Hindsight):
        return Targets(frozen(strategy.choose(market.table)[None]), {})
    n_assets = len(market.assets)
    if strategy.constant or strategy.holds:
        return Targets(frozen(strategy.initial_weights(n_assets)[None]), {})
    runner, table = runners.start(strategy, n_assets, jobs=jobs), frozen(market.table)
    weights = np.empty((market.periods + 1, n_assets))
    weights[0] = runner.weights
    done, block = 0, 16
    while done < market.periods:
        parallel.checkpoint()
        began, targets = time.perf_counter(), weights[done + 1 : done + 1 + block]
        try:
            runner.advance(table, done, targets)
        except runners.Stumble as stumble:
            raise stumble.error(f"on {market.label(done + stumble.row + 1)}") from stumble.cause
        done += len(targets)
        advance(len(targets))
        growth = min(
            _BLOCK_SECONDS / (time.perf_counter() - began + 1e-9), 2 if runner.rereads_history else 20
        )
        block = max(int(block * growth), 4)
    return Targets(frozen(weights), runner.findings())
