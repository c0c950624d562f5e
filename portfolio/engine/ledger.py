"""The ledger: at each close it trades, records the trade, and lets prices move."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Flags, Floats
from portfolio.engine.compliance import Compliance, new_compliance
from portfolio.engine.execution import trade
from portfolio.engine.planning import Plan, new_plan
from portfolio.engine.position import Position, Terms, empty_position, terms_of
from portfolio.engine.schedule import FIRST_PURCHASE, NO_TRADE
from portfolio.feasible.mandate import Mandate
from portfolio.market.listings import COMPLETE
from portfolio.market.market import Market
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import drift
from portfolio.numerics.vectors import fill, scale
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
    plan: Plan | None
    compliance: Compliance | None
    position: Position
    invested: Flags  # one cell: false before the first purchase, and after ruin
    rescalings: Floats  # how often each holding has been scaled up to keep it from underflowing
    book: Book


def log_wealth(growth: Floats) -> Floats:
    logs = np.zeros(len(growth) + 1)
    with np.errstate(divide="ignore"):
        np.log(growth, out=logs[1:])
    return np.cumsum(logs, out=logs)


def new_ledger(
    market: Market, trading: Trading, schedule: Codes, mandate: Mandate | None, *, with_weights: bool = False
) -> Ledger:
    """It trades at the last close only if the schedule reaches that far."""
    closes, n_assets = len(schedule), len(market.assets)
    weights = np.zeros((closes if with_weights else 0, n_assets))
    is_simple = mandate is None and trading.max_turnover is None and (market.conditions == COMPLETE).all()
    return Ledger(
        market.table,
        market.status,
        market.conditions,
        schedule,
        trading.lag,
        terms_of(market, trading),
        None if is_simple else new_plan(n_assets),
        new_compliance(mandate),
        empty_position(n_assets),
        np.zeros(1, dtype=np.bool_),
        np.zeros(n_assets),
        Book(np.ones(market.periods), np.zeros(closes), np.zeros(closes), weights),
    )


def under(ledger: Ledger, mandate: Mandate | None) -> Ledger:
    """The same position and book, under another mandate."""
    if mandate is None:
        return ledger._replace(compliance=None)
    return ledger._replace(plan=new_plan(len(ledger.rescalings)), compliance=new_compliance(mandate))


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
    deposit = 0.0
    if due == FIRST_PURCHASE:
        _clear(ledger)
        deposit = 1.0
    if not ledger.invested[0]:
        return

    target = targets[min(max(close - ledger.lag, 0), len(targets) - 1)]
    status, condition = ledger.status[close], ledger.conditions[close]
    done = trade(
        position, ledger.terms, ledger.plan, ledger.compliance, status, condition, target, due, deposit
    )
    book.traded[close], book.fees[close] = done.amount, done.fee
    if done.made and due != NO_TRADE:
        fill(ledger.rescalings, 0.0)
    else:
        _keep_in_range(position.holdings, ledger.rescalings)
    if len(book.weights):
        for i in range(len(position.holdings)):
            book.weights[close, i] = position.holdings[i] / (1.0 - done.fee)

    if close < len(ledger.ratios):
        growth = book.growth[close] = drift(position.holdings, ledger.ratios[close], position.uninvested[0])
        ledger.invested[0] = growth > 0.0
        if position.uninvested[0] > 0.0:
            position.uninvested[0] /= growth
            scale(position.earmarks, 1.0 / growth)


@kernel
def _clear(ledger: Ledger) -> None:
    position = ledger.position
    for i in range(len(position.holdings)):
        position.holdings[i] = position.earmarks[i] = ledger.rescalings[i] = 0.0
        position.postponed[i] = NO_TRADE
    position.uninvested[0], ledger.invested[0] = 0.0, True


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
