"""The most growth over the window."""

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics import log_optimal
from portfolio.numerics.compiler import kernel, read_only
from portfolio.numerics.working_set import TIE_RIDGE, Solver, new_solver
from portfolio.strategies.allocators.refitting import Refitted, Sample, take_in
from portfolio.strategies.capped import Capped

type State = tuple[Sample, Solver, Ints]


class Kelly(Refitted, Capped):
    """Long-only Kelly.

    The best constant portfolio of the window.
    """

    key = "kelly"
    paper = "Kelly 1956"
    work = "O(window n) for each Newton step of a refit"
    quadratic = True

    def init(self, n_assets: int) -> State:
        return self.new_sample(n_assets), new_solver(self.feasible), np.arange(self.window)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        sample, solver, rows = state
        if take_in(sample, ratios):
            log_optimal.solve_afresh(solver, read_only(sample.periods), rows, TIE_RIDGE, weights)
