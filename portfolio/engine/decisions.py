"""A strategy's targets, once they are decided: trading them on any terms, and what they intend."""

from dataclasses import dataclass, field

import numpy as np

from portfolio.arrays import Codes, Floats, Ints
from portfolio.feasible.mandate import Mandate
from portfolio.ledger import Book, Ledger, Rules
from portfolio.ledger.intentions import as_wanted
from portfolio.ledger.schedule import schedule
from portfolio.market.market import Market
from portfolio.settings import Trading

FRICTIONLESS = Trading()


@dataclass(frozen=True, eq=False)
class Decisions:
    market: Market
    first: int  # the close at which the money goes in
    targets: Floats  # a row for each close, or one for all; they may hold assets that are not listed
    mandate: Mandate | None = None
    own_calendar: str | Ints | None = None
    ignores_mandate: bool = False
    depends_on_terms: bool = False  # other costs, lag or calendar would have led to other targets
    findings: dict[str, float] = field(default_factory=dict)
    paper_log_wealth: Floats | None = None  # closes x accounts, for a mixture that keeps paper accounts
    notes: tuple[str, ...] = ()

    @property
    def holds(self) -> bool:
        """Whether it is buy and hold."""
        return isinstance(self.own_calendar, str)

    def due(self, trading: Trading) -> Codes:
        """What is due at each close."""
        calendar = trading.rebalance if self.own_calendar is None else self.own_calendar
        return schedule(self.market, calendar, self.first, trading.lag)

    def rules(self, trading: Trading) -> Rules:
        """What a ledger trades these targets by, on these terms."""
        if self.ignores_mandate and trading.max_turnover is not None:
            trading = trading.without_mandate()
        return Rules(trading, self.mandate, pro_rata=self.holds)

    def open_ledger(self, trading: Trading, due: Codes | None = None, **options: bool) -> Ledger:
        """An empty one, on these terms. `due` takes the place of their calendar."""
        due = self.due(trading) if due is None else due
        return Ledger.open(self.market, self.rules(trading), due, self.first, **options)

    def replay(self, trading: Trading, due: Codes | None = None, *, keeps_weights: bool = False) -> Book:
        """The book of these targets on these terms, from the first close that is traded."""
        ledger = self.open_ledger(trading, due, keeps_weights=keeps_weights)
        ledger.advance(self.targets, self.first, self.market.periods)
        return ledger.book.since(self.first)

    def intended(self, start: int = 0) -> Floats:
        """What the strategy wants to hold after each close from `start` on, before any friction."""
        market = self.market
        if self.own_calendar is not None:
            return self._drifting(start)
        risky = len(market.assets) - market.has_cash
        return as_wanted(self._at_each_close[start:], market.status[start:], risky, self.mandate)

    def gross_weights(self) -> Floats:
        """The weights whose regret the theorems bound, for each period that is traded."""
        if self.own_calendar is not None:
            return self.intended(self.first)[:-1]
        return self._at_each_close[self.first : -1]

    def gross_growth(self) -> Floats:
        if self.own_calendar is not None:
            return self.replay(FRICTIONLESS).growth
        return np.einsum("ij,ij->i", self.market.table[self.first :], self.gross_weights())

    @property
    def _at_each_close(self) -> Floats:
        return np.broadcast_to(self.targets, self.market.status.shape)

    def _drifting(self, start: int) -> Floats:
        """Between the trades of its own calendar, a strategy wants what it has drifted to."""
        last = self.market.periods
        ledger = self.open_ledger(FRICTIONLESS, keeps_weights=start < last, trades_last_close=True)
        ledger.advance(self.targets, 0, last + 1)
        weights = ledger.book.weights[start:] if start < last else ledger.holdings[None]
        waiting = 1 - weights.sum(axis=1)
        for row in np.flatnonzero(waiting > 1e-9):
            lacking = np.maximum(self._at_each_close[start + row] - weights[row], 0)
            weights[row] += waiting[row] * lacking / lacking.sum()
        return weights
