"""The trade at one close: whether to make it, and what it leaves. The ledger and `orders` share this."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.engine.compliance import Compliance
from portfolio.engine.costs import fee_share
from portfolio.engine.planning import NO_PLAN, REBALANCE, Plan, make_plan
from portfolio.engine.position import Position, Terms, outside_band, spread_unlisted
from portfolio.engine.schedule import FIRST_PURCHASE, FORCED, NO_TRADE, SCHEDULED
from portfolio.market.listings import DISRUPTED, GAP, SOME_UNLISTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import copy, plus, scale

_DUST = 1e-12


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
    status: Codes,
    condition: int,
    target: Floats,
    due: int,
    deposit: float,
) -> Trade:
    """Trade towards the target, if that is due. A market that is always COMPLETE needs no `plan`."""
    aim = target
    if plan is not None:
        is_limited = compliance is not None or terms.max_turnover < 1.0 or position.uninvested[0] > 0.0
        has_deposit = deposit != 0.0 and due != FIRST_PURCHASE
        if condition == DISRUPTED or has_deposit or (due != NO_TRADE and is_limited):
            due = _postpone(position, status, due)
            kind = make_plan(plan, position, terms, compliance, status, target, due, deposit)
            return _carry_out(plan, kind, position, terms, status, deposit)
        if condition == SOME_UNLISTED and due != NO_TRADE:
            copy(plan.aim, target)
            spread_unlisted(plan.aim, status, terms.risky)
            aim = plan.aim
    holdings = position.holdings
    if due == NO_TRADE or not (due >= FORCED or outside_band(aim, holdings, terms.band)):
        return Trade(False, 0.0, 0.0)
    fee, amount = fee_share(aim, aim, holdings, terms.risky, terms.cost, 1.0)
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
    plan: Plan, kind: int, position: Position, terms: Terms, status: Codes, deposit: float
) -> Trade:
    if kind == NO_PLAN:
        return Trade(False, 0.0, 0.0)
    aim, payer, movable, holdings, earmarks = (
        plan.aim,
        plan.parts,
        plan.base,
        position.holdings,
        position.earmarks,
    )
    for i in range(len(aim)):
        earmarks[i] = aim[i] if status[i] == GAP else 0.0
        movable[i] = 0.0 if status[i] == GAP else holdings[i]
        aim[i] -= earmarks[i]
    for i in range(len(aim)):
        payer[i] = aim[i] if kind == REBALANCE or deposit < 0.0 else max(aim[i] - movable[i], 0.0)
    paying, invested = 0.0, 0.0
    for i in range(len(aim)):
        paying, invested = plus(paying, payer[i]), plus(invested, aim[i] - movable[i])
    share, amount = fee_share(aim, payer, movable, terms.risky, terms.cost, paying)
    for i in range(len(aim)):
        holdings[i] = holdings[i] if status[i] == GAP else aim[i] - share * payer[i]

    fee, money = terms.cost * amount, position.uninvested[0] + deposit - invested
    left = money - (fee - share * paying)  # with too little to buy, the money pays
    if left > _DUST:
        scale(earmarks, left / money)
    else:
        left = 0.0
        scale(earmarks, 0.0)
    position.uninvested[0] = left
    return Trade(True, max(amount - max(invested, -deposit, 0.0), 0.0), fee)
