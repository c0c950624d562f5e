"""What was earned over the periods in which there was money. Every metric is taken from it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.run import Run
from portfolio.ledger import Book, Statement, log_wealth
from portfolio.market.market import Market
from portfolio.settings import Trading


@dataclass(frozen=True, eq=False)
class TrackRecord:
    """By period, as in a book, but it ends where an account runs dry."""

    market: Market
    trading: Trading
    growth: Floats
    traded: Floats
    fees: Floats
    periods_left: int = 0  # from its end to the last close of the data
    statement: Statement | None = None

    @classmethod
    def of(cls, run: Run) -> TrackRecord:
        return cls.of_book(run.book, run.market, run.trading)

    @classmethod
    def of_book(cls, book: Book, market: Market, trading: Trading) -> TrackRecord:
        end = market.periods if book.ran_dry is None else max(book.ran_dry, 1)
        held = book.until(end)
        left = market.periods - end
        return cls(market.until(end), trading, held.growth, held.traded, held.fees, left, held.statement)

    @classmethod
    def of_prices(cls, growth: Floats, market: Market, trading: Trading) -> TrackRecord:
        nothing = np.zeros(len(growth))
        return cls(market, trading, growth, traded=nothing, fees=nothing)

    @property
    def until(self) -> str | None:
        """The date of its end, if that is before the last close."""
        return self.market.label(-1) if self.periods_left else None

    @property
    def years(self) -> float | None:
        elapsed = self.market.elapsed_years
        return None if elapsed is None else float(elapsed[-1])

    @cached_property
    def log_wealth(self) -> Floats:
        return log_wealth(self.growth)

    @cached_property
    def drawdowns(self) -> Floats:
        return drawdowns(self.log_wealth)

    @cached_property
    def excess_returns(self) -> Floats:
        """Above the risk-free rate."""
        return self.growth - self.market.interest(self.trading.risk_free_rate)

    def shared_with(self, other: TrackRecord) -> slice:
        """Those of its periods that the other has too. There may be none."""
        periods = len(self.growth)
        stop = periods + self.periods_left - other.periods_left
        start = stop - len(other.growth)
        return slice(min(max(start, 0), periods), min(max(stop, 0), periods))

    def shared_market(self, other: TrackRecord) -> Market:
        shared = self.shared_with(other)
        return self.market.until(shared.stop).since(shared.start)

    def beside(self, other: TrackRecord) -> tuple[Floats, Floats]:
        """Its growth and the other's, over the periods that both have."""
        return self.growth[self.shared_with(other)], other.growth[other.shared_with(self)]


def drawdowns(log_wealth: Floats) -> Floats:
    """The share of the running peak that is lost, at each close."""
    return 0.0 - np.expm1(log_wealth - np.maximum.accumulate(log_wealth))


def ran_dry_note(date: str) -> str:
    return f"The account ran dry on {date}, and its metrics end there."
