"""The ledger: from targets to trades and wealth."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats, frozen
from portfolio.engine.trade import Desk, execute, new_desk, plan
from portfolio.engine.trading import FORCED, NO_TRADE, Trading
from portfolio.market.market import Market
from portfolio.numerics.compiler import compiled, kernel
from portfolio.numerics.simplex import drift
from portfolio.numerics.vectors import fill


class Book(NamedTuple):
    """By period, with the trade at the close that opens it. Amounts are shares of wealth."""

    growth: Floats  # net of fees; 0 in the period of ruin, and 1 after it
    traded: Floats
    fees: Floats
    weights: Floats  # as held over each period; empty unless asked for
    holdings: Floats  # at the last close
    lifts: Floats  # how often each holding has been scaled up to keep it from underflowing

    def log_wealth(self) -> Floats:
        """At each close, from 0 at the first."""
        return log_wealth(self.growth)


def log_wealth(growth: Floats) -> Floats:
    logs = np.zeros(len(growth) + 1)
    with np.errstate(divide="ignore"):
        np.log(growth, out=logs[1:])
    return np.cumsum(logs, out=logs)


def keep_book(
    market: Market,
    targets: Floats,
    trading: Trading,
    schedule: Codes,
    *,
    first: int = 0,
    with_weights: bool = False,
) -> Book:
    """Trade from close `first` on. Row 0 of `targets` belongs to that close; the last row repeats."""
    periods, n_assets = market.periods - first, len(market.assets)
    weights = np.zeros((periods if with_weights else 0, n_assets))
    book = Book(np.ones(periods), np.zeros(periods), np.zeros(periods), weights, *np.zeros((2, n_assets)))
    table, status = frozen(market.table[first:]), np.require(market.status[first:], requirements=["C", "W"])
    _trade_every_close(
        new_desk(market, trading), table, status, frozen(targets), schedule[first:], trading.lag, book
    )
    return book


@kernel
def _keep_in_range(holdings: Floats, lifts: Floats) -> None:
    """An untraded position may sink past the smallest float and come back. Meanwhile it stays negligible."""
    straying = 0
    for i in range(len(holdings)):
        straying += ((holdings[i] > 0.0) & (holdings[i] < 1e-200)) | (lifts[i] > 0.0)
    for i in range(len(holdings) if straying else 0):
        if 0.0 < holdings[i] < 1e-200:
            holdings[i], lifts[i] = holdings[i] * 1e50, lifts[i] + 1.0
        elif lifts[i] > 0.0 and holdings[i] > 1e-100:
            holdings[i], lifts[i] = holdings[i] * 1e-50, lifts[i] - 1.0


@compiled
def _trade_every_close(
    desk: Desk, table: Floats, status: Codes, targets: Floats, schedule: Codes, lag: int, book: Book
) -> None:
    holdings, idle = book.holdings, 1.0
    for close in range(len(table)):
        target, kept = targets[min(max(close - lag, 0), len(targets) - 1)], 1.0
        free = plan(desk, status[close], target, holdings, idle, FORCED if idle else int(schedule[close]))
        if free > 0.0:
            book.traded[close], book.fees[close] = execute(desk, status[close], free, holdings)
            kept, idle = 1.0 - book.fees[close], 0.0
        if free > 0.0 and schedule[close] != NO_TRADE:
            fill(book.lifts, 0.0)
        else:
            _keep_in_range(holdings, book.lifts)
        if len(book.weights):
            for i in range(len(holdings)):
                book.weights[close, i] = holdings[i] / kept
        book.growth[close] = drift(holdings, table[close]) + idle
        if book.growth[close] == 0.0:
            return
