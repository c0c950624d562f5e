"""Orders in whole shares: round them, give shares up until the money suffices, and spend what is left."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.ledger.account import Account
from portfolio.ledger.budget import Budget, tally
from portfolio.ledger.compliance import Compliance, room_under_caps
from portfolio.ledger.costs import Costs, order_fee
from portfolio.ledger.impact import largest_order
from portfolio.ledger.position import DUST
from portfolio.ledger.state import Close, Orders
from portfolio.market.listings import QUOTED, UNLISTED
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.vectors import copy, total

_MANY = 32  # of the cheapest shares: more than these are not given up one at a time
_SLIVER = 1e-6  # of a share: less than this is rounding


class Rounding(NamedTuple):
    """One trade that is being rounded. Amounts are shares of wealth, and prices are money."""

    orders: Orders
    costs: Costs
    budget: Budget
    status: Codes
    prices: Floats
    balance: float
    smallest: float  # order


@large_kernel
def round_orders(
    costs: Costs,
    account: Account,
    compliance: Compliance | None,
    orders: Orders,
    today: Close,
    budget: Budget,
) -> None:
    balance = account.balance[0]
    smallest = 0.0 if budget.is_withdrawal else account.min_trade / balance - DUST
    prices = account.statement.prices[today.number]
    trade = Rounding(orders, costs, budget, today.status, prices, balance, smallest)
    copy(orders.exact, orders.after)
    copy(orders.after, orders.held)
    if budget.is_withdrawal or _has_a_share_to_sell(trade) or _buy_more(trade, compliance):
        copy(orders.after, orders.exact)
        _round_within_budget(trade)
        while _buy_more(trade, compliance):
            pass


@kernel
def _has_a_share_to_sell(trade: Rounding) -> bool:
    """If not, and no share can be bought, the holdings are near enough: trading would only swap roundings."""
    orders = trade.orders
    for i in range(len(trade.costs.rates)):
        if trade.status[i] == UNLISTED and orders.held[i] > 0.0:
            return True
        if trade.status[i] == QUOTED:
            shares = np.floor((orders.held[i] - orders.planned[i]) / _lot(trade, i) + _SLIVER)
            if shares >= 1.0 and shares * _lot(trade, i) >= trade.smallest:
                return True
    return False


@kernel
def _round_within_budget(trade: Rounding) -> None:
    cheapest = math.inf
    dearest = 0.0
    for i in range(len(trade.costs.rates)):
        if trade.status[i] == QUOTED:
            cheapest = min(cheapest, _lot(trade, i))
            dearest = max(dearest, _lot(trade, i))

    short = _round_below(trade, math.inf)
    if short > _MANY * cheapest:
        level = 0.0
        reach = short + dearest
        while reach > cheapest:  # bisect for the lowest level that still leaves money short
            if _round_below(trade, level - reach) > DUST:
                level -= reach
            reach /= 2
        short = _round_below(trade, level)
    while short > DUST and _give_up_a_share(trade):
        short = -_money_left(trade)


@kernel
def _round_below(trade: Rounding, level: float) -> float:
    """Round the exact orders, less the shares whose `_excess` is above the level. Returns the money short."""
    orders = trade.orders
    for i in range(len(trade.costs.rates)):
        if trade.status[i] == QUOTED:
            lot = _lot(trade, i)
            owned = np.floor(orders.held[i] / lot + _SLIVER)
            most = np.floor(_largest(trade, i) / lot)
            nearest = np.rint((orders.exact[i] - orders.held[i]) / lot)
            _order(trade, i, min(max(nearest, -min(owned, most)), most))
            above = _excess(trade, i) - level
            if above > 0.0 and _spare(trade, i) >= 1.0:
                _order(trade, i, _ordered(trade, i) - min(np.ceil(above / lot), _spare(trade, i)))
    return -_money_left(trade)


@kernel
def _give_up_a_share(trade: Rounding) -> bool:
    """False if no order has one to give."""
    chosen = -1
    furthest = -math.inf
    for i in range(len(trade.costs.rates)):
        if trade.status[i] == QUOTED and _excess(trade, i) > furthest and _spare(trade, i) >= 1.0:
            chosen = i
            furthest = _excess(trade, i)
    if chosen >= 0:
        _order(trade, chosen, _ordered(trade, chosen) - 1.0)
    return chosen >= 0


@kernel
def _buy_more(trade: Rounding, compliance: Compliance | None) -> bool:
    """Buy what the asset that is most under its target lacks, of those that the money can buy a share of."""
    orders = trade.orders
    risky = len(trade.costs.rates)
    left, _, fees = tally(trade.costs, orders, trade.budget, trade.balance)
    kept = 1.0 - fees / max(total(orders.planned), DUST)  # the targets are of what the fees leave
    money = left - (kept * orders.planned[risky] if risky < len(orders.planned) else 0.0)

    chosen = -1
    largest = 0.0
    for i in range(risky):
        lack = kept * orders.planned[i] - orders.after[i]
        if trade.status[i] == QUOTED and lack > largest + DUST:
            fewest = _fewest_more(trade, i)
            is_lacking = lack / _lot(trade, i) > fewest - 1.0 + _SLIVER
            if is_lacking and _can_buy(trade, compliance, i, fewest, money):
                chosen = i
                largest = lack
    if chosen < 0:
        return False

    fewest = _fewest_more(trade, chosen)
    shares = fewest
    too_many = np.ceil(largest / _lot(trade, chosen) - _SLIVER) + 1.0
    while too_many - shares > 1.0:
        middle = np.floor((shares + too_many) / 2)
        if _can_buy(trade, compliance, chosen, middle, money):
            shares = middle
        else:
            too_many = middle
    ordered = _ordered(trade, chosen)
    leaves_too_small_a_sale = 0.0 < abs(ordered + shares) * _lot(trade, chosen) < trade.smallest
    _order(trade, chosen, ordered + (fewest if leaves_too_small_a_sale else shares))
    return True


@kernel
def _fewest_more(trade: Rounding, asset: int) -> float:
    """One share, unless that would make an order that is too small."""
    ordered = _ordered(trade, asset)
    lot = _lot(trade, asset)
    if abs(ordered + 1.0) * lot >= trade.smallest:
        return 1.0
    return -ordered if ordered < 0.0 else np.ceil(trade.smallest / lot) - ordered


@kernel
def _can_buy(trade: Rounding, compliance: Compliance | None, asset: int, shares: float, money: float) -> bool:
    order = trade.orders.after[asset] - trade.orders.held[asset]
    more = shares * _lot(trade, asset)
    fee_before = order_fee(trade.costs, asset, abs(order), trade.balance)
    fee_after = order_fee(trade.costs, asset, abs(order + more), trade.balance)
    if more + fee_after - fee_before > money + DUST or order + more > _largest(trade, asset):
        return False
    return more <= room_under_caps(compliance, trade.orders.after, trade.orders.frozen, asset) + DUST


@kernel
def _lot(trade: Rounding, asset: int) -> float:
    """One share of the asset."""
    return trade.prices[asset] / trade.balance


@kernel
def _largest(trade: Rounding, asset: int) -> float:
    return largest_order(trade.costs.impact, asset, trade.balance)


@kernel
def _ordered(trade: Rounding, asset: int) -> float:
    return np.rint((trade.orders.after[asset] - trade.orders.held[asset]) / _lot(trade, asset))


@kernel
def _excess(trade: Rounding, asset: int) -> float:
    """How far the order is above its exact size, from half a share below. The furthest gives a share up."""
    return trade.orders.after[asset] - _lot(trade, asset) / 2 - trade.orders.exact[asset]


@kernel
def _spare(trade: Rounding, asset: int) -> float:
    """The shares that may be given up: those of a purchase or, to meet a withdrawal, all."""
    held = trade.orders.held[asset]
    kept = max(held - _largest(trade, asset), 0.0) if trade.budget.is_withdrawal else held
    return np.floor((trade.orders.after[asset] - kept) / _lot(trade, asset) + _SLIVER)


@kernel
def _money_left(trade: Rounding) -> float:
    return tally(trade.costs, trade.orders, trade.budget, trade.balance).left


@kernel
def _order(trade: Rounding, asset: int, shares: float) -> None:
    held = trade.orders.held[asset]
    lot = _lot(trade, asset)
    amount = shares * lot
    if shares == 0.0 or abs(amount) < trade.smallest:
        trade.orders.after[asset] = held
    else:  # selling the last share leaves nothing, whatever rounding says
        trade.orders.after[asset] = held + amount if held + amount > _SLIVER * lot else 0.0
