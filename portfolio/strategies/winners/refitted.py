"""Weights refitted on a trailing window through cvxpy."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats
from portfolio.feasible.convex import ConvexSolver
from portfolio.strategies.capped import Capped
from portfolio.strategies.parameters import number, whole


@dataclass
class State:
    solver: ConvexSolver
    recent: deque[Floats]
    seen: int = 0


class _Refitted(Capped):
    work = "a cvxpy solve at each refit"
    quadratic = True
    window: int = whole(60, "periods to fit on; uniform until there are so many", least=2, most=limits.WINDOW)
    refit: int = whole(20, "periods between fits")

    def init(self, n_assets: int) -> State:
        return State(ConvexSolver(self.feasible), deque(maxlen=self.window))

    def update(self, state: State, ratios: Floats, weights: Floats) -> None:
        state.recent.append(ratios)
        state.seen += 1
        if state.seen >= self.window and (state.seen - self.window) % self.refit == 0:
            weights[:] = self.fit(state.solver, np.array(state.recent))

    def fit(self, solver: ConvexSolver, ratios: Floats) -> Floats:
        raise NotImplementedError


class Markowitz(_Refitted):
    """Long-only mean-variance.

    Maximise mean - risk_aversion * variance / 2, from the window's sample mean and covariance.
    """

    key = "markowitz"
    paper = "Markowitz 1952"
    risk_aversion: float = number(3.0, "weight of the variance against the mean")

    def fit(self, solver: ConvexSolver, ratios: Floats) -> Floats:
        return solver.mean_variance(ratios - 1, self.risk_aversion)


class Kelly(_Refitted):
    """Long-only Kelly.

    The best constant portfolio of the window.
    """

    key = "kelly"
    paper = "Kelly 1956"

    def fit(self, solver: ConvexSolver, ratios: Floats) -> Floats:
        return solver.log_optimal(ratios)
