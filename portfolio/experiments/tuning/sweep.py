"""Running every candidate once, and keeping only its scores and the targets of those that lead."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from portfolio import parallel, progress
from portfolio.analysis.metrics import period_sharpe
from portfolio.arrays import Floats
from portfolio.engine import starting
from portfolio.engine.simulator import Simulator
from portfolio.errors import PortfolioError
from portfolio.experiments.tuning.overfitting import block_edges
from portfolio.experiments.tuning.windows import Window
from portfolio.ledger.schedule import target_row
from portfolio.market.market import Market
from portfolio.settings import Trading
from portfolio.strategies.base import Strategy

_BATCH_CELLS = 1 << 22  # a batch may hold the targets of every candidate in it


class Setup(NamedTuple):
    """What every task needs; it travels to a cluster once."""

    market: Market
    strategy: Strategy
    trading: Trading  # that candidates are judged on
    windows: Sequence[Window]
    benchmark_growth: Floats  # over the tested periods, until its account runs dry


class Record(NamedTuple):
    """One candidate over the tested dates."""

    log_wealth: float
    sharpe: float  # for one period, of the returns above the benchmark's
    blocks: Floats


class Failure(NamedTuple):
    error: str
    close: int  # the first that it gave no target for


class Leader(NamedTuple):
    score: float
    candidate: int
    targets: Floats  # for the closes over which it would be held


@dataclass
class Sweep:
    records: dict[int, Record] = field(default_factory=dict)
    failures: dict[int, Failure] = field(default_factory=dict)
    depend_on_terms: set[int] = field(default_factory=set)
    leaders: dict[int, Leader] = field(default_factory=dict)  # by window; then the whole tested span

    def leads(self, span: int, score: float, candidate: int) -> bool:
        """Ties go to the earlier candidate, so that the order in which tasks finish cannot matter."""
        leader = self.leaders.get(span)
        return leader is None or (score, -candidate) > (leader.score, -leader.candidate)

    def absorb(self, other: Sweep) -> None:
        self.records |= other.records
        self.failures |= other.failures
        self.depend_on_terms |= other.depend_on_terms
        for span, leader in other.leaders.items():
            if self.leads(span, leader.score, leader.candidate):
                kept = self.leaders[span].targets if span in self.leaders else np.empty_like(leader.targets)
                kept[:] = leader.targets  # a view would keep all of that candidate's targets alive
                self.leaders[span] = leader._replace(targets=kept)


def sweep(
    setup: Setup, candidates: Sequence[dict[str, Any]], jobs: int | None, scheduler: str | None
) -> Sweep:
    numbered = list(enumerate(candidates))
    whole = Sweep()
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
    rows = target_row(np.arange(start, stop), lag, len(targets))
    are_in_a_run = rows[-1] - rows[0] == len(rows) - 1  # then a view will do
    return targets[rows[0] : rows[-1] + 1] if are_in_a_run else targets[rows]


def run_candidate(running: Simulator, stop: int | None = None) -> Failure | None:
    """Run it up to a close. From a failure on, it keeps its last target."""
    try:
        running.run(stop)
    except PortfolioError as error:
        running.targets[running.closes_done :] = running.targets[running.closes_done - 1]
        return Failure(error.message.with_flags(), running.closes_done)
    return None


def _run_batch(setup: Setup, batch: list[tuple[int, dict[str, Any]]]) -> Sweep:
    market = setup.market
    trading = setup.trading
    part = Sweep()
    first = setup.windows[0].start
    last = market.periods
    compared_until = first + len(setup.benchmark_growth)
    held = [(window.start, window.stop) for window in setup.windows] + [(first, last)]
    judged = np.array([(window.train, window.choice) for window in setup.windows] + [(first, last)]).T
    edges = np.array(block_edges(first, last))
    for number, params in batch:
        try:
            running = starting.start(setup.strategy.with_params(params), market, trading, jobs=1)
        except PortfolioError as error:
            part.failures[number] = Failure(error.message.with_flags(), 0)
            continue
        failure = run_candidate(running)
        logs = running.book.log_wealth()
        scores = _gains(logs, judged[0], judged[1])
        if failure:
            part.failures[number] = failure
        else:
            sharpe = period_sharpe(running.book.growth[first:compared_until] - setup.benchmark_growth)
            blocks = _gains(logs, edges[:-1], edges[1:])
            part.records[number] = Record(float(scores[-1]), math.nan if sharpe is None else sharpe, blocks)
        if running.runner and running.runner.depends_on_terms:
            part.depend_on_terms.add(number)
        # A failure rules it out of later picks only: earlier ones could not have known of it.
        for span in np.flatnonzero(judged[1] < running.closes_done).tolist():
            if part.leads(span, scores[span], number):
                targets = lagged(running.targets, *held[span], trading.lag)
                part.leaders[span] = Leader(scores[span], number, targets)
    return part


def _gains(logs: Floats, starts: Any, stops: Any) -> Floats:
    """Log growth between closes; minus infinity for a candidate that is ruined by then."""
    return logs[stops] - np.maximum(logs[starts], -1e300)
