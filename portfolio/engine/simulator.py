"""One strategy and its ledger, taken through a market together."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from portfolio import parallel
from portfolio.arrays import Floats
from portfolio.engine import loop
from portfolio.engine.decisions import Decisions
from portfolio.engine.mixture import start_runner
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Learner, Runner, Scripted, StrategyFailure, bind
from portfolio.errors import SettingError
from portfolio.feasible import FeasibleSet, project_rows
from portfolio.feasible.mandate import Mandate, mandate_on
from portfolio.ledger.ledger import Book, Ledger
from portfolio.ledger.schedule import first_close
from portfolio.market.market import Market
from portfolio.settings import Trading
from portfolio.strategies.base import Context, Preset, Strategy

_BLOCK_SECONDS = 0.1  # between looks at Ctrl-C and the progress bar
_FIRST_CELLS = 1 << 12


def traded_market(market: Market, trading: Trading) -> Market:
    """The market as these terms make it: with a cash asset, or with delistings written off."""
    return market.variant(write_off=trading.delisted == "zero", cash=trading.cash, universe=trading.universe)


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
        if self.runner is None:
            return self._decisions
        return replace(
            self._decisions, saw_holdings=self.runner.saw_holdings, findings=self.runner.findings()
        )

    @property
    def targets(self) -> Floats:
        return self._decisions.targets

    @property
    def book(self) -> Book:
        return self.ledger.book.since(self._decisions.first)

    @property
    def _is_quick(self) -> bool:
        return isinstance(self.runner, Learner) and self.runner.is_kernel and not self.runner.rereads_history

    def run(self, stop: int | None = None, progress: Callable[[int], None] = lambda closes: None) -> None:
        """Decide and trade at each close before `stop`; by default at all of them."""
        market = self._decisions.market
        block = max(_FIRST_CELLS // len(market.assets), 16) if self._is_quick else 16
        stop = market.periods + 1 if stop is None else stop
        while (start := self.closes_done) < stop:
            parallel.checkpoint()
            began = time.perf_counter()
            try:
                self.advance(stop if self.runner is None else min(start + block, stop))
            except StrategyFailure as failure:
                raise failure.error(f"on {market.label(failure.close)}") from failure.cause
            progress(self.closes_done - start)
            most = 2 if self.runner and self.runner.rereads_history else 100
            block = max(int(block * min(_BLOCK_SECONDS / (time.perf_counter() - began + 1e-9), most)), 4)

    def advance(self, stop: int) -> None:
        """After a failure, everything before its close is decided and traded."""
        runner, start = self.runner, max(self.closes_done, 1)
        if not (isinstance(runner, Learner) and runner.takes_now):
            self._decide_then_trade(start, stop)
            return
        self._trade_until(start)
        if self._projection is not None:
            for close in range(start, stop):
                runner.holdings[:] = self.ledger.position.holdings
                self._decide_then_trade(close, close + 1)
            return
        try:
            runner.advance_trading(self.feed, start, self.targets[:stop], self.ledger)
        except StrategyFailure as failure:
            self.closes_done = failure.close
            raise
        self.closes_done = stop

    def _decide_then_trade(self, start: int, stop: int) -> None:
        failed = None
        if self.runner is not None:
            try:
                self.runner.advance(self.feed, start, self.targets[start:stop])
            except StrategyFailure as failure:
                failed, stop = failure, failure.close
            if self._projection is not None:
                project_rows(self._projection, self.targets[start:stop])
        self._trade_until(stop)
        if failed:
            raise failed

    def _trade_until(self, stop: int) -> None:
        if self.closes_done < stop:
            loop.replay(self.ledger, self.targets, self.closes_done, stop)
            self.closes_done = stop


def start(given: Strategy, market: Market, trading: Trading, jobs: int | None = None) -> Simulator:
    """A simulator at the first close. `market` is already the `traded_market`."""
    first, feed = first_close(market, trading.trade_from), Feed.of(market, trading.signals)
    return _Setup(market, trading, first, feed, jobs).simulator(given)


@dataclass(frozen=True)
class _Setup:
    """What a strategy and all its members have in common."""

    market: Market
    trading: Trading
    first: int
    feed: Feed
    jobs: int | None

    def simulator(self, given: Strategy) -> Simulator:
        return self._assemble(*self._prepare(given))

    def _prepare(self, given: Strategy) -> tuple[Strategy, Mandate | None, Runner | Preset]:
        mandate = mandate_on(self.market, given.terms(self.trading), self.first)
        context = Context.of(self.market.assets, self.trading.cost, self.trading.lag)
        strategy = bind(given, context, mandate)
        if strategy.under_mandate == "ignored":
            mandate = None
        source = strategy.preset(self.market, self.first)
        return strategy, mandate, source or start_runner(str(given), strategy, self._member, jobs=self.jobs)

    def _assemble(self, strategy: Strategy, mandate: Mandate | None, source: Runner | Preset) -> Simulator:
        projection = None if mandate is None else mandate.feasible_set()
        if isinstance(source, Preset):
            runner, targets = None, np.array(source.targets)
            if projection is not None:
                project_rows(projection, targets)
            decisions = Decisions(
                self.market, self.first, targets, mandate, source.rebalance, notes=source.notes
            )
        else:
            runner, targets = source, np.empty(self.market.status.shape)
            targets[0] = source.first_target
            if projection is not None:
                project_rows(projection, targets[:1])
            decisions = Decisions(self.market, self.first, targets, mandate)
        if strategy.under_mandate == "native":
            projection = None
        elif strategy.under_mandate == "ignored":
            decisions = replace(decisions, ignores_mandate=True)
        return Simulator(strategy, runner, self.feed, decisions.ledger(self.trading), decisions, projection)

    def _member(self, given: Strategy) -> Runner:
        """A mixture's member chooses as it would alone, with no mandate but its own."""
        alone = replace(self, trading=self.trading.without_mandate())
        strategy, mandate, source = alone._prepare(given)
        require_online(given, strategy, "be a member of a mixture")
        if isinstance(source, Preset):
            decisions = alone._assemble(strategy, mandate, source).decisions
            return Scripted(decisions.targets if source.rebalance is None else decisions.intended())
        if isinstance(source, Learner) and source.takes_now:
            return _Sleeve(alone._assemble(strategy, mandate, source), source)
        return source


class _Sleeve:
    """A member that looks at its holdings, with a ledger of its own."""

    def __init__(self, simulator: Simulator, learner: Learner) -> None:
        self._simulator, self._learner = simulator, learner
        self.first_target, self.rereads_history = learner.first_target, learner.rereads_history

    @property
    def saw_holdings(self) -> bool:
        return self._learner.saw_holdings

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        try:
            self._simulator.advance(start + len(targets))
        finally:
            targets[:] = self._simulator.targets[start : start + len(targets)]

    def findings(self) -> dict[str, float]:
        return {}


def require_online(given: Strategy, strategy: Strategy, job: str) -> None:
    if strategy.hindsight:
        raise SettingError(f"{given} uses hindsight, so it cannot {job}. Choose an online strategy.")
