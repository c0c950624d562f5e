"""Rounding orders to whole shares, and giving shares up until the money suffices."""

import math

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.ledger.account import DUST, Account
from portfolio.ledger.position import Terms
from portfolio.ledger.ticket import Ticket, tally
from portfolio.market.listings import QUOTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import copy

_MANY = 32  # of the cheapest shares: more than these are not given up one at a time


@kernel
def round_orders(account: Account, prices: Floats, terms: Terms, status: Codes, ticket: Ticket) -> None:
    copy(ticket.payer, ticket.aim)  # the fees are paid, so it now keeps the exact sizes
    balance, cheapest, dearest = account.balance[0], math.inf, 0.0
    for i in range(terms.risky):
        if status[i] == QUOTED:
            cheapest, dearest = min(cheapest, prices[i] / balance), max(dearest, prices[i] / balance)
    short = _give_up_above(account, prices, terms, status, ticket, math.inf)
    if short > _MANY * cheapest:
        level, reach = 0.0, short + dearest
        while reach > cheapest:  # bisect for the lowest level that still leaves money short
            if _give_up_above(account, prices, terms, status, ticket, level - reach) > DUST:
                level -= reach
            reach /= 2
        short = _give_up_above(account, prices, terms, status, ticket, level)
    while short > DUST:
        chosen, furthest = -1, -math.inf
        for i in range(terms.risky):
            lot = prices[i] / balance
            if status[i] == QUOTED and _priority(ticket, i, lot) > furthest and _spare(ticket, i, lot) >= 1.0:
                chosen, furthest = i, _priority(ticket, i, lot)
        if chosen < 0:
            return
        _give_up(account, ticket, chosen, prices[chosen] / balance, 1.0)
        short = -tally(account, terms, ticket)[0]


@kernel
def _give_up_above(
    account: Account, prices: Floats, terms: Terms, status: Codes, ticket: Ticket, level: float
) -> float:
    """Round the exact orders, less the shares with a priority above `level`. Returns the money short."""
    exact, held = ticket.payer, ticket.held
    for i in range(terms.risky):
        if status[i] == QUOTED:
            lot = prices[i] / account.balance[0]
            shares = max(np.rint((exact[i] - held[i]) / lot), -np.floor(held[i] / lot + 1e-6))
            _order(account, ticket, i, lot, shares)
            above = _priority(ticket, i, lot) - level
            if above > 0.0:
                _give_up(account, ticket, i, lot, min(np.ceil(above / lot), _spare(ticket, i, lot)))
    return -tally(account, terms, ticket)[0]


@kernel
def _priority(ticket: Ticket, asset: int, lot: float) -> float:
    """How far the order is above its exact size, from half a share below. The furthest gives a share up."""
    return ticket.aim[asset] - lot / 2 - ticket.payer[asset]


@kernel
def _spare(ticket: Ticket, asset: int, lot: float) -> float:
    """The shares that may be given up: those of a purchase or, to meet a withdrawal, all."""
    room = ticket.aim[asset] - (0.0 if ticket.for_withdrawal else ticket.held[asset])
    return np.floor(room / lot + 1e-6)


@kernel
def _give_up(account: Account, ticket: Ticket, asset: int, lot: float, shares: float) -> None:
    if shares >= 1.0:
        _order(account, ticket, asset, lot, np.rint((ticket.aim[asset] - ticket.held[asset]) / lot) - shares)


@kernel
def _order(account: Account, ticket: Ticket, asset: int, lot: float, shares: float) -> None:
    held, amount = ticket.held[asset], shares * lot
    smallest = 0.0 if ticket.for_withdrawal else account.min_trade / account.balance[0] - DUST
    if shares == 0.0 or abs(amount) < smallest:
        ticket.aim[asset] = held
    else:  # selling the last share leaves nothing, whatever rounding says
        ticket.aim[asset] = held + amount if held + amount > 1e-6 * lot else 0.0
