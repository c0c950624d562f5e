"""Online gradient descent."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import inverse_growth
from portfolio.strategies.base import Strategy
from portfolio.strategies.convex.shared import spread_parameter
from portfolio.strategies.parameters import number
from portfolio.theory import descent
from portfolio.theory.bound import Bound, Trajectory


class State(NamedTuple):
    seen: Ints
    first_rate: float
    power: float  # the rate in period t is first_rate / t^power
    ridge: float
    feasible: FeasibleSet


class OGD(Strategy):
    """Online gradient descent.

    The next weights are the Euclidean projection of x + eta_t g, with eta_t = D / (G sqrt t). With
    `ridge` m the loss gains m |x|^2 / 2, and eta_t = 1 / (m t).
    """

    key = "ogd"
    under_mandate = "native"
    paper = "Zinkevich 2003; Hazan, Agarwal, Kale 2007"
    guarantee = "1.5 GD sqrt T; with ridge, O(ln T) on the penalised loss"
    eta: float | None = number(None, "a constant step size, instead of D / (G sqrt t)")
    ridge: float | None = number(None, "strength of a penalty that makes the loss strongly convex")
    spread: float = spread_parameter()

    def validate(self) -> None:
        self.refuse_together("eta", "ridge")

    @property
    def penalty(self) -> float:
        return self.ridge or 0.0

    def init(self, n_assets: int) -> State:
        rate, power = descent.step_sizes(n_assets, self.eta, self.ridge, self.spread)
        return State(np.zeros(1, dtype=np.int64), rate, power, self.penalty, self.feasible)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        state.seen[0] += 1
        rate = state.first_rate / state.seen[0] ** state.power
        factor = inverse_growth(ratios, weights)
        for i in range(len(weights)):
            weights[i] += rate * (ratios[i] * factor - 1.0 - state.ridge * weights[i])
        state.feasible.project(weights)

    def bounds(self, run: Trajectory) -> list[Bound]:
        return descent.bounds(run, self.eta, self.ridge, self.spread)
