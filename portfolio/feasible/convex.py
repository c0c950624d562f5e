"""The best constant portfolio of a feasible set, through cvxpy.

It is a short sequence of quadratic programmes: written with exponential cones it is slower, and its answer
is inexact enough to beat the true optimum. Every answer is cleaned, and accepted only on its duality gap.
"""

import math
import warnings
from typing import Any

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.errors import SolverError
from portfolio.feasible import FeasibleSet, Polytope, nearest, optimality_gap

GAP_TOLERANCE = 1e-7
_FIRST_WORKING_SET = 40
_TIGHT = {"tol_gap_abs": 1e-13, "tol_gap_rel": 1e-13, "tol_feas": 1e-13}


def log_wealth_gradient(ratios: Floats, weights: Floats) -> Floats:
    return (1 / (ratios @ weights)) @ ratios - len(ratios)


def log_optimal(feasible: FeasibleSet, ratios: Floats) -> Floats:
    """Maximise the sum of ln(ratios @ weights)."""
    if not (survivable := ratios.any(axis=1)).all():
        ratios = ratios[survivable]
    weights = feasible.centre.copy()
    gap = math.inf
    for _ in range(200):
        growth = ratios @ weights
        gradient = log_wealth_gradient(ratios, weights)
        gap = optimality_gap(feasible, gradient, weights)
        if gap <= GAP_TOLERANCE * max(1.0, len(ratios) / 1000):
            return weights
        chosen = _working_set(feasible, gradient, weights)
        excess = ratios[:, chosen] / growth[:, None] - 1
        proposal = _maximise(feasible, excess, gradient[chosen], chosen)
        kept = float((ratios @ proposal / growth).min())
        # A step that at most halves any period's growth is sure to gain.
        weights = proposal if kept >= 0.5 else weights + (proposal - weights) * 0.5 / (1 - kept)
    raise SolverError(f"cvxpy stopped {gap:.2g} short of the best constant portfolio in log wealth")


def _working_set(feasible: FeasibleSet, gradient: Floats, weights: Floats) -> Ints:
    """The assets held and the most promising others."""
    if not feasible.sparse:
        return np.arange(len(weights))
    held = (weights > 0) & (np.ptp(weights) > 0)  # the uniform start says nothing
    size = _FIRST_WORKING_SET
    while size < 1.5 * held.sum():
        size *= 2
    return np.sort(np.lexsort((-gradient, ~held))[:size])


def _maximise(feasible: FeasibleSet, root: Floats, linear: Floats, chosen: Ints) -> Floats:
    """Maximise linear.x - |root x|^2 / 2 over the chosen assets."""
    import cvxpy

    root = np.asarray(np.linalg.qr(root, mode="r"))
    size = max(float(np.abs(linear).max()), float(np.abs(root).max()) ** 2)
    unknown = cvxpy.Variable(len(chosen))
    objective = (linear / size) @ unknown - cvxpy.sum_squares((root / math.sqrt(size)) @ unknown) / 2
    problem = cvxpy.Problem(cvxpy.Maximize(objective), _constraints(feasible, unknown))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # "may be inaccurate": the gap decides that
            problem.solve(solver=cvxpy.CLARABEL, **_TIGHT)
    except cvxpy.SolverError as error:
        raise SolverError(t"cvxpy failed: {error}") from None
    answer = unknown.value
    if answer is None:
        raise SolverError(f"cvxpy ended with status '{problem.status}'")
    weights = np.zeros_like(feasible.centre)
    weights[chosen] = np.where(answer > 1e-11, answer, 0.0)
    return weights / weights.sum() if feasible.sparse else nearest(feasible, weights)


def _constraints(feasible: FeasibleSet, weights: Any) -> list[Any]:
    if not isinstance(feasible, Polytope):
        return [weights >= 0, weights.sum() == 1]
    lower, upper, rows, least, most = feasible.limits
    constraints = [weights >= lower, weights <= upper, weights.sum() == 1]
    for members, low, high in zip(rows[1:], least[1:], most[1:], strict=True):
        constraints += [members @ weights >= max(low, 0.0), members @ weights <= min(high, 1.0)]
    return constraints
