"""Online Newton Step, as in the theorem."""

from typing import Any, NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import gradient
from portfolio.numerics.quadratic import Quadratic, add_outer, scaled_identity
from portfolio.strategies.base import Strategy
from portfolio.strategies.convex.shared import newton_step, spread_parameter
from portfolio.strategies.parameters import number, whole
from portfolio.theory import newton
from portfolio.theory.bound import Bound, Trajectory


class State(NamedTuple):
    g: Floats
    curvature: Quadratic  # A
    gamma: float
    feasible: FeasibleSet


class ONS(Strategy):
    """Online Newton Step.

    A = epsilon I + sum g g'. The next weights are the feasible point nearest to
    x + A^-1 g / gamma in the norm of A.
    """

    key = "ons"
    under_mandate = "native"
    paper = "Hazan, Agarwal, Kale 2007"
    guarantee = "(n - 1) ln(1 + T n (spread - 1)^2 / (4 (n - 1) epsilon)) / (2 gamma) + gamma epsilon / 2"
    work = "O(n^2)"
    quadratic = True
    gamma: float | None = number(None, "inverse step size; by default the theorem's, min(1, 1/(4GD))/2")
    epsilon: float | None = number(None, "starting curvature; by default 1/(gamma D)^2")
    horizon: int | None = whole(
        None, "sets both to what minimises the worst-case bound for this many periods"
    )
    spread: float = spread_parameter()

    def validate(self) -> None:
        self.refuse_together("gamma", "horizon")
        self.refuse_together("epsilon", "horizon")

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        gradient(state.g, ratios, weights)
        add_outer(state.curvature, state.g)
        newton_step(weights, state.g, state.curvature, state.gamma, state.feasible)

    def init(self, n_assets: int) -> State:
        used = self.settings(n_assets)
        curvature = scaled_identity(n_assets, used["epsilon"])
        return State(np.zeros(n_assets), curvature, used["gamma"], self.feasible)

    def settings(self, n_assets: int) -> dict[str, Any]:
        if self.horizon is None:
            gamma = self.gamma or newton.theorem_gamma(n_assets, self.spread)
            epsilon = self.epsilon or newton.theorem_epsilon(gamma)
        else:
            gamma, epsilon = newton.tuned_constants(n_assets, self.horizon, self.spread)
        return {**super().settings(n_assets), "gamma": gamma, "epsilon": epsilon}

    def bounds(self, run: Trajectory) -> list[Bound]:
        used = self.settings(run.n_assets)
        return newton.bounds(run, used["gamma"], used["epsilon"], self.spread)
