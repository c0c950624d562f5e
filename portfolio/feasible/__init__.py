"""The set K of portfolios that may be held, as a value that a rule keeps in its state.

Both kinds have the same methods, and compiled code picks them by class: with no mandate, none of the
polytope's code is compiled or run.
"""

from typing import TypeAlias

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible.polytope import Polytope
from portfolio.feasible.simplex import Simplex
from portfolio.numerics.compiler import compiled

type FeasibleSet = Simplex | Polytope


@compiled
def project_rows(feasible: FeasibleSet, points: Floats) -> None:
    """Move each row to the nearest point of the set."""
    for row in range(len(points)):
        feasible.project(points[row])


def nearest(feasible: FeasibleSet, point: Floats) -> Floats:
    points = np.array([point])
    project_rows(feasible, points)
    return points[0]


@compiled
def optimality_gap(feasible: FeasibleSet, gradient: Floats, weights: Floats) -> float:
    """The most that a concave objective with this gradient at these weights can still gain in the set."""
    return max(feasible.gap(gradient, weights), 0.0)


def entropic_centre(feasible: FeasibleSet) -> Floats:
    """The point nearest to equal weights in relative entropy."""
    weights = feasible.centre.copy()
    if isinstance(feasible, Polytope):
        _project_kl(feasible, np.zeros(len(weights)), weights)
    return weights


@compiled
def _project_kl(feasible: FeasibleSet, logs: Floats, weights: Floats) -> None:
    feasible.project_kl(logs, weights)
