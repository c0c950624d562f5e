"""The trade at one close: whether to make it, and what it leaves. The ledger and `orders` share this."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.ledger.account import DUST, Account
from portfolio.ledger.compliance import Compliance
from portfolio.ledger.costs import fee_share
from portfolio.ledger.planning import NO_PLAN, REBALANCE, Plan, make_plan
from portfolio.ledger.position import Position, Terms, outside_band, spread_unlisted
from portfolio.ledger.schedule import FIRST_PURCHASE, FORCED, NO_TRADE, SCHEDULED
from portfolio.ledger.sizing import size_orders
from portfolio.ledger.ticket import Ticket
from portfolio.market.listings import DISRUPTED, GAP, SOME_UNLISTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, copy, distance, plus, scale, total


class Trade(NamedTuple):
    made: bool
    amount: float  # purchases plus sales, less the money that was invested or withdrawn
    fee: float


@kernel
def trade(
    position: Position,
    terms: Terms,
    plan: Plan | None,
    compliance: Compliance | None,
    account: Account | None,
    close: int,
    status: Codes,
    condition: int,
    target: Floats,
    due: int,
    deposit: float,
) -> Trade:
    """Trade towards the target, if that is due. A market that is always COMPLETE needs no `plan`."""
    aim = target
    if plan is not None:
        is_limited = compliance is not None or account is not None or terms.max_turnover < 1.0
        has_money = position.uninvested[0] > 0.0
        has_deposit = deposit != 0.0 and due != FIRST_PURCHASE
        if condition == DISRUPTED or has_deposit or (due != NO_TRADE and (is_limited or has_money)):
            due = _postpone(position, status, due)
            kind = make_plan(plan, position, terms, compliance, status, target, due, deposit)
            return _carry_out(plan, kind, position, terms, account, close, status, deposit)
        if condition == SOME_UNLISTED and due != NO_TRADE:
            copy(plan.aim, target)
            spread_unlisted(plan.aim, status, terms.risky)
            aim = plan.aim
    holdings = position.holdings
    if due == NO_TRADE or not (due >= FORCED or outside_band(aim, holdings, terms.band)):
        return Trade(False, 0.0, 0.0)
    if terms.cost == 0.0 and terms.rates is None:
        fee, amount = 0.0, distance(aim[: terms.risky], holdings)
    else:
        fee, amount, _ = fee_share(aim, aim, holdings, terms, terms.rates, 1.0, 0.0)
    for i in range(len(holdings)):
        holdings[i] = (1.0 - fee) * aim[i]
    return Trade(True, max(amount - deposit, 0.0), fee)


@kernel
def _postpone(position: Position, status: Codes, due: int) -> int:
    """Put off what is due for each asset with no quote. Returns what is due with the trades that resume."""
    postponed, resumed = position.postponed, np.int8(NO_TRADE)
    again = np.int8(SCHEDULED if due == FIRST_PURCHASE else due)
    for i in range(len(status)):
        resumed = max(resumed, np.int8(NO_TRADE) if status[i] == GAP else postponed[i])
    for i in range(len(status)):
        postponed[i] = max(postponed[i], again) if status[i] == GAP else np.int8(NO_TRADE)
    return max(due, int(resumed))


@kernel
def _carry_out(
    plan: Plan,
    kind: int,
    position: Position,
    terms: Terms,
    account: Account | None,
    close: int,
    status: Codes,
    deposit: float,
) -> Trade:
    if kind == NO_PLAN:
        return Trade(False, 0.0, 0.0)
    aim, payer, held, holdings, earmarks = (
        plan.aim,
        plan.parts,
        plan.base,
        position.holdings,
        position.earmarks,
    )
    for i in range(len(aim)):
        earmarks[i] = aim[i] if status[i] == GAP else 0.0
        held[i] = 0.0 if status[i] == GAP else holdings[i]
        aim[i] -= earmarks[i]
    for i in range(len(aim)):
        payer[i] = aim[i] if kind == REBALANCE else max(aim[i] - held[i], 0.0)
    money, earmarked = position.uninvested[0] + deposit, total(earmarks)
    if account is None:
        share, amount, fee = fee_share(aim, payer, held, terms, terms.rates, total(payer), 0.0)
        add_scaled(aim, -share, payer)
    else:
        if kind != REBALANCE and deposit < 0.0:
            _charge_the_sales(account, terms, aim, payer, held)
        ticket = Ticket(aim, payer, held, money - earmarked, earmarked, deposit < 0.0)
        amount, fee = size_orders(account, close, terms, status, ticket)
    left = money - _bought(aim, held) - fee
    for i in range(len(aim)):
        holdings[i] = holdings[i] if status[i] == GAP else aim[i]

    position.uninvested[0] = left = left if left > DUST else 0.0
    if earmarked > left:
        scale(earmarks, left / earmarked)
    return Trade(True, max(amount - max(money - left, -deposit, 0.0), 0.0), fee)


@kernel
def _bought(aim: Floats, held: Floats) -> float:
    net = 0.0
    for i in range(len(aim)):
        net = plus(net, aim[i] - held[i])
    return net


@kernel
def _charge_the_sales(account: Account, terms: Terms, aim: Floats, payer: Floats, held: Floats) -> None:
    """A withdrawal's fees come from the same sales, if those holdings can well bear them."""
    fees = 0.0
    for i in range(len(aim)):
        payer[i] = max(min(held[i] - aim[i], aim[i]), 0.0)
        if i < terms.risky and abs(held[i] - aim[i]) > DUST:
            fees += terms.rates[i] * abs(held[i] - aim[i]) + account.commission / account.balance[0]
    if total(payer) < 2.0 * fees:
        copy(payer, aim)
