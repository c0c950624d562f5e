"""The least variance, on a covariance that is shrunk so that it can be trusted."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics import mean_variance
from portfolio.numerics.compiler import kernel
from portfolio.numerics.shrinkage import ledoit_wolf
from portfolio.numerics.vectors import copy, dot, fill, largest, scale
from portfolio.numerics.working_set import TIE_RIDGE, Solver, new_solver
from portfolio.strategies.allocators.refitting import take_in_listed
from portfolio.strategies.allocators.risks import RiskBased, Risks, measure
from portfolio.strategies.base import Now
from portfolio.strategies.capped import Capped


class State(NamedTuple):
    risks: Risks
    solver: Solver
    root: Floats  # periods x assets
    reward: Floats


class MinVariance(RiskBased, Capped):
    """Long-only minimum variance.

    Minimise x' ((1 - s) S + s m I) x, where S is the window's covariance, m is its mean variance, and s
    is Ledoit and Wolf's estimate of the best shrinkage.
    """

    key = "min-variance"
    paper = "Ledoit, Wolf 2004"
    work = "O(window n) for each Newton step of a refit"
    quadratic = True

    def init(self, n_assets: int) -> State:
        root = np.zeros((self.window, n_assets))
        return State(self.new_risks(n_assets), new_solver(self.feasible), root, np.zeros(n_assets))

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats, now: Now) -> None:
        if take_in_listed(state.risks.sample, ratios, now.listed):
            count = measure(state.risks)
            if count:
                ridge = _write_objective(state, count)
                mean_variance.maximise(state.solver, state.reward, state.root, ridge, weights)
            else:
                copy(weights, state.solver.feasible.centre)


@kernel
def _write_objective(state: State, count: int) -> float:
    """The variance in units of m, as |root x|^2 + ridge |x|^2. Returns the ridge."""
    risks = state.risks
    root = state.root
    sizes = risks.sizes[:count]
    unit = math.sqrt(dot(sizes, sizes) / count)
    # An asset that was not measured costs more than any variance could, so only a mandate can have it held.
    fill(state.reward, -2.0 * (largest(sizes) / unit) ** 2)
    for j in range(count):
        state.reward[risks.assets[j]] = 0.0
    for period in range(len(root)):
        fill(root[period], 0.0)
        for j in range(count):
            root[period, risks.assets[j]] = risks.deviations[j, period]
    shrinkage = ledoit_wolf(risks.deviations[:count], root)
    for period in range(len(root)):
        scale(root[period], math.sqrt(1.0 - shrinkage) / unit)
    return max(shrinkage, TIE_RIDGE)
