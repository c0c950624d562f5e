"""Ways onto the simplex."""

import math

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import decay, fill, largest, plus, scale, total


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
