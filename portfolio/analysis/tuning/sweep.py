"""Running every candidate once, and keeping only its scores and the targets of those that lead."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from portfolio import parallel, progress
from portfolio.analysis.metrics import period_sharpe
from portfolio.analysis.tuning.overfitting import block_edges
from portfolio.analysis.tuning.windows import Window
from portfolio.arrays import Codes, Floats
from portfolio.engine.ledger import keep_book
from portfolio.engine.targets import make_targets
from portfolio.engine.trading import Trading
from portfolio.errors import PortfolioError
from portfolio.market.market import Market
from portfolio.strategies.base import Strategy

_BATCH_CELLS = 1 << 22  # a batch may hold the targets of every candidate in it


class Setup(NamedTuple):
    """What every task needs; it travels to a cluster once."""

    market: Market
    strategy: Strategy
    trading: Trading
    schedule: Codes
    windows: Sequence[Window]


class Record(NamedTuple):
    """One candidate over the tested dates."""

    log_wealth: float
    sharpe: float  # for one period
    blocks: Floats


class Leader(NamedTuple):
    score: float
    candidate: int
    targets: Floats  # for the closes over which it would be held


@dataclass
class Sweep:
    records: dict[int, Record] = field(default_factory=dict)
    failures: dict[int, str] = field(default_factory=dict)
    leaders: dict[int, Leader] = field(default_factory=dict)  # by window; then the whole tested span

    def leads(self, contest: int, score: float, candidate: int) -> bool:
        """Ties go to the earlier candidate, so that the order in which tasks finish cannot matter."""
        leader = self.leaders.get(contest)
        return leader is None or (score, -candidate) > (leader.score, -leader.candidate)

    def absorb(self, other: "Sweep") -> None:
        self.records |= other.records
        self.failures |= other.failures
        for contest, leader in other.leaders.items():
            if self.leads(contest, leader.score, leader.candidate):
                kept = (
                    self.leaders[contest].targets
                    if contest in self.leaders
                    else np.empty_like(leader.targets)
                )
                kept[:] = leader.targets  # a view would keep all of that candidate's targets alive
                self.leaders[contest] = leader._replace(targets=kept)


def sweep(
    setup: Setup, candidates: Sequence[dict[str, Any]], jobs: int | None, scheduler: str | None
) -> Sweep:
    numbered, whole = list(enumerate(candidates)), Sweep()
    size = max(min(len(numbered) // 64, 16, _BATCH_CELLS // setup.market.table.size), 1)
    batches = [numbered[first : first + size] for first in range(0, len(numbered), size)]
    with progress.task("Candidates", len(numbered)) as advance:
        for position, part in parallel.each_answer(_run_batch, setup, batches, jobs, scheduler):
            whole.absorb(part)
            del part
            advance(len(batches[position]))
    return whole


def lagged(targets: Floats, start: int, stop: int, lag: int) -> Floats:
    """The targets that the closes from `start` to `stop` trade to."""
    if start >= lag and len(targets) > 1:
        return targets[start - lag : stop - lag]
    return targets[np.clip(np.arange(start, stop) - lag, 0, len(targets) - 1)]


def _run_batch(setup: Setup, batch: list[tuple[int, dict[str, Any]]]) -> Sweep:
    market, trading, part = setup.market, setup.trading, Sweep()
    first, last = setup.windows[0].start, market.periods
    held = [(window.start, window.stop) for window in setup.windows] + [(first, last)]
    judged = np.array([(window.train, window.start) for window in setup.windows] + [(first, last)]).T
    edges = np.array(block_edges(first, last))
    for number, params in batch:
        try:
            strategy = setup.strategy.with_params(params).bind(market.assets, trading.cost)
            targets = make_targets(strategy, market, jobs=1).weights
        except PortfolioError as error:
            part.failures[number] = str(error)
            continue
        book = keep_book(market, targets, trading, setup.schedule)
        logs = book.log_wealth()
        scores = _gains(logs, judged[0], judged[1]).tolist()
        sharpe = period_sharpe(book.growth[first:], trading.risk_free, market.periods_per_year)
        part.records[number] = Record(
            scores[-1], math.nan if sharpe is None else sharpe, _gains(logs, edges[:-1], edges[1:])
        )
        for contest, score in enumerate(scores):
            if part.leads(contest, score, number):
                part.leaders[contest] = Leader(score, number, lagged(targets, *held[contest], trading.lag))
    return part


def _gains(logs: Floats, starts: Any, stops: Any) -> Floats:
    """Log growth between closes; minus infinity for a candidate that is ruined by then."""
    return logs[stops] - np.maximum(logs[starts], -1e300)
