"""Ways onto the simplex, and the log loss's gradient on it."""

import math

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import decay, dot, fill, largest, plus, scale, total


@kernel
def project(point: Floats) -> None:
    """Move a point to the nearest one on the simplex, in place (Michelot's method, with no sort)."""
    top = largest(point)
    for i in range(len(point)):
        point[i] -= top  # keeps the digits that matter when a step is huge
    level, kept = -1.0, len(point) + 1
    while True:
        mass, count = 0.0, 0
        for i in range(len(point)):
            above = point[i] > level
            mass = plus(mass, point[i] if above else 0.0)
            count += above
        if count >= kept:
            break
        level, kept = (mass - 1.0) / count, count
    for i in range(len(point)):
        point[i] = 0.0 if point[i] <= level else point[i] - level


@kernel
def softmax(scores: Floats, rate: float, weights: Floats) -> None:
    """Weights in proportion to exp(rate * scores). The scores are shifted to a maximum of 0."""
    top = largest(scores)
    if top == -math.inf:
        fill(weights, 1.0 / len(weights))
        return
    for i in range(len(scores)):
        scores[i] -= top
        weights[i] = decay(rate * scores[i])
    scale(weights, 1.0 / total(weights))


@kernel
def inverse_growth(ratios: Floats, weights: Floats) -> float:
    """The factor that turns ratios into minus the loss's gradient; 0 after ruin, which has none."""
    growth = dot(ratios, weights)
    return 1.0 / growth if growth > 1e-150 else 0.0


@kernel
def drift(weights: Floats, ratios: Floats) -> float:
    """Let weights move with prices, and return the period's growth. Ruin leaves them as they were."""
    growth = dot(ratios, weights)
    if growth > 1e-300:
        factor = 1.0 / growth
        for i in range(len(weights)):
            weights[i] = weights[i] * ratios[i] * factor
    return growth
