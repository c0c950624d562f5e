"""The trade at one close: whether to make it, and to what. The ledger and `orders` both use this.

Amounts are shares of the wealth before the trade.
"""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.engine.costs import after_costs
from portfolio.engine.schedule import FORCED, NO_TRADE, SCHEDULED
from portfolio.market.listings import DISRUPTED, GAP, QUOTED, SOME_UNLISTED, UNLISTED
from portfolio.market.market import Market
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import copy, plus, scale, total
from portfolio.settings import Trading

_NOTHING = 1e-300


class Terms(NamedTuple):
    cost: float
    band: float
    risky: int  # the assets before this position; cash, if any, comes after


class Position(NamedTuple):
    holdings: Floats
    waiting: Floats  # one cell: money that is not invested yet
    postponed: Codes  # for each asset with no quote, the trade that is due when it has one
    aim: Floats  # scratch: where the money that can move should go, before costs
    movable: Floats  # scratch: the holdings that can move


class Trade(NamedTuple):
    made: bool
    amount: float  # purchases plus sales, less the money that was invested or withdrawn
    fee: float


def terms_of(market: Market, trading: Trading) -> Terms:
    return Terms(trading.cost, trading.band, len(market.assets) - market.has_cash)


def empty_position(n_assets: int) -> Position:
    holdings, aim, movable = np.zeros((3, n_assets))
    return Position(holdings, np.zeros(1), np.zeros(n_assets, dtype=np.int8), aim, movable)


@kernel
def trade(
    position: Position, terms: Terms, status: Codes, condition: int, target: Floats, due: int, deposit: float
) -> Trade:
    """Trade towards the target, if that is due. Only a DISRUPTED close may have a deposit."""
    holdings, waiting = position.holdings, position.waiting[0]
    if condition == DISRUPTED:
        due = _postpone(position, status, due)
        budget = _plan(position, terms, status, target, due, deposit)
        if due != NO_TRADE and position.waiting[0] > 0.0:
            _postpone(position, status, SCHEDULED)
        aim, movable = position.aim, position.movable
    else:
        budget, aim, movable = 0.0, target, holdings
        if condition == SOME_UNLISTED and due != NO_TRADE:
            copy(position.aim, target)
            spread_unlisted(position.aim, status, terms.risky)
            aim = position.aim
        if _goes_ahead(due, waiting, aim, movable, terms.band):
            budget, position.waiting[0] = 1.0, 0.0
    if budget <= 0.0:
        return Trade(False, 0.0, 0.0)
    kept, amount = after_costs(aim, movable, terms.risky, budget, terms.cost)
    invested = waiting + deposit - position.waiting[0]
    if condition == DISRUPTED:
        for i in range(len(holdings)):
            holdings[i] = holdings[i] if status[i] == GAP else kept * aim[i]
        if total(aim) == 0.0:  # there was nothing to buy
            position.waiting[0] += kept * budget
            _postpone(position, status, SCHEDULED)
    else:
        for i in range(len(holdings)):
            holdings[i] = kept * aim[i]
    return Trade(True, max(amount - abs(invested), 0.0), (1.0 - kept) * budget)


@kernel
def spread_unlisted(weights: Floats, status: Codes, risky: int) -> None:
    """Hand the weight of assets that are not listed equally to those that are, or else to cash."""
    absent, listed = 0.0, 0
    for i in range(risky):
        absent = plus(absent, weights[i] if status[i] == UNLISTED else 0.0)
        listed += status[i] != UNLISTED
    share = absent / max(listed, 1)
    for i in range(risky):
        weights[i] = 0.0 if status[i] == UNLISTED else weights[i] + share
    if listed == 0 and risky < len(weights):
        weights[risky] += absent


@kernel
def _postpone(position: Position, status: Codes, due: int) -> int:
    """Put off what is due for each asset with no quote. Returns what is due with the trades that resume."""
    postponed, resumed = position.postponed, np.int8(NO_TRADE)
    for i in range(len(status)):
        resumed = max(resumed, np.int8(NO_TRADE) if status[i] == GAP else postponed[i])
    for i in range(len(status)):
        postponed[i] = max(postponed[i], np.int8(due)) if status[i] == GAP else np.int8(NO_TRADE)
    return max(due, int(resumed))


@kernel
def _goes_ahead(due: int, waiting: float, aim: Floats, held: Floats, band: float) -> bool:
    if due == NO_TRADE:
        return False
    if due == FORCED or waiting > 0.0 or band == 0.0:
        return True
    outside = 0
    for i in range(len(aim)):
        outside += abs(aim[i] - held[i]) > band + 1e-12
    return outside > 0


@kernel
def _plan(position: Position, terms: Terms, status: Codes, target: Floats, due: int, deposit: float) -> float:
    """Fill in `aim` and `movable`, and set aside the money that must wait. Returns the trade's budget."""
    holdings, aim, movable, waiting = position.holdings, position.aim, position.movable, position.waiting[0]
    delisted = 0.0
    for i in range(len(holdings)):
        delisted = plus(delisted, holdings[i] if status[i] == UNLISTED else 0.0)
    has_money = delisted > 0.0 or deposit != 0.0
    if due == NO_TRADE and not has_money:
        return 0.0

    copy(aim, target)
    spread_unlisted(aim, status, terms.risky)
    owed = 0.0  # what the assets with no quote lack of their targets
    for i in range(len(aim)):
        owed = plus(owed, max(aim[i] - holdings[i], 0.0) if status[i] == GAP else 0.0)
    for i in range(len(aim)):
        aim[i] = 0.0 if status[i] == GAP else aim[i]
        movable[i] = 0.0 if status[i] == GAP else holdings[i]

    set_aside = min(max(waiting + deposit, 0.0), owed)
    budget = total(movable) + (waiting + deposit - set_aside)
    if not (_rescale(aim, budget) and _goes_ahead(due, waiting, aim, movable, terms.band)):
        if not has_money:
            return 0.0
        set_aside = max(set_aside, waiting)
        budget = total(movable) + (waiting + deposit - set_aside)
        _aim_pro_rata(aim, movable, status)
        _rescale(aim, budget)
    position.waiting[0] = set_aside
    return budget


@kernel
def _aim_pro_rata(aim: Floats, movable: Floats, status: Codes) -> None:
    """Aim at the quoted holdings as they are. With none, the aim stays the target."""
    held = 0.0
    for i in range(len(aim)):
        held = plus(held, movable[i] if status[i] == QUOTED else 0.0)
    if held > _NOTHING:
        for i in range(len(aim)):
            aim[i] = movable[i] if status[i] == QUOTED else 0.0


@kernel
def _rescale(aim: Floats, budget: float) -> bool:
    """Make the aim sum to the budget. False if it wants nothing."""
    wanted = total(aim)
    scale(aim, budget / wanted if wanted > _NOTHING else 0.0)
    return wanted > _NOTHING
