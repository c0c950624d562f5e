"""Newton steps on the few assets that matter, for a concave objective on a feasible set."""

from typing import Any, NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, Ints
from portfolio.errors import SolverError
from portfolio.numerics import quadratic
from portfolio.numerics.compiler import kernel
from portfolio.numerics.log_gradient import BLOCK, Scratch, new_scratch
from portfolio.numerics.quadratic import Quadratic
from portfolio.numerics.vectors import dot, fill

TIE_RIDGE = 1e-8  # among equally good portfolios, this picks the one nearest to uniform
ROUNDING_ALLOWANCE = 1e3  # times the tolerance: accepted once Newton steps no longer help


class Solver(NamedTuple):
    feasible: Any  # a FeasibleSet
    step: Quadratic
    chosen: Ints  # the working set
    size: Ints  # of the working set; 0 when the Hessian no longer fits the periods
    gradient: Floats
    previous: Floats
    local: Floats  # weights on the working set
    slack: Floats  # one cell: a duality gap that is near enough, if more than `tolerance`
    block: Floats  # working set x a block of periods
    scratch: Scratch


def new_solver(feasible: Any) -> Solver:
    n_assets = len(feasible.centre)
    capacity = min(n_assets, limits.QUADRATIC_ASSETS)
    return Solver(
        feasible,
        quadratic.new_quadratic(capacity),
        np.zeros(capacity, dtype=np.int64),
        np.zeros(1, dtype=np.int64),
        np.zeros(n_assets),
        np.zeros(n_assets),
        np.zeros(capacity),
        np.zeros(1),
        np.zeros((capacity, BLOCK)),
        new_scratch(n_assets),
    )


@kernel
def tolerance(periods: int, ridge: float) -> float:
    """The duality gap to reach: 1e-10, plus what rounding adds to a long sum."""
    return 1e-10 + 2e-15 * (periods + ridge)


@kernel
def covers(solver: Solver, asset: int) -> bool:
    for j in range(solver.size[0]):
        if solver.chosen[j] == asset:
            return True
    return False


@kernel
def choose(solver: Solver, weights: Floats) -> None:
    """The assets held, and about as many again of those that would help most. Their Hessian starts at 0."""
    gradient = solver.gradient
    chosen = solver.chosen
    size = 0
    for i in range(len(weights)):
        if weights[i] > 0.0 or not solver.feasible.sparse:
            if size == len(chosen):
                raise SolverError("the best constant portfolio holds more assets than the solver's limit")
            chosen[size] = i
            size += 1
    solver.size[0] = size
    level = dot(gradient, weights)
    for _ in range(min(size + 3, len(chosen) - size)):
        entering = -1
        steepest = level
        for i in range(len(weights)):
            if gradient[i] > steepest and weights[i] == 0.0 and not covers(solver, i):
                entering = i
                steepest = gradient[i]
        if entering < 0:
            break
        chosen[solver.size[0]] = entering
        solver.size[0] += 1
    for j in range(solver.size[0]):
        fill(solver.step.matrix.rows[j, : solver.size[0]], 0.0)


@kernel
def add_block(solver: Solver, periods: int) -> None:
    """Add to the Hessian the outer products of the first columns of `solver.block`."""
    block = solver.block
    matrix = solver.step.matrix.rows
    for j in range(solver.size[0]):
        for k in range(j + 1):
            matrix[j, k] += dot(block[j, :periods], block[k, :periods])


@kernel
def finish_hessian(solver: Solver, ridge: float, weights: Floats) -> None:
    # Flat directions (duplicate assets, few periods) need some curvature to be solvable at all.
    # One of them is the weights themselves; a constant added everywhere changes nothing on the simplex.
    size = solver.size[0]
    matrix = solver.step.matrix.rows
    constant = 0.0
    for j in range(size):
        constant += weights[solver.chosen[j]] * weights[solver.chosen[j]] * matrix[j, j]
    for j in range(size):
        for k in range(j + 1):
            matrix[k, j] = matrix[j, k] = matrix[j, k] + constant
        matrix[j, j] += max(ridge, 1e-10 * matrix[j, j])
    quadratic.replaced(solver.step, size)


@kernel
def newton_step(solver: Solver, weights: Floats) -> None:
    """Move the weights to the best point of the quadratic model, from `solver.gradient`."""
    local = solver.local[: solver.size[0]]
    for j in range(len(local)):
        local[j] = weights[solver.chosen[j]]
        solver.step.slope[j] = -solver.gradient[solver.chosen[j]]
    solver.feasible.minimise(solver.step, local, quadratic.NO_PATIENCE)
    for j in range(len(local)):
        weights[solver.chosen[j]] = local[j]
