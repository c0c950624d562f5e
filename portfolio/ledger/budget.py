"""The money behind one trade's orders, and what they leave of it. Amounts are shares of wealth."""

from typing import NamedTuple

from portfolio.ledger.costs import Costs, order_fee
from portfolio.ledger.state import Orders
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import plus


class Budget(NamedTuple):
    money: float  # what may be spent besides the proceeds of sales; negative if it must be raised
    earmarked: float  # more money, which only a fee that cannot be met otherwise may take
    is_withdrawal: bool


class Tally(NamedTuple):
    left: float  # with what is in the cash asset
    traded: float
    fees: float


@kernel
def tally(costs: Costs, orders: Orders, budget: Budget, balance: float) -> Tally:
    risky = len(costs.rates)
    spent = 0.0
    traded = 0.0
    fees = 0.0
    for i in range(risky):
        amount = orders.after[i] - orders.held[i]
        spent = plus(spent, amount)
        traded = plus(traded, abs(amount))
        fees = plus(fees, order_fee(costs, i, abs(amount), balance))
    cash = orders.held[risky] if risky < len(orders.held) else 0.0
    return Tally(budget.money + cash - spent - fees, traded, fees)
