"""Exponentiated gradient."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet, entropic_centre
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import add_gradient
from portfolio.strategies.convex.regularised import Regularised
from portfolio.theory import regularised
from portfolio.theory.bound import Bound, Trajectory


class State(NamedTuple):
    log_weights: Floats  # logs, so that a weight too small for a float can still come back
    eta: float
    feasible: FeasibleSet


class EG(Regularised):
    """Exponentiated gradient.

    The next weights are in proportion to x exp(eta g), kept in logs.
    """

    key = "eg"
    under_mandate = "native"
    paper = "Helmbold, Schapire, Singer, Warmuth 1998"
    guarantee = "ln(n)/eta + eta T (spread - 1)^2 / 8"

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        add_gradient(state.log_weights, state.eta, ratios, weights)
        state.feasible.project_kl(state.log_weights, weights)

    def init(self, n_assets: int) -> State:
        return State(np.zeros(n_assets), self.rate(n_assets), self.feasible)

    def initial_weights(self, n_assets: int) -> Floats:
        return entropic_centre(self.feasible)

    def tuned_rate(self, n_assets: int, horizon: int) -> float:
        return regularised.tuned_eg_rate(n_assets, horizon, self.spread)

    def bounds(self, run: Trajectory) -> list[Bound]:
        return regularised.eg_bounds(run, self.rate(run.n_assets), self.spread)
