"""The ledger: at each close it trades, records the trade, and lets prices move."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Flags, Floats
from portfolio.feasible.mandate import Mandate
from portfolio.ledger.account import (
    DUST,
    Account,
    Statement,
    close_out,
    hold_money,
    new_account,
    note_value,
    take_flow,
)
from portfolio.ledger.compliance import Compliance, new_compliance
from portfolio.ledger.execution import trade
from portfolio.ledger.planning import Plan, new_plan
from portfolio.ledger.position import Position, Terms, empty_position, terms_of
from portfolio.ledger.schedule import FIRST_PURCHASE, NO_TRADE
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
    statement: Statement | None = None

    def since(self, close: int) -> Book:
        statement = self.statement and Statement(*(record[close:] for record in self.statement))
        return Book(
            self.growth[close:], self.traded[close:], self.fees[close:], self.weights[close:], statement
        )

    def until(self, close: int) -> Book:
        """The periods up to this close. The last of them bears the fees of a sale of everything there."""
        if close == len(self.growth):
            return self
        growth = self.growth[:close].copy()
        fees = self.fees[:close].copy()
        growth[-1] *= 1 - self.fees[close]
        fees[-1] = 1 - (1 - fees[-1]) * (1 - self.fees[close])
        statement = self.statement and Statement(*(record[: close + 1] for record in self.statement))
        return Book(growth, self.traded[:close], fees, self.weights[:close], statement)

    @property
    def ran_dry(self) -> int | None:
        """The close at which an account ended at 0, if it did."""
        if self.statement is None or self.statement.value[-1] > 0:
            return None
        return int((self.statement.value == 0).argmax())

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
    account: Account | None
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
    market: Market,
    trading: Trading,
    schedule: Codes,
    mandate: Mandate | None,
    first: int,
    *,
    pro_rata: bool = False,
    with_weights: bool = False,
) -> Ledger:
    """It trades at the last close only if the schedule reaches that far. Deposits begin at close `first`."""
    closes, n_assets, account = len(schedule), len(market.assets), new_account(market, trading, first)
    weights = np.zeros((closes if with_weights else 0, n_assets))
    is_limited = mandate is not None or account is not None or trading.max_turnover is not None
    return Ledger(
        market.table,
        market.status,
        market.conditions,
        schedule,
        trading.lag,
        terms_of(market, trading, pro_rata=pro_rata),
        new_plan(n_assets) if is_limited or (market.conditions != COMPLETE).any() else None,
        new_compliance(mandate),
        account,
        empty_position(n_assets),
        np.zeros(1, dtype=np.bool_),
        np.zeros(n_assets),
        Book(
            np.ones(market.periods),
            np.zeros(closes),
            np.zeros(closes),
            weights,
            account and account.statement,
        ),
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
    if giver.account is not None and taker.account is not None:
        taker.account.balance[:], taker.account.owed[:] = giver.account.balance, giver.account.owed


@kernel
def settle(ledger: Ledger, targets: Floats, close: int) -> None:
    """Trade at this close, then drift to the next. `targets` has a row for each close, or one for all."""
    if close < len(ledger.schedule):
        _settle(ledger, ledger.account, targets[min(max(close - ledger.lag, 0), len(targets) - 1)], close)


@kernel
def _settle(ledger: Ledger, account: Account | None, target: Floats, close: int) -> None:
    position, terms, book, status = ledger.position, ledger.terms, ledger.book, ledger.status[close]
    due, deposit = int(ledger.schedule[close]), 0.0
    if account is not None:
        if due == FIRST_PURCHASE or not ledger.invested[0]:
            hold_money(account, close, due == FIRST_PURCHASE)
            if account.balance[0] == 0.0:
                ledger.invested[0] = False
                return
        else:
            deposit = take_flow(account, position, terms, status, close)
        if deposit == -np.inf:
            book.fees[close], ledger.invested[0] = close_out(account, position, terms, status, close), False
            if close < len(ledger.ratios):
                book.growth[close] = 1.0 - book.fees[close]
            note_value(account, close, 0.0, 0.0)
            return
    if due == FIRST_PURCHASE:
        _clear(ledger)
        deposit = 1.0
    if not ledger.invested[0]:
        return

    condition = ledger.conditions[close]
    done = trade(
        position,
        terms,
        ledger.plan,
        ledger.compliance,
        account,
        close,
        status,
        condition,
        target,
        due,
        deposit,
    )
    book.traded[close], book.fees[close] = done.amount, min(done.fee, 1.0)
    if done.made and due != NO_TRADE:
        fill(ledger.rescalings, 0.0)
    else:
        _keep_in_range(position.holdings, ledger.rescalings)
    if len(book.weights):
        for i in range(len(position.holdings)):
            book.weights[close, i] = position.holdings[i] / max(1.0 - done.fee, DUST)

    growth = 1.0
    if close < len(ledger.ratios):
        growth = book.growth[close] = drift(position.holdings, ledger.ratios[close], position.uninvested[0])
        ledger.invested[0] = growth > 0.0
        if position.uninvested[0] > 0.0:
            position.uninvested[0] /= growth
            scale(position.earmarks, 1.0 / growth)
    if account is not None:
        note_value(account, close, 1.0 - done.fee if done.fee < 1.0 - DUST else 0.0, growth)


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
