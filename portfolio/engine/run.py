"""One strategy taken through one market, and the same run on other terms."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from portfolio import parallel, progress
from portfolio.arrays import Floats, Ints
from portfolio.data.quotes import label
from portfolio.engine import starting
from portfolio.engine.decisions import Decisions
from portfolio.ledger import Book, schedule
from portfolio.ledger.deposits import first_deposit, scaled_deposit
from portfolio.ledger.schedule import first_close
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
        return self.decisions.replay(self.trading, keeps_weights=True).weights

    def at_cost(self, rate: float) -> Run:
        """With this one rate on every asset."""
        return self.on_terms(replace(self.trading, cost=rate, costs=None))

    def delayed(self) -> Run:
        """With every trade one close later."""
        return self.on_terms(replace(self.trading, lag=self.trading.lag + 1))

    def scaled(self, factor: float) -> Run:
        """With this many times the capital, and the deposits too."""
        trading = self.trading
        assert trading.capital is not None
        if factor == 1:
            return self
        deposit = scaled_deposit(trading.deposit, factor)
        return self.on_terms(replace(trading, capital=trading.capital * factor, deposit=deposit))

    def on_terms(self, trading: Trading) -> Run:
        """At other costs, lag or capital. Its targets are replayed, unless they depend on the terms."""
        parallel.checkpoint()
        if trading == self.trading:
            return self
        if self.decisions.depends_on_terms:
            return run(self.given_market, self.given_strategy, trading, self.name)
        return replace(self, trading=trading, book=self.decisions.replay(trading))

    def on_days(self, days: Ints) -> Book:
        """With rebalancing at these closes of `decisions.market`. The money still goes in when it did."""
        parallel.checkpoint()
        decisions = self.decisions
        due = schedule.on_days(decisions.due(self.trading), days)
        if not decisions.depends_on_terms:
            return decisions.replay(self.trading, due)
        running = starting.start(self.given_strategy, decisions.market, self.trading, due=due)
        running.run()
        return running.book


def run(
    market: Market, strategy: Strategy, trading: Trading, name: str | None = None, *, jobs: int | None = None
) -> Run:
    """Backtest one strategy."""
    name = name or str(strategy)
    trading = from_first_dates(strategy.terms(trading), market, [strategy])
    running = starting.start(strategy, starting.traded_market(market, trading), trading, jobs)
    if isinstance(trading.risk_free, SideTable):  # refused now, if it starts too late
        running.decisions.market.since(running.decisions.first).interest(trading.risk_free)
    with progress.task(name, market.periods + 1) as advance:
        running.run(progress=advance)
    return Run(name, market, strategy, trading, running.strategy, running.decisions, running.book)


def from_first_dates(trading: Trading, market: Market, strategies: Iterable[Strategy]) -> Trading:
    """The terms, with trading put off until every one of the strategies has a target, and there is money."""
    latest = max(filter(None, (strategy.first_date for strategy in strategies)), default=None)
    if (
        latest is not None
        and market.dated
        and latest > market.moments[first_close(market, trading.trade_from)]
    ):
        trading = replace(trading, trade_from=label(latest))
    if trading.capital == 0:
        opening = first_deposit(market, trading, first_close(market, trading.trade_from))
        trading = replace(trading, trade_from=market.label(opening))
    return trading
