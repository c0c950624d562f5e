"""The Online Newton Step of the published tables."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import gradient
from portfolio.numerics.quadratic import NO_PATIENCE, Quadratic, add_outer, add_slope, scaled_identity
from portfolio.numerics.vectors import dot
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number


class State(NamedTuple):
    g: Floats
    curvature: Quadratic  # A
    leader: Floats  # z
    step: float
    eta: float
    feasible: FeasibleSet


class ONS2006(Strategy):
    """Online Newton Step, in its first form: the "ONS" of published tables.

    A = I + sum g g'. z minimises z'Az/2 - delta (1 + 1/beta) (sum g).z on the simplex, and the next
    weights are (1 - eta) z + eta u.
    """

    key = "ons-2006"
    under_mandate = "native"
    paper = "Agarwal, Hazan, Kale, Schapire 2006"
    work = "O(n^2)"
    quadratic = True
    delta: float = number(0.125, "scale of the linear term")
    beta: float = number(1.0, "inverse step size")
    eta: float = number(0.0, "share mixed with uniform weights", least=0, most=1)

    def init(self, n_assets: int) -> State:
        feasible = self.feasible
        step = self.delta * (1 + 1 / self.beta)
        curvature = scaled_identity(n_assets, 1.0)
        leader = feasible.centre.copy()
        curvature.slope[:] = leader - leader.min()  # that of z'z / 2, up to a constant
        return State(np.zeros(n_assets), curvature, leader, step, self.eta, feasible)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        g = state.g
        leader = state.leader
        gradient(g, ratios, weights)
        add_outer(state.curvature, g)
        # The slope at z gains g (g.z - step), and `gradient` leaves 1 out of each entry.
        add_slope(state.curvature, 1.0 + dot(g, leader) - state.step, g)
        state.feasible.minimise(state.curvature, leader, NO_PATIENCE)
        for i in range(len(weights)):
            weights[i] = (1.0 - state.eta) * leader[i] + state.eta * state.feasible.centre[i]
