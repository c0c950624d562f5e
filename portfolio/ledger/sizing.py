"""From a plan to an account's orders: commissions, the smallest trade and whole shares."""

from portfolio.arrays import Codes
from portfolio.ledger.account import DUST, Account, record_orders
from portfolio.ledger.costs import fee_share
from portfolio.ledger.position import Terms
from portfolio.ledger.ticket import Ticket, tally
from portfolio.ledger.whole_shares import round_orders
from portfolio.market.listings import QUOTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, total

_NEXT_TO_NOTHING = 1e-9  # of wealth: no order this small is worth a commission


@kernel
def size_orders(
    account: Account, close: int, terms: Terms, status: Codes, ticket: Ticket
) -> tuple[float, float]:
    """Turn the aim into what is held after the orders, and record them. Returns their amount and fees."""
    aim, held, balance = ticket.aim, ticket.held, account.balance[0]
    _pay_fees(account, terms, status, ticket)
    if account.whole_shares:
        round_orders(account, account.prices[close], terms, status, ticket)
    left, amount, cost, orders = tally(account, terms, ticket)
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
