"""Follow the leader, with and without a regulariser, on the true losses."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics import entropic, log_optimal, working_set
from portfolio.numerics.compiler import kernel_with
from portfolio.strategies.base import Strategy
from portfolio.strategies.convex.regularised import Regularised
from portfolio.strategies.parameters import choice
from portfolio.theory import regularised
from portfolio.theory.bound import Bound, Trajectory

type EntropicState = tuple[entropic.Entropic, float]


class State(NamedTuple):
    solver: working_set.Solver
    ridge: float


@kernel_with(allocates=True)
def follow_leader(state: State, history: Floats, weights: Floats) -> None:
    log_optimal.follow(state.solver, history, np.arange(len(history)), state.ridge, weights)


@kernel_with(allocates=True)
def follow_entropic_leader(state: EntropicState, history: Floats, weights: Floats) -> None:
    solver, eta = state
    entropic.extend_hessian(solver, history[-1], weights)
    entropic.solve(solver, history, np.arange(len(history)), eta, weights)


class FTL(Strategy):
    """Follow the leader.

    Hold the best constant portfolio of the past; ties go to the one nearest to uniform.
    """

    key = "ftl"
    under_mandate = "native"
    paper = "Gaivoronski, Stella 2000"
    work = "O(t n)"
    quadratic = rereads_history = True
    update = staticmethod(follow_leader)

    def init(self, n_assets: int) -> State:
        return State(working_set.new_solver(self.feasible), working_set.TIE_RIDGE)


class FTRL(Regularised):
    """Follow the regularised leader.

    Minimise R(x) plus the true past losses, to a duality gap of 1e-10. R is sum x ln x / eta for the
    entropy, or |x|^2 / (2 eta) for l2. Under a mandate only the entropy is projected: l2 is native, and
    minimises within the limits.
    """

    key = "ftrl"
    paper = "Shalev-Shwartz 2012"
    guarantee = "range of R + eta T L^2"
    work = "O(t n + n^2)"
    quadratic = rereads_history = True
    regularizer: str = choice("the regulariser R", "entropy", "l2")

    @property
    def entropic(self) -> bool:
        return self.regularizer == "entropy"

    @property
    def under_mandate(self) -> str:  # type: ignore[override]
        return "projected" if self.entropic else "native"

    @property
    def update(self) -> object:  # type: ignore[override]
        return follow_entropic_leader if self.entropic else follow_leader

    def init(self, n_assets: int) -> State | EntropicState:
        if self.entropic:
            return entropic.new_entropic(n_assets), self.rate(n_assets)
        return State(working_set.new_solver(self.feasible), 1 / self.rate(n_assets))

    def tuned_rate(self, n_assets: int, horizon: int) -> float:
        return regularised.tuned_rate(n_assets, horizon, self.spread, entropic=self.entropic)

    def bounds(self, run: Trajectory) -> list[Bound]:
        eta = self.rate(run.n_assets)
        aim = working_set.tolerance(len(run.ratios), 0.0 if self.entropic else 1 / eta)
        gap = working_set.ROUNDING_ALLOWANCE * aim
        return regularised.bounds(run, eta, self.spread, entropic=self.entropic, gap=gap)
