"""The ledger: at each close it trades, records the trade, and lets prices move."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Flags, Floats
from portfolio.engine.execution import Position, Terms, empty_position, terms_of, trade
from portfolio.engine.schedule import FIRST_PURCHASE, NO_TRADE, SCHEDULED
from portfolio.market.market import Market
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import drift
from portfolio.numerics.vectors import fill
from portfolio.settings import Trading


class Book(NamedTuple):
    """By period, with the trade at the close that opens it. Amounts are shares of wealth."""

    growth: Floats  # net of fees; 0 in the period of ruin, and 1 after it
    traded: Floats  # purchases plus sales, without the money that was waiting to be invested
    fees: Floats
    weights: Floats  # as held over each period; empty unless asked for

    def since(self, close: int) -> "Book":
        return Book(*(record[close:] for record in self))

    def log_wealth(self) -> Floats:
        """At each close, from 0 at the first."""
        return log_wealth(self.growth)


class Ledger(NamedTuple):
    ratios: Floats
    status: Codes
    conditions: Codes
    schedule: Codes  # for each close that may trade
    lag: int
    terms: Terms
    position: Position
    invested: Flags  # one cell: false before the first purchase, and after ruin
    rescalings: Floats  # how often each holding has been scaled up to keep it from underflowing
    book: Book


def log_wealth(growth: Floats) -> Floats:
    logs = np.zeros(len(growth) + 1)
    with np.errstate(divide="ignore"):
        np.log(growth, out=logs[1:])
    return np.cumsum(logs, out=logs)


def new_ledger(market: Market, trading: Trading, schedule: Codes, *, with_weights: bool = False) -> Ledger:
    """It trades at the last close only if the schedule reaches that far."""
    closes, n_assets = len(schedule), len(market.assets)
    weights = np.zeros((closes if with_weights else 0, n_assets))
    return Ledger(
        market.table,
        market.status,
        market.conditions,
        schedule,
        trading.lag,
        terms_of(market, trading),
        empty_position(n_assets),
        np.zeros(1, dtype=np.bool_),
        np.zeros(n_assets),
        Book(np.ones(market.periods), np.zeros(closes), np.zeros(closes), weights),
    )


def hand_over(giver: Ledger, taker: Ledger) -> None:
    """Let another ledger go on from this one's position."""
    for given, taken in zip(giver.position, taker.position, strict=True):
        np.copyto(taken, given)  # type: ignore[arg-type]
    taker.invested[:], taker.rescalings[:] = giver.invested, giver.rescalings


@kernel
def settle(ledger: Ledger, targets: Floats, close: int) -> None:
    """Trade at this close, then drift to the next. `targets` has a row for each close, or one for all."""
    if close >= len(ledger.schedule):
        return
    position, book, due = ledger.position, ledger.book, int(ledger.schedule[close])
    if due == FIRST_PURCHASE:
        _start_from_cash(ledger)
        due = SCHEDULED
    if not ledger.invested[0]:
        return

    target = targets[min(max(close - ledger.lag, 0), len(targets) - 1)]
    done = trade(position, ledger.terms, ledger.status[close], ledger.conditions[close], target, due, 0.0)
    book.traded[close], book.fees[close] = done.amount, done.fee
    if done.made and due != NO_TRADE:
        fill(ledger.rescalings, 0.0)
    else:
        _keep_in_range(position.holdings, ledger.rescalings)
    if len(book.weights):
        for i in range(len(position.holdings)):
            book.weights[close, i] = position.holdings[i] / (1.0 - done.fee)

    if close < len(ledger.ratios):
        growth = book.growth[close] = drift(position.holdings, ledger.ratios[close], position.waiting[0])
        ledger.invested[0] = growth > 0.0
        if position.waiting[0] > 0.0:
            position.waiting[0] /= growth


@kernel
def _start_from_cash(ledger: Ledger) -> None:
    position = ledger.position
    for i in range(len(position.holdings)):
        position.holdings[i], position.postponed[i], ledger.rescalings[i] = 0.0, NO_TRADE, 0.0
    position.waiting[0], ledger.invested[0] = 1.0, True


@kernel
def _keep_in_range(holdings: Floats, rescalings: Floats) -> None:
    """An untraded position may sink past the smallest float and come back. Meanwhile it stays negligible."""
    straying = 0
    for i in range(len(holdings)):
        straying += ((holdings[i] > 0.0) & (holdings[i] < 1e-200)) | (rescalings[i] > 0.0)
    if straying:
        for i in range(len(holdings)):
            if 0.0 < holdings[i] < 1e-200:
                holdings[i], rescalings[i] = holdings[i] * 1e50, rescalings[i] + 1.0
            elif rescalings[i] > 0.0 and holdings[i] > 1e-100:
                holdings[i], rescalings[i] = holdings[i] * 1e-50, rescalings[i] - 1.0
