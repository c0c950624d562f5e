"""What a trade costs."""

from portfolio.arrays import Floats
from portfolio.ledger.position import Terms
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import plus


@kernel
def fee_share(
    aim: Floats, payer: Floats, held: Floats, terms: Terms, rates: Floats | None, paying: float, fixed: float
) -> tuple[float, float, float]:
    """The share f of `payer` that pays for moving from `held` to aim - f payer; the amount; and its cost.

    `paying` is the sum of `payer`, so f paying = fixed + sum rate |aim - f payer - held|, cash aside.
    That is convex and piecewise linear in f, so Newton's method from 0 ends on it exactly.
    """
    share = 0.0
    while True:
        amount, saved, charged, spared = 0.0, 0.0, 0.0, 0.0
        for i in range(terms.risky):
            side = 1.0 if aim[i] - share * payer[i] > held[i] else -1.0
            amount = plus(amount, side * (aim[i] - held[i]))
            saved = plus(saved, side * payer[i])
            if rates is not None:
                charged = plus(charged, rates[i] * side * (aim[i] - held[i]))
                spared = plus(spared, rates[i] * side * payer[i])
        if rates is None:
            charged, spared = terms.cost * amount, terms.cost * saved
        needed = min((fixed + charged) / max(paying + spared, 1e-300), 1.0)
        if not needed > share:
            return share, max(amount - share * saved, 0.0), max(charged - share * spared, 0.0)
        share = needed
