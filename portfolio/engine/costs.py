"""What a trade costs."""

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import plus


@kernel
def after_costs(aim: Floats, held: Floats, risky: int, budget: float, cost: float) -> tuple[float, float]:
    """The share k of the budget that is kept in moving from `held` to k * aim, and the amount traded.

    k = 1 - cost * sum |k aim - held| / budget, over the first `risky` assets. That is convex and
    piecewise linear in k, so Newton's method from 1 ends on it exactly.
    """
    kept = 1.0
    while True:
        wanted, had = 0.0, 0.0
        for i in range(risky):
            side = 1.0 if kept * aim[i] > held[i] else -1.0
            wanted = plus(wanted, side * aim[i])
            had = plus(had, side * held[i])
        lower = (budget + cost * had) / (budget + cost * wanted)
        if not lower < kept:
            return kept, max(kept * wanted - had, 0.0)
        kept = lower
