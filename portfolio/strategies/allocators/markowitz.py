"""Mean against variance."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics import mean_variance
from portfolio.numerics.compiler import kernel
from portfolio.numerics.working_set import Solver, new_solver
from portfolio.strategies.allocators.refitting import Refitted, Sample, take_in
from portfolio.strategies.capped import Capped
from portfolio.strategies.parameters import number

type State = tuple[Sample, Solver, float, Floats]


class Markowitz(Refitted, Capped):
    """Long-only mean-variance.

    Maximise mean - risk_aversion * variance / 2, from the window's sample mean and covariance.
    """

    key = "markowitz"
    paper = "Markowitz 1952"
    work = "O(window n) for each Newton step of a refit"
    quadratic = True
    risk_aversion: float = number(3.0, "weight of the variance against the mean")

    def init(self, n_assets: int) -> State:
        sample = self.new_sample(n_assets)
        return sample, new_solver(self.feasible), self.risk_aversion, np.zeros_like(sample.periods)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        sample, solver, risk_aversion, scratch = state
        if take_in(sample, ratios):
            mean_variance.solve(solver, sample.periods, risk_aversion, scratch, weights)
