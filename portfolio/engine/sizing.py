"""From a plan to an account's orders: commissions, the smallest trade and whole shares."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.engine.account import DUST, Account, record_orders
from portfolio.engine.costs import fee_share
from portfolio.engine.position import Terms
from portfolio.market.listings import QUOTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, plus, total

_NEXT_TO_NOTHING = 1e-9  # of wealth: no order this small is worth a commission


class Ticket(NamedTuple):
    """One trade, as shares of wealth."""

    aim: Floats  # before fees at first, and in the end what is held
    payer: Floats  # what the fees are taken from, in proportion
    held: Floats
    money: float  # what may be spent besides the proceeds of sales
    earmarked: float  # more money, which only a fee that cannot be met otherwise may take
    for_withdrawal: bool


@kernel
def size_orders(
    account: Account, close: int, terms: Terms, status: Codes, ticket: Ticket
) -> tuple[float, float]:
    """Turn the aim into what is held after the orders, and record them. Returns their amount and fees."""
    aim, held, balance = ticket.aim, ticket.held, account.balance[0]
    _pay_fees(account, terms, status, ticket)
    if account.whole_shares:
        _round_orders(account, account.prices[close], terms, status, ticket)
    left, amount, cost, orders = _tally(account, terms, ticket)
    unpaid = -(left + ticket.earmarked) if orders and left + ticket.earmarked < -DUST else 0.0
    account.statement.commissions[close] = account.commission - unpaid * balance / max(orders, 1)
    if terms.risky < len(aim):  # the cash asset takes what is left over
        aim[terms.risky] = left if left > DUST else 0.0
    record_orders(account, close, terms, aim, held)
    return amount, cost + orders * account.commission / balance - unpaid


@kernel
def _pay_fees(account: Account, terms: Terms, status: Codes, ticket: Ticket) -> None:
    """Drop the orders that are too small, before the fees and after them, and take the fees off the rest."""
    aim, payer, held, balance = ticket.aim, ticket.payer, ticket.held, account.balance[0]
    smallest = max(account.min_trade / balance - DUST, _NEXT_TO_NOTHING if account.commission else 0.0)
    share, freed, solved = 0.0, 0.0, False
    while True:
        small, orders = 0, 0
        for i in range(terms.risky):
            is_order = (abs(aim[i] - held[i]) > DUST) | (payer[i] > DUST)
            orders += is_order
            small += is_order & (status[i] == QUOTED) & (abs(aim[i] - share * payer[i] - held[i]) < smallest)
        if small and not ticket.for_withdrawal:
            for i in range(terms.risky):
                if status[i] == QUOTED and abs(aim[i] - share * payer[i] - held[i]) < smallest:
                    freed += aim[i] - held[i]
                    aim[i], payer[i] = held[i], 0.0
            orders -= small
        elif solved:
            break
        fixed = orders * account.commission / balance - freed
        share, _, _ = fee_share(aim, payer, held, terms, terms.rates, total(payer), fixed)
        solved = True
    add_scaled(aim, -share, payer)


@kernel
def _tally(account: Account, terms: Terms, ticket: Ticket) -> tuple[float, float, float, int]:
    """The money that the orders leave, with the cash asset's; their amount; its cost; and their number."""
    aim, held = ticket.aim, ticket.held
    spent, amount, cost, orders = 0.0, 0.0, 0.0, 0
    for i in range(terms.risky):
        spent = plus(spent, aim[i] - held[i])
        amount = plus(amount, abs(aim[i] - held[i]))
        cost = plus(cost, terms.rates[i] * abs(aim[i] - held[i]))
        orders += abs(aim[i] - held[i]) > DUST
    money = ticket.money + (held[terms.risky] if terms.risky < len(held) else 0.0)
    return money - spent - cost - orders * account.commission / account.balance[0], amount, cost, orders


@kernel
def _round_orders(account: Account, prices: Floats, terms: Terms, status: Codes, ticket: Ticket) -> None:
    aim, exact, held, balance = ticket.aim, ticket.payer, ticket.held, account.balance[0]
    smallest = 0.0 if ticket.for_withdrawal else account.min_trade / balance - DUST
    for i in range(terms.risky):
        exact[i] = aim[i]
        if status[i] == QUOTED:
            lot = prices[i] / balance
            order = max(np.rint((aim[i] - held[i]) / lot), -np.floor(held[i] / lot + 1e-6)) * lot
            aim[i] = _after(held[i], order if abs(order) >= smallest else 0.0, lot)
    while True:
        short = -_tally(account, terms, ticket)[0]
        if short <= DUST:
            return
        chosen, furthest, candidates = -1, -math.inf, 0
        for i in range(terms.risky):
            lot = prices[i] / balance
            room = aim[i] if ticket.for_withdrawal else aim[i] - held[i]
            if status[i] == QUOTED and room > lot * (1.0 - 1e-6):
                candidates += 1
                if aim[i] - lot / 2 - exact[i] > furthest:
                    chosen, furthest = i, aim[i] - lot / 2 - exact[i]
        if chosen < 0:
            return
        # Cheap shares go many at a time.
        lot = prices[chosen] / balance
        room = aim[chosen] if ticket.for_withdrawal else aim[chosen] - held[chosen]
        stride = min(max(np.floor(short / lot / (1e3 * candidates)), 1.0), np.floor(room / lot + 1e-6))
        order = (np.rint((aim[chosen] - held[chosen]) / lot) - stride) * lot
        aim[chosen] = _after(held[chosen], order if abs(order) >= smallest else 0.0, lot)


@kernel
def _after(held: float, order: float, lot: float) -> float:
    """Selling the last share leaves nothing, whatever rounding says."""
    return held + order if order == 0.0 or held + order > 1e-6 * lot else 0.0
