"""Weights refitted on a trailing window."""

from typing import NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, Ints
from portfolio.numerics import log_optimal, mean_variance
from portfolio.numerics.compiler import kernel
from portfolio.numerics.read_only import read_only
from portfolio.numerics.vectors import copy
from portfolio.numerics.working_set import TIE_RIDGE, Solver, new_solver
from portfolio.strategies.capped import Capped
from portfolio.strategies.parameters import number, whole


class Sample(NamedTuple):
    ratios: Floats  # a ring of the latest periods
    seen: Ints
    refit: int


@kernel
def _take_in(sample: Sample, ratios: Floats) -> bool:
    """Whether a fit is due."""
    copy(sample.ratios[sample.seen[0] % len(sample.ratios)], ratios)
    sample.seen[0] += 1
    since_full = sample.seen[0] - len(sample.ratios)
    return since_full >= 0 and since_full % sample.refit == 0


class _Refitted(Capped):
    work = "O(window n) for each Newton step of a refit"
    quadratic = True
    window: int = whole(60, "periods to fit on; uniform until there are so many", least=2, most=limits.WINDOW)
    refit: int = whole(20, "periods between fits")

    def new_sample(self, n_assets: int) -> Sample:
        return Sample(np.zeros((self.window, n_assets)), np.zeros(1, dtype=np.int64), self.refit)


class Markowitz(_Refitted):
    """Long-only mean-variance.

    Maximise mean - risk_aversion * variance / 2, from the window's sample mean and covariance.
    """

    key = "markowitz"
    paper = "Markowitz 1952"
    risk_aversion: float = number(3.0, "weight of the variance against the mean")

    def init(self, n_assets: int) -> tuple[Sample, Solver, float, Floats]:
        sample = self.new_sample(n_assets)
        return sample, new_solver(self.feasible), self.risk_aversion, np.zeros_like(sample.ratios)

    @staticmethod
    @kernel
    def update(state: tuple[Sample, Solver, float, Floats], ratios: Floats, weights: Floats) -> None:
        sample, solver, risk_aversion, scratch = state
        if _take_in(sample, ratios):
            mean_variance.solve(solver, sample.ratios, risk_aversion, scratch, weights)


class Kelly(_Refitted):
    """Long-only Kelly.

    The best constant portfolio of the window.
    """

    key = "kelly"
    paper = "Kelly 1956"

    def init(self, n_assets: int) -> tuple[Sample, Solver, Ints]:
        return self.new_sample(n_assets), new_solver(self.feasible), np.arange(self.window)

    @staticmethod
    @kernel
    def update(state: tuple[Sample, Solver, Ints], ratios: Floats, weights: Floats) -> None:
        sample, solver, rows = state
        if _take_in(sample, ratios):
            log_optimal.solve_afresh(solver, read_only(sample.ratios), rows, TIE_RIDGE, weights)
