"""One close: money comes or goes, the trade is made and recorded, and prices move."""

from portfolio.arrays import Floats
from portfolio.ledger.account import Account, close_out, hold_money, liquidation, record_value, take_flow
from portfolio.ledger.impact import turn_to
from portfolio.ledger.position import DUST, keep_in_range, move_with_prices, start_afresh
from portfolio.ledger.schedule import FIRST_PURCHASE, NO_TRADE, target_row
from portfolio.ledger.state import Close, State
from portfolio.ledger.trading import Trade, trade
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import fill


@kernel
def settle(state: State, targets: Floats, close: int) -> None:
    """`targets` has a row for each close, or one for all."""
    if close >= len(state.book.fees):
        return
    turn_to(state.costs.impact, close)
    due = int(state.schedule[close])
    deposit = 0.0
    if due == FIRST_PURCHASE:
        start_afresh(state.position)
        deposit = 1.0
    deposit += _move_money(state, state.account, close)
    if state.position.is_invested[0]:
        target = targets[target_row(close, state.terms.lag, len(targets))]
        today = Close(close, state.status[close], target, due, deposit)
        done = trade(state, state.workspace, today)
        _record(state, today, done)
        _move_prices(state, state.account, close, done.fee)


@kernel
def _move_money(state: State, account: Account | None, close: int) -> float:
    """Pay in or out what is due. Returns the share of wealth that this close's trade must invest or raise."""
    if account is None:
        return 0.0
    position = state.position
    buys = state.schedule[close] == FIRST_PURCHASE
    if buys or not position.is_invested[0]:
        hold_money(account, close, close == state.first)
        position.is_invested[0] = buys and account.balance[0] > 0.0
        return 0.0

    flow = account.deposits[close] + account.owed[0]
    account.owed[0] = 0.0
    if flow == 0.0:
        return 0.0
    if flow < 0.0:
        frozen, fees, too_large = liquidation(account, position, state.costs, state.status[close])
        if too_large > DUST:
            within_reach = min(-flow, account.balance[0] * (1.0 - frozen - too_large))
            account.owed[0] = flow + within_reach
            flow = -within_reach
        elif -flow >= account.balance[0] * (1.0 - frozen - fees - DUST):
            if frozen > 0.0:
                account.owed[0] = flow
            else:
                _run_dry(state, account, close, fees)
            return 0.0
    return take_flow(account, position, close, flow)


@kernel
def _run_dry(state: State, account: Account, close: int, fees: float) -> None:
    close_out(account, state.position, state.costs, close, fees)
    state.book.fees[close] = min(fees, 1.0)
    if close < len(state.ratios):
        state.book.growth[close] = 1.0 - state.book.fees[close]


@kernel
def _record(state: State, today: Close, done: Trade) -> None:
    book = state.book
    position = state.position
    book.traded[today.number] = done.traded
    book.fees[today.number] = min(done.fee, 1.0)
    if not done.made or today.due <= NO_TRADE:
        keep_in_range(position)
    elif position.is_rescaled[0]:
        fill(position.rescalings, 0.0)
        position.is_rescaled[0] = False
    if len(book.weights):
        for i in range(len(position.holdings)):
            book.weights[today.number, i] = position.holdings[i] / max(1.0 - done.fee, DUST)


@kernel
def _move_prices(state: State, account: Account | None, close: int, fee: float) -> None:
    growth = 1.0
    if close < len(state.ratios):
        growth = move_with_prices(state.position, state.ratios[close])
        state.book.growth[close] = growth
    if account is not None:
        record_value(account, close, 1.0 - fee if fee < 1.0 - DUST else 0.0, growth)
