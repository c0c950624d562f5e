"""A strategy's targets, once they are decided: trading them on any terms, and what they intend."""

from dataclasses import dataclass, field

import numpy as np

from portfolio.arrays import Codes, Floats, Ints
from portfolio.engine import loop
from portfolio.feasible.mandate import Mandate
from portfolio.ledger.compliance import Compliance, comply, new_compliance
from portfolio.ledger.ledger import Book, Ledger, new_ledger
from portfolio.ledger.position import spread_unlisted, terms_of
from portfolio.ledger.schedule import schedule
from portfolio.market.listings import COMPLETE
from portfolio.market.market import Market
from portfolio.numerics.compiler import compiled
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
    saw_holdings: bool = False  # if so, other terms would have led to other targets
    findings: dict[str, float] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    def due(self, trading: Trading) -> Codes:
        """What is due at each close."""
        calendar = trading.rebalance if self.own_calendar is None else self.own_calendar
        return schedule(self.market, calendar, self.first, trading.lag)

    @property
    def holds(self) -> bool:
        """Whether it is buy and hold."""
        return isinstance(self.own_calendar, str)

    def ledger(self, trading: Trading, *, with_weights: bool = False, to_the_end: bool = False) -> Ledger:
        """An empty one, on these terms. It trades at the last close only if it goes `to_the_end`."""
        if self.ignores_mandate and trading.max_turnover is not None:
            trading = trading.without_mandate()
        due = self.due(trading) if to_the_end else self.due(trading)[:-1]
        return new_ledger(
            self.market,
            trading,
            due,
            self.mandate,
            self.first,
            pro_rata=self.holds,
            with_weights=with_weights,
        )

    def replay(self, trading: Trading, *, with_weights: bool = False) -> Book:
        """The book of these targets on these terms, from the first close that is traded."""
        ledger = self.ledger(trading, with_weights=with_weights)
        loop.replay(ledger, self.targets, self.first, self.market.periods)
        return ledger.book.since(self.first)

    def intended(self, start: int = 0) -> Floats:
        """What the strategy wants to hold after each close from `start` on, before any friction."""
        market = self.market
        every_close = np.broadcast_to(self.targets, market.status.shape)
        if self.own_calendar is None:
            weights = every_close[start:].copy()
            if (market.conditions[start:] != COMPLETE).any():
                _spread(weights, market.status[start:], terms_of(market, FRICTIONLESS).risky)
            if self.mandate is not None:
                _comply(new_compliance(self.mandate), weights, market.status[start:])
            return weights
        # Between the trades of its own calendar, it wants what it has drifted to.
        only_last = start == market.periods  # then the position itself will do, with no table of weights
        ledger = self.ledger(FRICTIONLESS, with_weights=not only_last, to_the_end=True)
        loop.replay(ledger, self.targets, 0, market.periods + 1)
        weights = (
            ledger.position.holdings[None] * ledger.invested if only_last else ledger.book.weights[start:]
        )
        waiting = 1 - weights.sum(axis=1)
        for row in np.flatnonzero(waiting > 1e-9):
            lacking = np.maximum(every_close[start + row] - weights[row], 0)
            weights[row] += waiting[row] * lacking / lacking.sum()
        return weights

    def gross_weights(self) -> Floats:
        """The weights whose regret the theorems bound, for each period that is traded."""
        if self.own_calendar is not None:
            return self.intended(self.first)[:-1]
        return np.broadcast_to(self.targets, self.market.status.shape)[self.first : -1]

    def gross_growth(self) -> Floats:
        if self.own_calendar is not None:
            return self.replay(FRICTIONLESS).growth
        return np.einsum("ij,ij->i", self.market.table[self.first :], self.gross_weights())


@compiled
def _spread(weights: Floats, status: Codes, risky: int) -> None:
    for close in range(len(weights)):
        spread_unlisted(weights[close], status[close], risky)


@compiled
def _comply(compliance: Compliance, weights: Floats, status: Codes) -> None:
    for close in range(len(weights)):
        comply(compliance, status[close], np.bool_(False), weights[close])
