"""Ways onto the simplex."""

import math

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import decay, fill, largest, plus, scale, total


@kernel
def project(point: Floats) -> None:
    """Move a point to the nearest one on the simplex, in place (Michelot's method, with no sort)."""
    top = largest(point)
    level = -1.0  # measured from the top, which keeps the digits of a huge step
    kept = len(point) + 1.0
    while True:
        mass = 0.0
        count = 0.0
        for i in range(len(point)):
            above = point[i] - top > level
            mass = plus(mass, point[i] - top if above else 0.0)
            count = plus(count, 1.0 if above else 0.0)
        if count == 1.0 or count >= kept:
            break
        level = (mass - 1.0) / count
        kept = count
    for i in range(len(point)):
        point[i] = 0.0 if point[i] - top <= level else point[i] - top - level


@kernel
def softmax(scores: Floats, rate: float, weights: Floats) -> None:
    """Weights in proportion to exp(rate * scores). The scores are kept shifted to a maximum near 0."""
    top = largest(scores)
    if top == -math.inf:
        fill(weights, 1.0 / len(weights))
        return
    if abs(rate * top) > 0.25:  # seldom, so that the exponentials need not wait for the maximum
        for i in range(len(scores)):
            scores[i] -= top
    for i in range(len(scores)):
        weights[i] = decay(rate * scores[i])
    scale(weights, 1.0 / total(weights))
