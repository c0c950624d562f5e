"""What a trade costs."""

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import plus


@kernel
def fee_share(
    aim: Floats, payer: Floats, held: Floats, risky: int, cost: float, paying: float
) -> tuple[float, float]:
    """The share f of `payer` that pays for moving from `held` to aim - f payer, and the amount traded.

    `paying` is the sum of `payer`, so f paying = cost * sum |aim - f payer - held| over the first `risky`
    assets. That is convex and piecewise linear in f, so Newton's method from 0 ends on it exactly.
    """
    share = 0.0
    while True:
        amount, saved = 0.0, 0.0
        for i in range(risky):
            side = 1.0 if aim[i] - share * payer[i] > held[i] else -1.0
            amount = plus(amount, side * (aim[i] - held[i]))
            saved = plus(saved, side * payer[i])
        needed = min(cost * amount / max(paying + cost * saved, 1e-300), 1.0)
        if not needed > share:
            return share, max(amount - share * saved, 0.0)
        share = needed
