"""What a trade aims at, before costs, where assets lack quotes, money comes or goes, or limits apply."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.ledger.compliance import Compliance, comply
from portfolio.ledger.position import DUST, Position, Terms, cap_turnover, spread_unlisted
from portfolio.ledger.schedule import FIRST_PURCHASE, FORCED, NO_TRADE
from portfolio.ledger.state import Close, Plan, State
from portfolio.market.listings import COMPLETE, GAP, QUOTED, UNLISTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, copy, plus, total

NO_PLAN = 0
FLOWS = 1  # only the money that cannot wait is placed
REBALANCE = 2
_NOTHING = 1e-300


class Flows(NamedTuple):
    """The money that must be placed at a close, whether or not there is a rebalance."""

    proceeds: float  # of forced sales
    new_money: float  # the deposit, with what was left over; negative if it must be raised
    any: bool  # these, or earmarked money whose asset has a quote again


@kernel
def make_plan(state: State, compliance: Compliance | None, plan: Plan, today: Close) -> int:
    """Fill in `plan.aim`, and say which kind of plan it is."""
    position = state.position
    terms = state.terms
    flows = _flows(position, today)
    if today.due == NO_TRADE and not flows.any:
        return NO_PLAN

    copy(plan.wanted, today.target)
    if state.conditions[today.number] != COMPLETE:
        spread_unlisted(plan.wanted, today.status, terms.risky)
    if compliance is not None:
        comply(compliance, today.status, np.bool_(False), plan.wanted)

    may_sell = today.due == FIRST_PURCHASE or not terms.no_sell
    rebalances = today.due > NO_TRADE and may_sell and _aim_at_target(plan, position, today)
    if rebalances:
        _comply_around_gaps(compliance, today.status, position.holdings, plan.aim)
        rebalances = today.due >= FORCED or _moves_past_band(plan.aim, position, today.status, terms.band)
    if not (rebalances or flows.any):
        return NO_PLAN

    is_capped = terms.max_turnover < 1.0 and today.due != FIRST_PURCHASE
    if is_capped or not rebalances:
        _place_flows(plan, position, terms, today, flows)
    if not rebalances:
        copy(plan.aim, plan.base)
        if flows.proceeds == 0.0 or compliance is None or terms.no_sell:
            return FLOWS
        # Reinvested proceeds may break a limit, and then mending that is a rebalance.
        _comply_around_gaps(compliance, today.status, position.holdings, plan.aim)
    if is_capped:
        cap_turnover(plan.aim, plan.base, terms.max_turnover)
    return REBALANCE


@kernel
def _flows(position: Position, today: Close) -> Flows:
    earmarks = position.earmarks
    proceeds = 0.0
    released = 0.0
    for i in range(len(earmarks)):
        earmark = earmarks[i]
        owned = position.holdings[i] + earmark
        proceeds = plus(proceeds, owned if today.status[i] == UNLISTED else 0.0)
        released = plus(released, earmark if today.status[i] == QUOTED else 0.0)
    left_over = position.uninvested[0] - total(earmarks) if position.uninvested[0] > 0.0 else 0.0
    if left_over <= DUST or (today.due == NO_TRADE and today.deposit == 0.0):
        left_over = 0.0
    has_flows = proceeds > 0.0 or released > 0.0 or today.deposit != 0.0 or left_over > 0.0
    return Flows(proceeds, today.deposit + left_over, has_flows)


@kernel
def _aim_at_target(plan: Plan, position: Position, today: Close) -> bool:
    """False if the target has no weight on a quoted asset."""
    wanted = plan.wanted
    holdings = position.holdings
    status = today.status
    lacking = 0.0  # what the assets with no quote lack of their targets
    quoted = 0.0  # the target's weight on the others
    movable = 0.0  # and what is held of those
    for i in range(len(wanted)):
        weight = wanted[i]
        held = holdings[i]
        is_gap = status[i] == GAP
        lacking = plus(lacking, max(weight - held, 0.0) if is_gap else 0.0)
        quoted = plus(quoted, 0.0 if is_gap else weight)
        movable = plus(movable, 0.0 if is_gap else held)
    if quoted <= _NOTHING:
        return False
    money = position.uninvested[0] + today.deposit
    earmarked = min(max(money, 0.0), lacking)
    for_gaps = earmarked / max(lacking, _NOTHING)
    for_quoted = (movable + (money - earmarked)) / quoted
    for i in range(len(wanted)):
        weight = wanted[i]
        earmark = max(weight - holdings[i], 0.0) * for_gaps
        plan.aim[i] = earmark if status[i] == GAP else weight * for_quoted
    return True


@kernel
def _moves_past_band(aim: Floats, position: Position, status: Codes, band: float) -> bool:
    if band == 0.0:
        return True
    outside = 0
    for i in range(len(aim)):
        outside += (status[i] != GAP) & (abs(aim[i] - position.holdings[i]) > band + DUST)
    return outside > 0


@kernel
def _comply_around_gaps(compliance: Compliance | None, status: Codes, holdings: Floats, aim: Floats) -> None:
    if compliance is not None:
        for i in range(len(aim)):
            aim[i] += holdings[i] if status[i] == GAP else 0.0
        comply(compliance, status, np.bool_(True), aim)
        for i in range(len(aim)):
            aim[i] -= holdings[i] if status[i] == GAP else 0.0


@kernel
def _place_flows(plan: Plan, position: Position, terms: Terms, today: Close, flows: Flows) -> None:
    """Fill in `plan.base`."""
    status = today.status
    for i in range(len(status)):
        held = position.holdings[i] if status[i] == QUOTED else 0.0
        plan.base[i] = 0.0 if status[i] == UNLISTED else held + position.earmarks[i]
    if flows.proceeds > 0.0:
        _reinvest(plan, position, status, flows.proceeds)
    if flows.new_money < 0.0:
        _withdraw(plan, terms, status, -flows.new_money)
    elif today.deposit >= 0.0 or today.due != NO_TRADE:
        _invest(plan, position, terms, status, flows.new_money)


@kernel
def _reinvest(plan: Plan, position: Position, status: Codes, proceeds: float) -> None:
    """In the quoted holdings; failing those, by the quoted targets; failing those, by all the targets."""
    parts = plan.parts
    for i in range(len(parts)):
        parts[i] = position.holdings[i] if status[i] == QUOTED else 0.0
    if total(parts) <= _NOTHING:
        for i in range(len(parts)):
            parts[i] = plan.wanted[i] if status[i] == QUOTED else 0.0
    if total(parts) <= _NOTHING:
        copy(parts, plan.wanted)
    _share_out(plan, proceeds)


@kernel
def _invest(plan: Plan, position: Position, terms: Terms, status: Codes, money: float) -> None:
    """In what is under its target, unless money moves pro rata."""
    parts = plan.parts
    for i in range(len(parts)):
        parts[i] = plan.base[i] + (position.holdings[i] if status[i] == GAP else 0.0)
    if not (terms.pro_rata and total(parts) > _NOTHING):
        for i in range(len(parts)):
            parts[i] = max(plan.wanted[i] - parts[i], 0.0)
    _share_out(plan, money)


@kernel
def _withdraw(plan: Plan, terms: Terms, status: Codes, needed: float) -> None:
    """From earmarked money, then from what is over its target, then from all that is quoted."""
    base = plan.base
    parts = plan.parts
    for i in range(len(base)):
        parts[i] = base[i] if status[i] == GAP else 0.0
    needed = _take(plan, needed)
    if not terms.pro_rata:
        for i in range(len(base)):
            parts[i] = max(base[i] - plan.wanted[i], 0.0) if status[i] == QUOTED else 0.0
        needed = _take(plan, needed)
    for i in range(len(base)):
        parts[i] = base[i] if status[i] == QUOTED else 0.0
    _take(plan, needed)
    for i in range(len(base)):
        base[i] = max(base[i], 0.0)


@kernel
def _take(plan: Plan, needed: float) -> float:
    """Take what is needed from the parts, as far as they go. Returns what is still needed."""
    taken = min(needed, total(plan.parts))
    _share_out(plan, -taken)
    return needed - taken


@kernel
def _share_out(plan: Plan, money: float) -> None:
    whole = total(plan.parts)
    if whole > _NOTHING:
        add_scaled(plan.base, money / whole, plan.parts)
