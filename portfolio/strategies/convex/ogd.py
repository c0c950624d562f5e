"""Online gradient descent."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.simplex import inverse_growth, project
from portfolio.strategies.base import Strategy
from portfolio.strategies.convex.shared import spread_parameter
from portfolio.strategies.guarantees import DIAMETER, Bound, Play, centred, squared_norm
from portfolio.strategies.parameters import number


class State(NamedTuple):
    seen: Ints
    first_rate: float
    power: float  # the rate in period t is first_rate / t^power
    ridge: float


class OGD(Strategy):
    """Online gradient descent.

    The next weights are the Euclidean projection of x + eta_t g, with eta_t = D / (G sqrt t). With
    `ridge` m the loss gains m |x|^2 / 2, and eta_t = 1 / (m t).
    """

    key = "ogd"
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
        if self.ridge:
            rate, power = 1 / self.ridge, 1.0
        elif self.eta:
            rate, power = self.eta, 0.0
        else:
            rate, power = DIAMETER / (self.spread * math.sqrt(n_assets)), 0.5
        return State(np.zeros(1, dtype=np.int64), rate, power, self.penalty)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        state.seen[0] += 1
        rate, factor = state.first_rate / state.seen[0] ** state.power, inverse_growth(ratios, weights)
        for i in range(len(weights)):
            weights[i] += rate * (ratios[i] * factor - 1.0 - state.ridge * weights[i])
        project(weights)

    def bounds(self, play: Play) -> list[Bound]:
        state, ridge = self.init(play.n_assets), self.penalty
        lipschitz, rates = (
            self.spread * math.sqrt(play.n_assets),
            state.first_rate / play.periods**state.power,
        )
        realised = play.summed(rates * play.each(lambda g, x: squared_norm(centred(g - ridge * x))) / 2)
        if ridge:
            worst = (lipschitz + ridge) ** 2 * (1 + np.log(play.dates)) / (2 * ridge)
        else:
            farthest = play.each(lambda _, x: 1 + squared_norm(x) - 2 * x.min(axis=1))
            realised += play.summed(np.diff(1 / rates, prepend=0) * farthest / 2)
            if self.eta:
                worst = (1 - 1 / play.n_assets) / (2 * self.eta) + self.eta * lipschitz**2 * play.dates / 2
            else:
                worst = 1.5 * lipschitz * DIAMETER * np.sqrt(play.dates)
        on = "penalised_regret" if ridge else "regret"
        return [
            Bound("worst_case", worst, play.gradient_failure(self.spread), on),
            Bound("realised", realised, None, on),
        ]
