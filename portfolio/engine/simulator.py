"""One strategy and its ledger, taken through a market together."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from portfolio import parallel
from portfolio.arrays import Floats, frozen
from portfolio.engine import loop
from portfolio.engine.decisions import Decisions
from portfolio.engine.netting import NettedMixture
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Learner, Runner, StrategyFailure
from portfolio.feasible import FeasibleSet, project_rows
from portfolio.ledger import Book, Ledger
from portfolio.strategies.base import Strategy

_BLOCK_SECONDS = 0.1  # between looks at Ctrl-C and the progress bar
_FIRST_CELLS = 1 << 12


@dataclass
class Simulator:
    strategy: Strategy  # bound
    runner: Runner | None  # None where the targets are preset
    feed: Feed
    ledger: Ledger
    _decisions: Decisions
    _projection: FeasibleSet | None  # for a rule that does not keep to the mandate itself
    closes_done: int = 0

    @property
    def decisions(self) -> Decisions:
        runner = self.runner
        if runner is None:
            return self._decisions
        return replace(
            self._decisions,
            depends_on_terms=runner.depends_on_terms,
            findings=runner.findings(),
            paper_log_wealth=runner.log_wealth if isinstance(runner, NettedMixture) else None,
        )

    @property
    def targets(self) -> Floats:
        return self._decisions.targets

    @property
    def book(self) -> Book:
        return self.ledger.book.since(self._decisions.first)

    def run(self, stop: int | None = None, progress: Callable[[int], None] = lambda closes: None) -> None:
        """Decide and trade at each close before `stop`; by default at all of them."""
        market = self._decisions.market
        stop = market.periods + 1 if stop is None else stop
        block = self._first_block()
        while (start := self.closes_done) < stop:
            parallel.checkpoint()
            began = time.perf_counter()
            try:
                self.advance(min(start + block, stop))
            except StrategyFailure as failure:
                raise failure.error(f"on {market.label(failure.close)}") from failure.cause
            progress(self.closes_done - start)
            block = self._next_block(block, time.perf_counter() - began)

    def advance(self, stop: int) -> None:
        """After a failure, everything before its close is decided and traded."""
        runner = self.runner
        start = max(self.closes_done, 1)
        if not (isinstance(runner, Learner) and runner.reads_ledger):
            self._decide_then_trade(start, stop)
            return
        self._trade_until(start)
        if self._projection is None:
            self._decide_while_trading(runner, start, stop)
            return
        for close in range(start, stop):
            loop.read_ledger(runner.standing, self.ledger.state, frozen(self.targets), close)
            self._decide_then_trade(close, close + 1)

    def _decide_then_trade(self, start: int, stop: int) -> None:
        failed = None
        if self.runner is not None:
            try:
                self.runner.advance(self.feed, start, self.targets[start:stop])
            except StrategyFailure as failure:
                failed = failure
                stop = failure.close
            if self._projection is not None:
                project_rows(self._projection, self.targets[start:stop])
        self._trade_until(stop)
        if failed:
            raise failed

    def _decide_while_trading(self, learner: Learner, start: int, stop: int) -> None:
        try:
            learner.advance_trading(self.feed, start, self.targets[:stop], self.ledger)
        except StrategyFailure as failure:
            self.closes_done = failure.close
            raise
        self.closes_done = stop

    def _trade_until(self, stop: int) -> None:
        if self.closes_done < stop:
            self.ledger.advance(self.targets, self.closes_done, stop)
            self.closes_done = stop

    def _first_block(self) -> int:
        """How many closes to take before the first look at the clock."""
        runner = self.runner
        market = self._decisions.market
        if runner is None:
            return market.periods + 1
        is_quick = isinstance(runner, Learner) and runner.is_kernel and not runner.rereads_history
        return max(_FIRST_CELLS // len(market.assets), 16) if is_quick else 16

    def _next_block(self, block: int, seconds: float) -> int:
        """A rule that rereads its history slows as it goes, so its blocks grow with care."""
        most = 2 if self.runner and self.runner.rereads_history else 100
        return max(int(block * min(_BLOCK_SECONDS / (seconds + 1e-9), most)), 4)
