"""The best constant portfolio up to each of some dates. Without pandas, for a second process's sake."""

from typing import NamedTuple

import numpy as np

from portfolio import parallel, progress
from portfolio.arrays import Floats, Ints, frozen
from portfolio.feasible import FeasibleSet, optimality_gap
from portfolio.numerics import log_optimal
from portfolio.numerics.compiler import compiled
from portfolio.numerics.working_set import TIE_RIDGE, Solver, new_solver
from portfolio.theory.bound import centred, squared_norm

# The duality gap that is allowed before the last date. The error in log wealth is about its square.
_CURVE_GAP = 1e-6


class Best(NamedTuple):
    """The best constant portfolio of the periods up to each date."""

    log_wealth: Floats  # less the penalty, if there is one
    weights: Floats  # at the last date
    gap: float  # the most that any constant portfolio could add to its log wealth there


def penalties(weights: Floats, penalty: float) -> Floats:
    """For each row, less that of equal weights: a constant, which would drown the regret in rounding."""
    return penalty * squared_norm(centred(weights)) / 2


def solve_each(ratios: Floats, feasible: FeasibleSet, dates: Ints, penalty: float = 0.0) -> Best:
    table = frozen(ratios)
    n_assets = ratios.shape[1]
    feasible = feasible.fresh()
    solver = new_solver(feasible)
    weights = np.zeros(n_assets)
    rows = np.arange(dates[-1])
    log_wealth = np.empty(len(dates))
    done = 0
    ridge = 0.0
    with progress.task("Best portfolio in hindsight", len(dates)) as advance:
        for position, stop in enumerate(dates):
            parallel.checkpoint()
            earlier_ridge = ridge
            ridge = max(penalty * stop, TIE_RIDGE)
            solver.gradient[:] -= (ridge - earlier_ridge) * weights
            solver.slack[0] = _CURVE_GAP if stop < dates[-1] else 0.0
            if done and feasible.sparse:
                log_optimal.forget_hessian(solver)
            elif done:  # the Hessian is over every asset, and too costly to build anew
                _extend_hessian(solver, table[done:stop], weights)
            _solve(solver, table, rows[:stop], done, ridge, weights)
            held = np.flatnonzero(weights)
            growth = (
                table[:stop, held] @ weights[held] if 8 * len(held) < n_assets else table[:stop] @ weights
            )
            with np.errstate(divide="ignore"):
                log_wealth[position] = np.log(growth).sum()
            if penalty:
                log_wealth[position] -= stop * penalties(weights[None], penalty)[0]
            done = int(stop)
            advance(1)
    # The solver's gradient includes its ridge; the gap is that of the loss itself.
    gradient = solver.gradient + (ridge - penalty * done) * weights
    return Best(log_wealth, weights, optimality_gap(feasible, gradient, weights))


@compiled
def _solve(solver: Solver, table: Floats, rows: Ints, known: int, ridge: float, weights: Floats) -> None:
    if known == 0:
        log_optimal.solve_afresh(solver, table, rows, ridge, weights)
    else:
        log_optimal.catch_up(solver, table, rows, known, ridge, weights)


@compiled
def _extend_hessian(solver: Solver, table: Floats, weights: Floats) -> None:
    for row in range(len(table)):
        log_optimal.extend_hessian(solver, table[row], weights)
