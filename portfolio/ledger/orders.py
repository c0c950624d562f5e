"""From a plan to orders: who pays the fees, and which orders are too small to make."""

from portfolio.arrays import Codes
from portfolio.ledger.account import Account, record_order
from portfolio.ledger.budget import Budget, tally
from portfolio.ledger.costs import Costs, order_fee, solve_fee
from portfolio.ledger.position import DUST
from portfolio.ledger.state import Close, Orders, State
from portfolio.ledger.whole_shares import round_orders
from portfolio.market.listings import QUOTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, copy, total

_NEXT_TO_NOTHING = 1e-9  # of wealth: no order this small is worth a commission


@kernel
def choose_payers(
    state: State, account: Account | None, orders: Orders, budget: Budget, rebalances: bool
) -> None:
    """Everything pays for a rebalance. Otherwise the purchases pay, or for a withdrawal the sales."""
    if rebalances:
        copy(orders.payers, orders.planned)
        return
    for i in range(len(orders.payers)):
        orders.payers[i] = max(orders.planned[i] - orders.held[i], 0.0)
    if account is not None and budget.is_withdrawal:
        _charge_the_sales(state.costs, orders, account.balance[0])


@kernel
def _charge_the_sales(costs: Costs, orders: Orders, balance: float) -> None:
    """Unless those holdings cannot well bear the fees."""
    planned = orders.planned
    fees = 0.0
    for i in range(len(costs.rates)):
        fees += order_fee(costs, i, abs(orders.held[i] - planned[i]), balance)
    for i in range(len(planned)):
        orders.payers[i] = max(min(orders.held[i] - planned[i], planned[i]), 0.0)
    if total(orders.payers) < 2.0 * fees:
        copy(orders.payers, planned)


@kernel
def size_orders(
    state: State, account: Account | None, orders: Orders, today: Close, budget: Budget
) -> tuple[float, float]:
    """Fill in `orders.after`. Returns the purchases plus sales, and their fees."""
    costs = state.costs
    copy(orders.after, orders.planned)
    if account is None:
        fee = solve_fee(costs, orders.after, orders.held, orders.payers, total(orders.payers), 0.0)
        add_scaled(orders.after, -fee.share, orders.payers)
        return fee.traded, fee.paid

    _pay_fees(costs, account, orders, today.status, budget)
    if account.whole_shares:
        round_orders(costs, account, state.compliance, orders, today, budget)
    left, traded, fees = tally(costs, orders, budget, account.balance[0])
    if state.terms.risky < len(orders.after):  # the cash asset takes what is left over
        orders.after[state.terms.risky] = left if left > DUST else 0.0

    unpaid = -(left + budget.earmarked)
    paid = 1.0 - unpaid / fees if unpaid > DUST and fees > 0.0 else 1.0
    for i in range(len(orders.after)):
        record_order(account, costs, today.number, i, orders.after[i] - orders.held[i], paid)
    return traded, paid * fees


@kernel
def _pay_fees(costs: Costs, account: Account, orders: Orders, status: Codes, budget: Budget) -> None:
    """Drop the orders that are too small, before the fees and after them, and take the fees off the rest."""
    after = orders.after
    held = orders.held
    payers = orders.payers
    balance = account.balance[0]
    smallest = max(account.min_trade / balance - DUST, _NEXT_TO_NOTHING if costs.commission else 0.0)
    share = 0.0  # of the payers, that the fees take
    freed = 0.0  # the money of dropped purchases, less that of dropped sales
    is_solved = False
    while True:
        count = 0
        small = 0
        for i in range(len(costs.rates)):
            is_order = (abs(after[i] - held[i]) > DUST) | (payers[i] > DUST)
            is_small = abs(after[i] - share * payers[i] - held[i]) < smallest
            count += is_order
            small += is_order & is_small & (status[i] == QUOTED)
        if small and not budget.is_withdrawal:
            for i in range(len(costs.rates)):
                if status[i] == QUOTED and abs(after[i] - share * payers[i] - held[i]) < smallest:
                    freed += after[i] - held[i]
                    after[i] = held[i]
                    payers[i] = 0.0
            count -= small
        elif is_solved:
            break
        fixed = count * costs.commission / balance - freed
        share = solve_fee(costs, after, held, payers, total(payers), fixed).share
        is_solved = True
    add_scaled(after, -share, payers)
