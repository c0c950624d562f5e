"""Orders that are too large for one close: cutting them, and leaving the rest for the next."""

import math

from portfolio.arrays import Codes, Floats
from portfolio.ledger.impact import Impact, largest_order
from portfolio.ledger.position import DUST
from portfolio.ledger.state import Orders
from portfolio.market.listings import QUOTED
from portfolio.numerics.compiler import kernel


@kernel
def passes_a_limit(impact: Impact, after: Floats, held: Floats, status: Codes, balance: float) -> bool:
    """A forced sale has none."""
    if impact.participation == math.inf:
        return False
    passed = 0
    for i in range(impact.volume.shape[1]):
        passed += (status[i] == QUOTED) & (abs(after[i] - held[i]) > largest_order(impact, i, balance) + DUST)
    return passed > 0


@kernel
def cut_orders(impact: Impact, orders: Orders, status: Codes, balance: float) -> float:
    """Cut each planned order to its limit, and let the purchases pay. Returns the money that this frees."""
    freed = 0.0
    for i in range(len(orders.planned)):
        order = orders.planned[i] - orders.held[i]
        if i < impact.volume.shape[1] and status[i] == QUOTED:
            limit = largest_order(impact, i, balance)
            order = min(max(order, -limit), limit)
        orders.after[i] = orders.held[i] + order
        orders.payers[i] = max(order, 0.0)
        freed += orders.planned[i] - orders.after[i]
    return freed


@kernel
def postpone_the_rest(
    impact: Impact | None, orders: Orders, status: Codes, balance: float, postponed: Codes, due: int
) -> None:
    """Make this due at the next close that quotes an asset whose order is cut."""
    if impact is not None:
        for i in range(impact.volume.shape[1]):
            size = abs(orders.planned[i] - orders.held[i])
            if status[i] == QUOTED and size > largest_order(impact, i, balance) + DUST:
                postponed[i] = due
