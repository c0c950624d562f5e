"""The trade at one close: whether to make it, and what it leaves."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.ledger.account import Account, take_flow
from portfolio.ledger.budget import Budget
from portfolio.ledger.costs import rebalancing_fee
from portfolio.ledger.orders import choose_payers, size_orders
from portfolio.ledger.planning import NO_PLAN, REBALANCE, make_plan
from portfolio.ledger.position import DUST, Position, outside_band, spread_unlisted
from portfolio.ledger.schedule import FIRST_PURCHASE, FORCED, NO_TRADE, PLACE_MONEY, SCHEDULED
from portfolio.ledger.state import Close, Orders, State, Workspace
from portfolio.market.listings import DISRUPTED, GAP, SOME_UNLISTED
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.vectors import copy, plus, scale, total


class Trade(NamedTuple):
    made: bool
    traded: float  # purchases plus sales, less the money that was invested or withdrawn
    fee: float


@kernel
def trade(state: State, workspace: Workspace | None, today: Close) -> Trade:
    """Trade towards the target, if that is due."""
    aim = today.target
    if workspace is not None:
        if _needs_a_plan(state, today):
            return _trade_by_plan(state, workspace, today)
        if state.conditions[today.number] == SOME_UNLISTED and today.due != NO_TRADE:
            copy(workspace.plan.aim, today.target)
            spread_unlisted(workspace.plan.aim, today.status, state.terms.risky)
            aim = workspace.plan.aim
    return _trade_straight_to(state, today, aim)


@kernel
def _trade_straight_to(state: State, today: Close, aim: Floats) -> Trade:
    """The usual case: everything is quoted and invested, and nothing limits the trade."""
    holdings = state.position.holdings
    if today.due == NO_TRADE or not (today.due >= FORCED or outside_band(aim, holdings, state.terms.band)):
        return Trade(False, 0.0, 0.0)
    fee = rebalancing_fee(state.costs, aim, holdings)
    for i in range(len(holdings)):
        holdings[i] = (1.0 - fee.share) * aim[i]
    return Trade(True, max(fee.traded - today.deposit, 0.0), fee.share)


@kernel
def _needs_a_plan(state: State, today: Close) -> bool:
    if state.conditions[today.number] == DISRUPTED or state.terms.spreads_orders:
        return True
    if today.deposit != 0.0 and today.due != FIRST_PURCHASE:
        return True
    return today.due != NO_TRADE and (state.terms.is_limited or state.position.uninvested[0] > 0.0)


@large_kernel
def _trade_by_plan(state: State, workspace: Workspace, scheduled: Close) -> Trade:
    position = state.position
    orders = workspace.orders
    due = _postpone(position, scheduled)
    today = Close(scheduled.number, scheduled.status, scheduled.target, due, scheduled.deposit)

    kind = make_plan(state, state.compliance, workspace.plan, today)
    if kind == NO_PLAN:
        return Trade(False, 0.0, 0.0)
    _set_aside_gaps(position, workspace.plan.aim, orders, today)
    money = position.uninvested[0] + today.deposit
    earmarked = total(position.earmarks)

    budget = Budget(money - earmarked, earmarked, today.deposit < 0.0)
    choose_payers(state, state.account, orders, today, kind == REBALANCE)
    traded, fee = size_orders(state, state.account, orders, today, budget, kind == REBALANCE)

    left = _fill(position, orders, money - fee)
    if earmarked > position.uninvested[0]:
        scale(position.earmarks, position.uninvested[0] / earmarked)
    unraised = -left if left < -DUST and today.deposit < 0.0 and state.terms.spreads_orders else 0.0
    moved_money = max(money - position.uninvested[0], -today.deposit - unraised, 0.0)
    rescaled = _owe(state.account, position, today.number, unraised)
    return Trade(True, max(traded - moved_money, 0.0) * rescaled, fee * rescaled)


@kernel
def _owe(account: Account | None, position: Position, close: int, unraised: float) -> float:
    """Put off the part of a withdrawal that cut sales did not raise. Returns the old wealth over the new."""
    if account is not None and unraised > 0.0:
        amount = unraised * account.balance[0]
        account.owed[0] -= amount
        return 1.0 - take_flow(account, position, close, amount)
    return 1.0


@kernel
def _postpone(position: Position, today: Close) -> int:
    """Put off what is due for each asset with no quote. Returns what is due with the trades that resume."""
    postponed = position.postponed
    status = today.status
    resumed = np.int8(NO_TRADE)
    unplaced = 0
    for i in range(len(status)):
        resumed = max(resumed, np.int8(NO_TRADE) if status[i] == GAP else postponed[i])
        unplaced += postponed[i] == PLACE_MONEY
    again = np.int8(SCHEDULED if today.due == FIRST_PURCHASE else today.due)
    for i in range(len(status)):
        postponed[i] = max(postponed[i], again) if status[i] == GAP else np.int8(NO_TRADE)
    due = max(today.due, int(resumed))
    return PLACE_MONEY if due == NO_TRADE and unplaced else due


@kernel
def _set_aside_gaps(position: Position, aim: Floats, orders: Orders, today: Close) -> None:
    """What the plan means for an asset with no quote is earmarked. The rest can be ordered."""
    _split(aim, today.status, orders.planned, position.earmarks)
    _split(position.holdings, today.status, orders.held, orders.frozen)


@kernel
def _split(amounts: Floats, status: Codes, movable: Floats, in_gaps: Floats) -> None:
    for i in range(len(amounts)):
        amount = amounts[i]
        is_gap = status[i] == GAP
        movable[i] = 0.0 if is_gap else amount
        in_gaps[i] = amount if is_gap else 0.0


@kernel
def _fill(position: Position, orders: Orders, money: float) -> float:
    """Carry the orders out, with this money beside the proceeds. Returns what is left, or lacking."""
    bought = 0.0
    for i in range(len(orders.after)):
        bought = plus(bought, orders.after[i] - orders.held[i])
    for i in range(len(orders.after)):
        position.holdings[i] = orders.frozen[i] + orders.after[i]
    left = money - bought
    position.uninvested[0] = left if left > DUST else 0.0
    return left
