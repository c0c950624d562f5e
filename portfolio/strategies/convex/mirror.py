"""Mirror descent on linearised losses, and its best-known case, exponentiated gradient."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import inverse_growth, project, softmax
from portfolio.strategies.convex.regularised import Regularised
from portfolio.strategies.guarantees import Failure, Play, first_excess
from portfolio.strategies.parameters import choice


class State(NamedTuple):
    scores: Floats
    eta: float
    entropic: bool


class _MirrorDescent(Regularised):
    def init(self, n_assets: int) -> State:
        return State(np.zeros(n_assets), self.rate(n_assets), self.entropic)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        scores, factor = state.scores, inverse_growth(ratios, weights)
        for i in range(len(scores)):
            scores[i] += ratios[i] * factor - 1.0
        if state.entropic:
            softmax(scores, state.eta, weights)
        else:
            for i in range(len(scores)):
                weights[i] = state.eta * scores[i]
            project(weights)


class OMD(_MirrorDescent):
    """Online mirror descent.

    With theta the sum of past g, the weights are softmax(eta theta) for the entropy, which equals
    `eg`, or the Euclidean projection of eta theta for l2.
    """

    key = "omd"
    paper = "Nemirovski, Yudin 1983; Shalev-Shwartz 2012"
    guarantee = "range of R + eta T L^2"
    regularizer: str = choice("the mirror map", "entropy", "l2")


class EG(_MirrorDescent):
    """Exponentiated gradient.

    The next weights are in proportion to x exp(eta g), kept in logs.
    """

    key = "eg"
    paper = "Helmbold, Schapire, Singer, Warmuth 1998"
    guarantee = "ln(n)/eta + eta T (spread - 1)^2 / 8"

    def worst_stability(self, n_assets: int) -> float:
        return (self.spread - 1) ** 2 / 8

    def worst_case_failure(self, play: Play) -> Failure | None:
        ranges = play.each(lambda g, _: np.ptp(g, axis=1))
        return first_excess(ranges, self.spread - 1, "the range of the gradient", "spread - 1")
