"""One close: whether to trade, to what, and at what cost. The ledger and `orders` both use this."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.engine.trading import FORCED, NO_TRADE, Trading
from portfolio.market.listings import GAP, QUOTED, UNLISTED
from portfolio.market.market import Market
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import copy, plus, scale, total


class Desk(NamedTuple):
    """Amounts are shares of the wealth before the trade."""

    cost: float
    band: float
    risky: int  # the assets before this position; cash, if any, comes after
    aim: Floats  # where the wealth that can move should go, before costs
    movable: Floats  # the holdings that can move


def new_desk(market: Market, trading: Trading) -> Desk:
    n_assets = len(market.assets)
    return Desk(
        trading.cost, trading.band, n_assets - market.has_cash, np.zeros(n_assets), np.zeros(n_assets)
    )


@kernel
def spread_unlisted(weights: Floats, status: Codes, risky: int) -> None:
    """Hand the weight of assets that are not listed equally to those that are, or else to cash."""
    absent, listed = 0.0, 0
    for i in range(risky):
        absent = plus(absent, weights[i] if status[i] == UNLISTED else 0.0)
        listed += status[i] != UNLISTED
    share = absent / max(listed, 1)
    for i in range(risky):
        weights[i] = 0.0 if status[i] == UNLISTED else weights[i] + share
    if listed == 0 and risky < len(weights):
        weights[risky] += absent


@kernel
def plan(desk: Desk, status: Codes, target: Floats, holdings: Floats, idle: float, occasion: int) -> float:
    """Fill in `aim` and `movable`. Returns the wealth that moves between them, 0 if there is no trade."""
    aim, movable, unusual = desk.aim, desk.movable, 0
    for i in range(len(status)):
        unusual |= status[i]
    if occasion == NO_TRADE and not unusual and idle == 0.0:
        return 0.0
    copy(aim, target)
    copy(movable, holdings)
    free, stranded = 1.0, abs(idle)
    if unusual:
        spread_unlisted(aim, status, desk.risky)
        for i in range(len(aim)):
            aim[i] = 0.0 if status[i] == GAP else aim[i]
            movable[i] = 0.0 if status[i] == GAP else movable[i]
        for i in range(len(aim)):
            stranded = plus(stranded, holdings[i] if status[i] == UNLISTED else 0.0)
        free = total(movable) + idle
    wanted = total(aim)
    if wanted > 1e-300:
        scale(aim, free / wanted)
        if occasion == FORCED or (occasion != NO_TRADE and _outside_band(desk)):
            return free
    return _reinvest(desk, status, free) if stranded > 0.0 else 0.0


@kernel
def _outside_band(desk: Desk) -> bool:
    if desk.band == 0.0:
        return True
    outside = 0
    for i in range(len(desk.aim)):
        outside += abs(desk.aim[i] - desk.movable[i]) > desk.band + 1e-12
    return outside > 0


@kernel
def _reinvest(desk: Desk, status: Codes, free: float) -> float:
    """Aim pro rata at the quoted holdings; with none, keep the target; with no target, go equally."""
    aim, held = desk.aim, 0.0
    for i in range(len(aim)):
        held = plus(held, desk.movable[i] if status[i] == QUOTED else 0.0)
    if held > 1e-300 or total(aim) <= 1e-300:
        for i in range(len(aim)):
            aim[i] = (desk.movable[i] if held > 1e-300 else 1.0) * (status[i] == QUOTED)
    wanted = total(aim)
    if wanted == 0.0:
        return 0.0
    scale(aim, free / wanted)
    return free


@kernel
def execute(desk: Desk, status: Codes, free: float, holdings: Floats) -> tuple[float, float]:
    """Move the holdings to k * aim, where k = 1 - cost * sum |k aim - movable| / free.

    Returns the amount traded and the fee. The equation is convex and piecewise linear in k, so
    Newton's method from 1 ends on it exactly.
    """
    aim, movable, kept = desk.aim, desk.movable, 1.0
    while True:
        bought, had = 0.0, 0.0
        for i in range(desk.risky):
            side = 1.0 if kept * aim[i] > movable[i] else -1.0
            bought = plus(bought, side * aim[i])
            had = plus(had, side * movable[i])
        lower = (free + desk.cost * had) / (free + desk.cost * bought)
        if not lower < kept:
            break
        kept = lower
    for i in range(len(aim)):
        holdings[i] = holdings[i] if status[i] == GAP else kept * aim[i]
    return max(kept * bought - had, 0.0), (1.0 - kept) * free
