"""Maximise mean - risk_aversion * variance / 2 on a feasible set, to a duality gap, on a working set."""

import math

from portfolio.arrays import Floats
from portfolio.errors import SolverError
from portfolio.numerics import working_set
from portfolio.numerics.compiler import kernel
from portfolio.numerics.log_gradient import BLOCK
from portfolio.numerics.vectors import add_scaled, copy, dot, fill, plus, scale
from portfolio.numerics.working_set import ROUNDING_ALLOWANCE, TIE_RIDGE, Solver


@kernel
def solve(solver: Solver, ratios: Floats, risk_aversion: float, root: Floats, weights: Floats) -> None:
    """Write the optimum for the sample mean and covariance. `root` is scratch, of the ratios' shape."""
    mean = solver.previous
    best = math.inf
    riskiest = _standardise(ratios, risk_aversion, mean, root)
    copy(weights, solver.feasible.centre)
    for iteration in range(400):
        copy(solver.gradient, mean)
        add_scaled(solver.gradient, -TIE_RIDGE, weights)
        terms = 0.0
        for row in range(len(root)):
            add_scaled(solver.gradient, -dot(root[row], weights), root[row])
            for i in range(len(weights)):
                terms = plus(terms, abs(root[row, i]) * weights[i])
        gap = solver.feasible.gap(solver.gradient, weights)
        aim = working_set.tolerance(len(root), riskiest * terms)  # it allows for the gradient's rounding
        if gap <= aim or 0.5 * best <= gap <= ROUNDING_ALLOWANCE * aim:
            return
        if iteration == 0:  # from one promising corner, so that the working set stays small
            solver.feasible.maximise(solver.gradient, weights)
        else:
            best = min(best, gap)
            _build_hessian(solver, root, weights)
            working_set.newton_step(solver, weights)
    raise SolverError("the mean-variance portfolio did not converge")


@kernel
def _standardise(ratios: Floats, risk_aversion: float, mean: Floats, root: Floats) -> float:
    """Write the objective as mean.x - |root x|^2 / 2, with a largest mean of 1. Returns the largest root."""
    fill(mean, 0.0)
    for row in range(len(ratios)):
        for i in range(len(mean)):
            mean[i] += (ratios[row, i] - 1.0) / len(ratios)
    size = 1e-9  # a smaller mean is mostly rounding
    riskiest = 0.0
    for i in range(len(mean)):
        size = max(size, abs(mean[i]))
    factor = math.sqrt(risk_aversion / (len(ratios) - 1) / size)
    for row in range(len(ratios)):
        for i in range(len(mean)):
            root[row, i] = (ratios[row, i] - 1.0 - mean[i]) * factor
            riskiest = max(riskiest, abs(root[row, i]))
    scale(mean, 1.0 / size)
    return riskiest


@kernel
def _build_hessian(solver: Solver, root: Floats, weights: Floats) -> None:
    working_set.choose(solver, weights)
    for first in range(0, len(root), BLOCK):
        periods = min(BLOCK, len(root) - first)
        for j in range(solver.size[0]):
            for s in range(periods):
                solver.block[j, s] = root[first + s, solver.chosen[j]]
        working_set.add_block(solver, periods)
    working_set.finish_hessian(solver, TIE_RIDGE, weights)
