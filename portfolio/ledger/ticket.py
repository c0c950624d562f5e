"""The orders of one trade, while they are being sized."""

from typing import NamedTuple

from portfolio.arrays import Floats
from portfolio.ledger.account import DUST, Account
from portfolio.ledger.position import Terms
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import plus


class Ticket(NamedTuple):
    """One trade, as shares of wealth."""

    aim: Floats  # before fees at first, and in the end what is held
    payer: Floats  # what the fees are taken from, in proportion
    held: Floats
    money: float  # what may be spent besides the proceeds of sales
    earmarked: float  # more money, which only a fee that cannot be met otherwise may take
    for_withdrawal: bool


@kernel
def tally(account: Account, terms: Terms, ticket: Ticket) -> tuple[float, float, float, int]:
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
