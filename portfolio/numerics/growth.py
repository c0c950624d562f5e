"""A period's growth: the gradient of its logarithm, and the drift of the weights."""

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import dot

RUIN = 1e-150  # a growth no larger than this counts as a total loss


@kernel
def reciprocal(growth: float) -> float:
    """1 / growth, or 0 after ruin, which has no gradient."""
    return 1.0 / growth if growth > RUIN else 0.0


@kernel
def inverse_growth(ratios: Floats, weights: Floats) -> float:
    """The factor that turns ratios into minus the loss's gradient."""
    return reciprocal(dot(ratios, weights))


@kernel
def gradient(target: Floats, ratios: Floats, weights: Floats) -> None:
    """Write the gradient of ln(r.x), less 1.

    The weights sum to 1, so a constant changes no step, and without it the entries keep their digits.
    """
    factor = inverse_growth(ratios, weights)
    for i in range(len(ratios)):
        target[i] = ratios[i] * factor - 1.0


@kernel
def add_gradient(target: Floats, rate: float, ratios: Floats, weights: Floats) -> None:
    """target += rate * `gradient`, in one pass."""
    factor = inverse_growth(ratios, weights)
    for i in range(len(ratios)):
        target[i] += rate * (ratios[i] * factor - 1.0)


@kernel
def drift(weights: Floats, ratios: Floats, uninvested: float = 0.0) -> float:
    """Let weights move with prices, and return the period's growth. Ruin leaves them as they were."""
    growth = dot(ratios, weights) + uninvested
    if growth > 1e-300:
        factor = 1.0 / growth
        for i in range(len(weights)):
            weights[i] = weights[i] * ratios[i] * factor
    return growth
