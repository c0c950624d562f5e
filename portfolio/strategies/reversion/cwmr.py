"""Confidence-weighted mean reversion."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import dot, plus, scale, total
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import choice, number
from portfolio.strategies.reversion.steps import move


class State(NamedTuple):
    variances: Floats
    direction: Floats
    phi: float
    eps: float
    by_deviation: bool
    feasible: FeasibleSet


@kernel
def _largest_root(a: float, b: float, c: float) -> float:
    """The largest of 0 and the real roots of a x^2 + b x + c, for a > 0."""
    discriminant = b * b - 4.0 * a * c
    if discriminant < 0.0:
        return 0.0
    root = math.sqrt(discriminant)
    return max((root - b) / (2.0 * a) if b <= 0.0 else -2.0 * c / (root + b), 0.0)


class CWMR(Strategy):
    """Confidence-weighted mean reversion.

    Keep a variance for each weight. Make the smallest change after which x.r <= eps holds with
    confidence phi, moving the least certain weights most.
    """

    key = "cwmr"
    under_mandate = "native"
    paper = "Li, Hoi, Zhao, Gopalkrishnan 2013"
    phi: float = number(2.0, "confidence, in standard deviations")
    eps: float = number(0.5, "growth above which it reacts", least=0)
    variant: str = choice("form of the constraint", "var", "stdev")

    def init(self, n_assets: int) -> State:
        variances = np.full(n_assets, 1 / n_assets**2)
        return State(
            variances, np.zeros(n_assets), self.phi, self.eps, self.variant == "stdev", self.feasible
        )

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        variances = state.variances
        phi = state.phi
        mean = dot(variances, ratios) / total(variances)
        margin = state.eps - dot(weights, ratios)
        variance = 0.0
        spread = 0.0
        for i in range(len(ratios)):
            state.direction[i] = variances[i] * (mean - ratios[i])
        for i in range(len(ratios)):
            variance = plus(variance, variances[i] * ratios[i] ** 2)
            spread = plus(spread, variances[i] * (ratios[i] - mean) ** 2)
        if spread <= 1e-26 * variance:  # the assets moved alike, so there is nothing to learn
            return
        if state.by_deviation:
            half = phi * phi * variance / 2.0
            length = _largest_root(
                spread * (spread + 2.0 * half), 2.0 * margin * (spread + half), margin * margin - 2.0 * half
            )
            pulled = length * phi * variance
            gain = length * phi * (math.sqrt(pulled * pulled + 4.0 * variance) + pulled) / (2.0 * variance)
        else:
            twice = 2.0 * phi * variance
            length = _largest_root(twice * spread, twice * margin + spread, margin - phi * variance)
            gain = 2.0 * length * phi
        move(weights, length, state.direction, state.feasible)
        for i in range(len(ratios)):
            variances[i] = max(variances[i] / (1.0 + gain * variances[i] * ratios[i] ** 2), 1e-200)
        scale(variances, 1.0 / (len(ratios) * total(variances)))
