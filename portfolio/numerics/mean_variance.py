"""Maximise mean - risk_aversion * variance / 2 on a feasible set, to a duality gap, on a working set."""

import math

from portfolio.arrays import Floats
from portfolio.errors import SolverError
from portfolio.numerics import working_set
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.log_gradient import BLOCK
from portfolio.numerics.vectors import add_scaled, copy, dot, fill, largest_magnitude, plus, scale
from portfolio.numerics.working_set import ROUNDING_ALLOWANCE, TIE_RIDGE, Solver

_FEW = 128  # assets, on which a Newton step is always cheap


@kernel
def solve(solver: Solver, ratios: Floats, risk_aversion: float, root: Floats, weights: Floats) -> None:
    """Write the optimum for the sample mean and covariance. `root` is scratch, of the ratios' shape."""
    _standardise(ratios, risk_aversion, solver.previous, root)
    maximise(solver, solver.previous, root, TIE_RIDGE, weights)


@large_kernel
def maximise(solver: Solver, mean: Floats, root: Floats, ridge: float, weights: Floats) -> None:
    """Write the optimum of mean.x - |root x|^2 / 2 - ridge |x|^2 / 2, whose terms should be near 1."""
    riskiest = 0.0
    curvature = ridge  # at least the largest in any direction
    for row in range(len(root)):
        riskiest = max(riskiest, largest_magnitude(root[row]))
        curvature += dot(root[row], root[row])
    rounds = 30.0 * math.sqrt(curvature / ridge)  # in which `_ascend` gains 13 digits
    best = math.inf
    has_ascended = False
    copy(weights, solver.feasible.centre)
    for iteration in range(400):
        _write_gradient(mean, root, ridge, weights, solver.gradient)
        gap = solver.feasible.gap(solver.gradient, weights)
        aim = working_set.tolerance(len(root), riskiest * _terms(root, weights))
        if gap <= aim or 0.5 * best <= gap <= ROUNDING_ALLOWANCE * aim:
            return
        if iteration == 0:  # from one promising corner, so that the working set stays small
            solver.feasible.maximise(solver.gradient, weights)
            continue
        best = min(best, gap)
        working_set.choose(solver, weights)
        size = solver.size[0]
        if not has_ascended and size > _FEW and 3.0 * size**3 > rounds * root.size:
            _ascend(solver, mean, root, ridge, curvature, int(rounds), weights)
            has_ascended = True
        else:
            _build_hessian(solver, root, ridge, weights)
            working_set.newton_step(solver, weights)
    raise SolverError("the mean-variance portfolio did not converge")


@kernel
def _write_gradient(mean: Floats, root: Floats, ridge: float, weights: Floats, gradient: Floats) -> None:
    copy(gradient, mean)
    add_scaled(gradient, -ridge, weights)
    for row in range(len(root)):
        add_scaled(gradient, -dot(root[row], weights), root[row])


@kernel
def _terms(root: Floats, weights: Floats) -> float:
    """The size of what is summed in root x, which sets the gradient's rounding."""
    terms = 0.0
    for row in range(len(root)):
        for i in range(len(weights)):
            terms = plus(terms, abs(root[row, i]) * weights[i])
    return terms


@kernel
def _ascend(
    solver: Solver, mean: Floats, root: Floats, ridge: float, curvature: float, rounds: int, weights: Floats
) -> None:
    """Nesterov's projected gradient. A strong ridge makes it quick, and holds too many assets for Newton."""
    ahead = solver.local
    slowness = math.sqrt(curvature / ridge)
    momentum = (slowness - 1.0) / (slowness + 1.0)
    copy(ahead, weights)
    for _ in range(rounds):
        _write_gradient(mean, root, ridge, ahead, solver.gradient)
        add_scaled(ahead, 1.0 / curvature, solver.gradient)
        solver.feasible.project(ahead)
        for i in range(len(weights)):
            move = ahead[i] - weights[i]
            weights[i] = ahead[i]
            ahead[i] += momentum * move


@kernel
def _standardise(ratios: Floats, risk_aversion: float, mean: Floats, root: Floats) -> None:
    """Write the objective as mean.x - |root x|^2 / 2, with a largest mean of 1."""
    fill(mean, 0.0)
    for row in range(len(ratios)):
        for i in range(len(mean)):
            mean[i] += (ratios[row, i] - 1.0) / len(ratios)
    size = 1e-9  # a smaller mean is mostly rounding
    for i in range(len(mean)):
        size = max(size, abs(mean[i]))
    factor = math.sqrt(risk_aversion / (len(ratios) - 1) / size)
    for row in range(len(ratios)):
        for i in range(len(mean)):
            root[row, i] = (ratios[row, i] - 1.0 - mean[i]) * factor
    scale(mean, 1.0 / size)


@kernel
def _build_hessian(solver: Solver, root: Floats, ridge: float, weights: Floats) -> None:
    for first in range(0, len(root), BLOCK):
        periods = min(BLOCK, len(root) - first)
        for j in range(solver.size[0]):
            for s in range(periods):
                solver.block[j, s] = root[first + s, solver.chosen[j]]
        working_set.add_block(solver, periods)
    working_set.finish_hessian(solver, ridge, weights)
