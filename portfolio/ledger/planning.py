"""What a trade aims at, before costs, where assets lack quotes, money comes or goes, or limits apply.

A plan has an amount for each asset: its holding if it is quoted, and else the money earmarked for it.
"""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.ledger.account import DUST
from portfolio.ledger.compliance import Compliance, comply
from portfolio.ledger.position import Position, Terms, cap_turnover, outside_band, spread_unlisted
from portfolio.ledger.schedule import FIRST_PURCHASE, FORCED, NO_TRADE
from portfolio.market.listings import GAP, QUOTED, UNLISTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, copy, plus, total

NO_PLAN, FLOWS, REBALANCE = 0, 1, 2
_NOTHING = 1e-300


class Plan(NamedTuple):
    aim: Floats  # the plan itself
    base: Floats  # the plan without a rebalance: what must be sold is, and new money is placed
    wanted: Floats  # the target, on the listed assets
    parts: Floats  # scratch: the proportions in which an amount is shared out


def new_plan(n_assets: int) -> Plan:
    return Plan(*np.zeros((4, n_assets)))


@kernel
def make_plan(
    plan: Plan,
    position: Position,
    terms: Terms,
    compliance: Compliance | None,
    status: Codes,
    target: Floats,
    due: int,
    deposit: float,
) -> int:
    """Fill in `aim`, and say which kind of plan it is."""
    holdings, earmarks = position.holdings, position.earmarks
    proceeds, released = 0.0, 0.0
    for i in range(len(holdings)):
        proceeds = plus(proceeds, holdings[i] + earmarks[i] if status[i] == UNLISTED else 0.0)
        released = plus(released, earmarks[i] if status[i] == QUOTED else 0.0)
    left_over = position.uninvested[0] - total(earmarks) if position.uninvested[0] > 0.0 else 0.0
    if left_over <= DUST or (due == NO_TRADE and deposit == 0.0):
        left_over = 0.0
    has_flows = proceeds > 0.0 or released > 0.0 or deposit != 0.0 or left_over > 0.0
    if due == NO_TRADE and not has_flows:
        return NO_PLAN

    copy(plan.wanted, target)
    spread_unlisted(plan.wanted, status, terms.risky)
    if compliance is not None:
        comply(compliance, status, np.bool_(False), plan.wanted)
    may_sell = due == FIRST_PURCHASE or not terms.no_sell
    rebalances = due != NO_TRADE and may_sell and _aim_at_target(plan, position, status, deposit)
    if rebalances:
        _comply_around_gaps(compliance, status, holdings, plan.aim)
        for i in range(len(holdings)):
            plan.parts[i] = plan.aim[i] if status[i] == GAP else holdings[i]
        rebalances = due >= FORCED or outside_band(plan.aim, plan.parts, terms.band)
    if not (rebalances or has_flows):
        return NO_PLAN

    is_capped = terms.max_turnover < 1.0 and due != FIRST_PURCHASE
    if is_capped or not rebalances:
        _reinvest(plan, position, status, proceeds)
        if deposit >= 0.0:
            _invest(plan, position, terms, status, deposit + left_over)
        elif deposit + left_over < 0.0:
            _withdraw(plan, terms, status, -deposit - left_over)
    if not rebalances:
        copy(plan.aim, plan.base)
        if proceeds == 0.0 or compliance is None or terms.no_sell:
            return FLOWS
        _comply_around_gaps(compliance, status, holdings, plan.aim)
    if is_capped:
        cap_turnover(plan.aim, plan.base, terms.max_turnover)
    return REBALANCE


@kernel
def _aim_at_target(plan: Plan, position: Position, status: Codes, deposit: float) -> bool:
    """False if the target has no weight on a quoted asset."""
    aim, wanted, holdings = plan.aim, plan.wanted, position.holdings
    lacking, quoted, movable = 0.0, 0.0, 0.0
    for i in range(len(aim)):
        lacking = plus(lacking, max(wanted[i] - holdings[i], 0.0) if status[i] == GAP else 0.0)
        quoted = plus(quoted, 0.0 if status[i] == GAP else wanted[i])
        movable = plus(movable, 0.0 if status[i] == GAP else holdings[i])
    if quoted <= _NOTHING:
        return False
    money = position.uninvested[0] + deposit
    earmarked = min(max(money, 0.0), lacking)
    for_gaps, for_quoted = earmarked / max(lacking, _NOTHING), (movable + (money - earmarked)) / quoted
    for i in range(len(aim)):
        aim[i] = max(wanted[i] - holdings[i], 0.0) * for_gaps if status[i] == GAP else wanted[i] * for_quoted
    return True


@kernel
def _comply_around_gaps(compliance: Compliance | None, status: Codes, holdings: Floats, aim: Floats) -> None:
    if compliance is not None:
        for i in range(len(aim)):
            aim[i] += holdings[i] if status[i] == GAP else 0.0
        comply(compliance, status, np.bool_(True), aim)
        for i in range(len(aim)):
            aim[i] -= holdings[i] if status[i] == GAP else 0.0


@kernel
def _reinvest(plan: Plan, position: Position, status: Codes, proceeds: float) -> None:
    """Fill in `base`, with what was earmarked and the proceeds of forced sales."""
    base, wanted, parts, holdings = plan.base, plan.wanted, plan.parts, position.holdings
    for i in range(len(base)):
        held = holdings[i] if status[i] == QUOTED else 0.0
        base[i] = 0.0 if status[i] == UNLISTED else held + position.earmarks[i]
    if proceeds > 0.0:
        for i in range(len(base)):
            parts[i] = holdings[i] if status[i] == QUOTED else 0.0
        if total(parts) <= _NOTHING:
            for i in range(len(base)):
                parts[i] = wanted[i] if status[i] == QUOTED else 0.0
        if total(parts) <= _NOTHING:
            copy(parts, wanted)
        _share_out(base, proceeds, parts)


@kernel
def _invest(plan: Plan, position: Position, terms: Terms, status: Codes, money: float) -> None:
    base, parts = plan.base, plan.parts
    for i in range(len(base)):
        parts[i] = base[i] + (position.holdings[i] if status[i] == GAP else 0.0)
    if not (terms.pro_rata and total(parts) > _NOTHING):
        for i in range(len(base)):
            parts[i] = max(plan.wanted[i] - parts[i], 0.0)
    _share_out(base, money, parts)


@kernel
def _withdraw(plan: Plan, terms: Terms, status: Codes, needed: float) -> None:
    """From earmarked money, then from what is over its target, then from all that is quoted."""
    base, parts = plan.base, plan.parts
    for source in range(3):
        for i in range(len(base)):
            if source == 0:
                parts[i] = base[i] if status[i] == GAP else 0.0
            elif source == 1 and not terms.pro_rata:
                parts[i] = max(base[i] - plan.wanted[i], 0.0) if status[i] == QUOTED else 0.0
            else:
                parts[i] = base[i] if status[i] == QUOTED else 0.0
        taken = min(needed, total(parts))
        _share_out(base, -taken, parts)
        needed -= taken
    for i in range(len(base)):
        base[i] = max(base[i], 0.0)


@kernel
def _share_out(amounts: Floats, money: float, parts: Floats) -> None:
    whole = total(parts)
    if whole > _NOTHING:
        add_scaled(amounts, money / whole, parts)
