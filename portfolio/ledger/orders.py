"""From a plan to orders: who pays the fees, and which orders are too small to make."""

from portfolio.arrays import Codes
from portfolio.ledger.account import Account, record_orders
from portfolio.ledger.budget import Budget, tally
from portfolio.ledger.costs import Costs, order_fee, solve_fee
from portfolio.ledger.impact import Impact
from portfolio.ledger.participation import cut_orders, passes_a_limit, postpone_the_rest
from portfolio.ledger.position import DUST
from portfolio.ledger.schedule import FORCED, PLACE_MONEY
from portfolio.ledger.state import Close, Orders, State
from portfolio.ledger.whole_shares import round_orders
from portfolio.market.listings import QUOTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, copy, total

_NEXT_TO_NOTHING = 1e-9  # of wealth: no order this small is worth a commission


@kernel
def choose_payers(
    state: State, account: Account | None, orders: Orders, today: Close, rebalances: bool
) -> None:
    """Everything pays for a rebalance. Otherwise the purchases pay, or for a withdrawal the sales."""
    if rebalances:
        copy(orders.payers, orders.planned)
        return
    for i in range(len(orders.payers)):
        orders.payers[i] = max(orders.planned[i] - orders.held[i], 0.0)
    if account is not None and today.deposit < 0.0:
        _charge_the_sales(state.costs, orders, today.status, account.balance[0])


@kernel
def _charge_the_sales(costs: Costs, orders: Orders, status: Codes, balance: float) -> None:
    """Unless those holdings cannot well bear the fees."""
    planned = orders.planned
    sales = 0
    for i in range(len(planned)):
        sales += (status[i] == QUOTED) & (planned[i] < orders.held[i])
    if not sales:  # forced sales and money that was left over meet it
        return
    fees = 0.0
    for i in range(len(costs.rates)):
        fees += order_fee(costs, i, abs(orders.held[i] - planned[i]), balance)
    for i in range(len(planned)):
        orders.payers[i] = max(min(orders.held[i] - planned[i], planned[i]), 0.0)
    if total(orders.payers) < 2.0 * fees:
        copy(orders.payers, planned)


@kernel
def size_orders(
    state: State, account: Account | None, orders: Orders, today: Close, budget: Budget, rebalances: bool
) -> tuple[float, float]:
    """Fill in `orders.after`. Returns the purchases plus sales, and their fees."""
    costs = state.costs
    copy(orders.after, orders.planned)
    if account is None:
        fee = solve_fee(costs, None, orders.after, orders.held, orders.payers, total(orders.payers), 0.0, 1.0)
        add_scaled(orders.after, -fee.share, orders.payers)
        return fee.traded, fee.paid

    balance = account.balance[0]
    is_cut = _pay_fees_within_limits(costs, costs.impact, account, orders, today.status, budget)
    if is_cut:
        again = FORCED if rebalances else PLACE_MONEY
        postpone_the_rest(costs.impact, orders, today.status, balance, state.position.postponed, again)
    _round(state, account, account.whole_shares, orders, today, budget)

    left, traded, fees = tally(costs, orders, budget, balance)
    cash = state.terms.risky
    if cash < len(orders.after):  # it takes what is left over, but for the money that cut purchases wait with
        most = max(orders.planned[cash], orders.held[cash]) if is_cut else left
        orders.after[cash] = min(left, most) if left > DUST else 0.0

    unpaid = 0.0 if state.terms.spreads_orders and budget.is_withdrawal else -(left + budget.earmarked)
    paid = 1.0 - unpaid / fees if unpaid > DUST and fees > 0.0 else 1.0
    record_orders(account, costs, today.number, orders.held, orders.after, paid)
    return traded, paid * fees


@kernel
def _round(
    state: State, account: Account, whole_shares: bool | None, orders: Orders, today: Close, budget: Budget
) -> None:
    if whole_shares is not None:
        round_orders(state.costs, account, state.compliance, orders, today, budget)


@kernel
def _pay_fees_within_limits(
    costs: Costs, impact: Impact | None, account: Account, orders: Orders, status: Codes, budget: Budget
) -> bool:
    """Whether the orders had to be cut, since one would be too large before its fees or after them."""
    if impact is None:
        _pay_fees(costs, account, orders, status, budget, 0.0)
        return False
    balance = account.balance[0]
    if not passes_a_limit(impact, orders.planned, orders.held, status, balance):
        _pay_fees(costs, account, orders, status, budget, 0.0)
        if not passes_a_limit(impact, orders.after, orders.held, status, balance):
            return False
    _pay_fees(costs, account, orders, status, budget, cut_orders(impact, orders, status, balance))
    return True


@kernel
def _pay_fees(
    costs: Costs, account: Account, orders: Orders, status: Codes, budget: Budget, freed: float
) -> None:
    """Drop the orders that are too small, before the fees and after them, and take the fees off the rest.

    `freed` is the money of purchases that were cut or dropped, less that of such sales.
    """
    after = orders.after
    held = orders.held
    payers = orders.payers
    balance = account.balance[0]
    smallest = max(account.min_trade / balance - DUST, _NEXT_TO_NOTHING if costs.commission else 0.0)
    share = 0.0  # of the payers, that the fees take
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
        share = solve_fee(costs, costs.impact, after, held, payers, total(payers), fixed, balance).share
        is_solved = True
    add_scaled(after, -share, payers)
