"""One strategy taken through one market, and the same run on other terms."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from portfolio import parallel, progress
from portfolio.arrays import Floats, Ints
from portfolio.data.quotes import label
from portfolio.engine import loop, simulator
from portfolio.engine.decisions import Decisions
from portfolio.ledger.ledger import Book, Ledger
from portfolio.ledger.schedule import FIRST_PURCHASE, NO_TRADE, SCHEDULED, first_close
from portfolio.market.market import Market
from portfolio.settings import SideTable, Trading
from portfolio.strategies.base import Strategy


@dataclass(frozen=True, eq=False, repr=False)
class Run:
    name: str
    given_market: Market
    given_strategy: Strategy
    trading: Trading
    strategy: Strategy  # as it was bound for this run
    decisions: Decisions
    book: Book

    @property
    def market(self) -> Market:
        """The closes that were traded, with the cash asset if there is one."""
        return self.decisions.market.since(self.decisions.first)

    def held_weights(self) -> Floats:
        """What the ledger held over each period, after the trade that opens it."""
        return self.decisions.replay(self.trading, with_weights=True).weights

    def at_cost(self, rate: float) -> Run:
        """With this one rate on every asset."""
        return self.on_terms(replace(self.trading, cost=rate, costs=None))

    def delayed(self) -> Run:
        """With every trade one close later."""
        return self.on_terms(replace(self.trading, lag=self.trading.lag + 1))

    def on_terms(self, trading: Trading) -> Run:
        """At other costs, lag or capital. Its targets are replayed, unless they depend on the terms."""
        parallel.checkpoint()
        if trading == self.trading:
            return self
        if self.decisions.saw_holdings:
            return run(self.given_market, self.given_strategy, trading, self.name)
        return replace(self, trading=trading, book=self.decisions.replay(trading))

    def on_days(self, days: Ints) -> Book:
        """With rebalancing at these closes of `decisions.market`. The money still goes in when it did."""
        parallel.checkpoint()
        decisions = self.decisions
        if decisions.saw_holdings:
            running = simulator.start(self.given_strategy, decisions.market, self.trading)
            _reschedule(running.ledger, days)
            running.run()
            return running.book
        ledger = decisions.ledger(self.trading)
        _reschedule(ledger, days)
        loop.replay(ledger, decisions.targets, decisions.first, decisions.market.periods)
        return ledger.book.since(decisions.first)


def _reschedule(ledger: Ledger, days: Ints) -> None:
    due = ledger.schedule
    purchases = due == FIRST_PURCHASE
    due[:] = NO_TRADE
    due[days[days < len(due)]] = SCHEDULED
    due[purchases] = FIRST_PURCHASE


def run(
    market: Market, strategy: Strategy, trading: Trading, name: str | None = None, *, jobs: int | None = None
) -> Run:
    """Backtest one strategy."""
    name = name or str(strategy)
    trading = from_first_dates(strategy.terms(trading), market, [strategy])
    running = simulator.start(strategy, simulator.traded_market(market, trading), trading, jobs)
    if isinstance(trading.risk_free, SideTable):  # refused now, if it starts too late
        running.decisions.market.since(running.decisions.first).interest(trading.risk_free)
    with progress.task(name, market.periods + 1) as advance:
        running.run(progress=advance)
    return Run(name, market, strategy, trading, running.strategy, running.decisions, running.book)


def from_first_dates(trading: Trading, market: Market, strategies: Iterable[Strategy]) -> Trading:
    """The terms, with trading put off until every one of the strategies has a target."""
    latest = max(filter(None, (strategy.first_date for strategy in strategies)), default=None)
    if latest is None or not market.dated or latest <= market.index[first_close(market, trading.trade_from)]:
        return trading
    return replace(trading, trade_from=label(latest))
