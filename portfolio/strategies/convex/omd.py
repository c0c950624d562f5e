"""Mirror descent on linearised losses."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import entropic_centre
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import add_gradient
from portfolio.numerics.vectors import copy
from portfolio.strategies.convex.eg import EG, State
from portfolio.strategies.convex.regularised import Regularised
from portfolio.strategies.parameters import choice
from portfolio.theory import regularised
from portfolio.theory.bound import Bound, Trajectory


@kernel
def lazy_descent(state: State, ratios: Floats, weights: Floats) -> None:
    dual_point, eta, feasible = state
    add_gradient(dual_point, eta, ratios, weights)
    copy(weights, dual_point)
    feasible.project(weights)


class OMD(Regularised):
    """Online mirror descent.

    With theta the sum of past g, the weights are softmax(eta theta) for the entropy, which equals
    `eg`, or the Euclidean projection of eta theta for l2.
    """

    key = "omd"
    under_mandate = "native"
    paper = "Nemirovski, Yudin 1983; Shalev-Shwartz 2012"
    guarantee = "range of R + eta T L^2"
    regularizer: str = choice("the mirror map", "entropy", "l2")

    @property
    def entropic(self) -> bool:
        return self.regularizer == "entropy"

    @property
    def update(self) -> object:  # type: ignore[override]
        return EG.update if self.entropic else lazy_descent

    def init(self, n_assets: int) -> State:
        return State(np.zeros(n_assets), self.rate(n_assets), self.feasible)

    def initial_weights(self, n_assets: int) -> Floats:
        return entropic_centre(self.feasible) if self.entropic else super().initial_weights(n_assets)

    def tuned_rate(self, n_assets: int, horizon: int) -> float:
        return regularised.tuned_rate(n_assets, horizon, self.spread, entropic=self.entropic)

    def bounds(self, run: Trajectory) -> list[Bound]:
        eta = self.rate(run.n_assets)
        if not self.entropic:
            return regularised.bounds(run, eta, self.spread, entropic=False)
        worst = regularised.worst_case(run, eta, self.spread, entropic=True)
        return [worst, regularised.exponential_bound(run, eta)]
