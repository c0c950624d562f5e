"""The Online Newton Step of the published tables."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics import quadratic
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, dot
from portfolio.strategies.base import Strategy
from portfolio.strategies.convex.ons import NewtonState, learn_curvature, newton_state
from portfolio.strategies.parameters import number


class State(NamedTuple):
    newton: NewtonState
    leader: Floats
    eta: float


class ONS2006(Strategy):
    """Online Newton Step, in its first form: the "ONS" of published tables.

    A = I + sum g g'. z minimises z'Az/2 - delta (1 + 1/beta) (sum g).z on the simplex, and the next
    weights are (1 - eta) z + eta u.
    """

    key = "ons-2006"
    paper = "Agarwal, Hazan, Kale, Schapire 2006"
    work = "O(n^2)"
    quadratic = True
    delta: float = number(0.125, "scale of the linear term")
    beta: float = number(1.0, "inverse step size")
    eta: float = number(0.0, "share mixed with uniform weights", least=0, most=1)

    def init(self, n_assets: int) -> State:
        newton = newton_state(n_assets, 1.0, self.delta * (1 + 1 / self.beta))
        return State(newton, np.full(n_assets, 1 / n_assets), self.eta)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        newton, leader = state.newton, state.leader
        learn_curvature(newton, ratios, weights)
        # The slope at z gains g (g.z - step), and a constant added to a slope changes nothing.
        add_scaled(newton.projection.slope, 1.0 + dot(newton.excess, leader) - newton.step, newton.excess)
        quadratic.minimise(newton.projection, leader, quadratic.NO_PATIENCE)
        for i in range(len(weights)):
            weights[i] = (1.0 - state.eta) * leader[i] + state.eta / len(weights)
