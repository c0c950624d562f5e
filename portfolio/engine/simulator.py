"""One strategy and its ledger, taken through a market together."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from portfolio import parallel
from portfolio.arrays import Floats, frozen
from portfolio.engine import loop
from portfolio.engine.decisions import Decisions
from portfolio.engine.ledger import Book, Ledger, new_ledger
from portfolio.engine.mixture import start_runner
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Learner, Runner, Scripted, StrategyFailure, bind
from portfolio.engine.schedule import first_close
from portfolio.errors import SettingError
from portfolio.market.market import Market
from portfolio.settings import Trading
from portfolio.strategies.base import Context, Strategy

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
        runner, targets, start = self.runner, self.targets, max(self.closes_done, 1)
        try:
            if isinstance(runner, Learner) and runner.takes_now:
                self._trade_until(start)
                runner.advance_trading(self.feed, start, targets[:stop], self.ledger)
                self.closes_done = stop
            elif runner is not None:
                runner.advance(self.feed, start, targets[start:stop])
        except StrategyFailure as failure:
            if isinstance(runner, Learner) and runner.takes_now:
                self.closes_done = failure.close
            self._trade_until(failure.close)
            raise
        self._trade_until(stop)

    def _trade_until(self, stop: int) -> None:
        if self.closes_done < stop:
            loop.replay(self.ledger, self.targets, self.closes_done, stop)
            self.closes_done = stop


def start(given: Strategy, market: Market, trading: Trading, jobs: int | None = None) -> Simulator:
    """A simulator at the first close. `market` is already the `traded_market`."""
    first, feed = first_close(market, trading.trade_from), Feed.of(market, trading.signals)
    setup = _Setup(market, trading, first, feed, jobs)
    return setup.simulator(*setup.prepare(given))


@dataclass(frozen=True)
class _Setup:
    """What a strategy and all its members have in common."""

    market: Market
    trading: Trading
    first: int
    feed: Feed
    jobs: int | None

    def prepare(self, given: Strategy) -> tuple[Strategy, Runner | Decisions]:
        strategy = bind(given, Context.of(self.market.assets, self.trading.cost, self.trading.lag))
        if preset := strategy.preset(self.market, self.first):
            targets = frozen(preset.targets)
            return strategy, Decisions(self.market, self.first, targets, preset.rebalance, notes=preset.notes)
        return strategy, start_runner(str(given), strategy, self._member, jobs=self.jobs)

    def simulator(self, strategy: Strategy, source: Runner | Decisions) -> Simulator:
        if isinstance(source, Decisions):
            runner, decisions = None, source
        else:
            runner, decisions = source, Decisions(self.market, self.first, np.empty(self.market.status.shape))
            decisions.targets[0] = source.first_target
        ledger = new_ledger(self.market, self.trading, decisions.due(self.trading)[:-1])
        return Simulator(strategy, runner, self.feed, ledger, decisions)

    def _member(self, given: Strategy) -> Runner:
        """A mixture's member chooses as it would alone."""
        strategy, source = self.prepare(given)
        require_online(given, strategy, "be a member of a mixture")
        if isinstance(source, Decisions):
            return Scripted(source.targets if source.own_calendar is None else source.intended())
        if isinstance(source, Learner) and source.takes_now:
            return _Sleeve(self.simulator(strategy, source), source)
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
