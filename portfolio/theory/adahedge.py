"""AdaHedge's mixability gap, which is both its learning rate and its bound."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.compiler import compiled, kernel
from portfolio.numerics.vectors import add_scaled, decay, largest, plus
from portfolio.theory.bound import Bound, Trajectory, gradient_range

LEAST_GAP = 1e-200  # stands in for 0, at which only the leaders have any weight


@kernel
def rate(n_assets: int, gap: float) -> float:
    return math.log(max(n_assets, 2)) / max(gap, LEAST_GAP)


@kernel
def _potential(scores: Floats, eta: float) -> float:
    top = largest(scores)
    mass = 0.0
    for i in range(len(scores)):
        mass = plus(mass, decay(eta * (scores[i] - top)))
    return top + math.log(mass / len(scores)) / eta


@kernel
def learn(scores: Floats, gains: Floats, gap: float) -> float:
    """Add a period's gains to the scores, and return the gap after it."""
    eta = rate(len(scores), gap)
    before = _potential(scores, eta)
    add_scaled(scores, 1.0, gains)
    return gap + max(_potential(scores, eta) - before, 0.0)


@compiled
def _gaps(scores: Floats, gains: Floats, gap: float, gaps: Floats) -> None:
    for row in range(len(gains)):
        gaps[row] = gap = learn(scores, gains[row], gap)


def bounds(run: Trajectory) -> list[Bound]:
    scores = np.zeros(run.n_assets)
    gaps = [np.zeros(1)]
    entropy = math.log(run.n_assets)
    for g, _ in run.blocks(0, len(run.ratios)):
        gaps.append(np.empty(len(g)))
        _gaps(scores, np.ascontiguousarray(g - 1), gaps[-2][-1], gaps[-1])
    variance = run.summed(run.each(lambda g, x: (x * (g - 1) ** 2).sum(axis=1)))
    widest = np.maximum.accumulate(run.each(gradient_range))[run.dates - 1]
    worst = 2 * np.sqrt(variance * entropy) + widest * (4 * entropy / 3 + 2)
    return [Bound("worst_case", worst), Bound("realised", 2 * np.concatenate(gaps)[run.dates])]
