"""The part of the simplex that meets a mandate's limits. `Simplex` documents the methods."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SolverError
from portfolio.numerics import active_set, dual_projection
from portfolio.numerics.active_set import ActiveSet, new_active_set
from portfolio.numerics.compiler import kernel, kernel_method
from portfolio.numerics.dual_projection import Dual, new_dual
from portfolio.numerics.polytope import Constraints
from portfolio.numerics.quadratic import Quadratic
from portfolio.numerics.vectors import add_scaled, copy, dot, fill, largest, plus, total

# Projecting x + far * gradient nearly maximises the gradient. From very far, redundant limits can stall it.
_DISTANCES = (1e11, 1e8, 1e5, 1e2)


class Polytope(NamedTuple):
    """It remembers its last answers, so each rule or solver needs a `fresh` one."""

    limits: Constraints
    centre: Floats
    dual: Dual
    active: ActiveSet
    corner: Floats  # scratch
    sparse: bool = False

    @classmethod
    def of(cls, limits: Constraints, centre: Floats) -> Polytope:
        return cls(limits, centre, new_dual(limits), new_active_set(limits), np.zeros(len(centre)))

    @property
    def identity(self) -> bytes:
        return b"".join(part.tobytes() for part in self.limits)

    def fresh(self) -> Polytope:
        return Polytope.of(self.limits, self.centre)

    @kernel_method
    def project(self, point: Floats) -> None:
        if not try_projection(self.limits, self.dual, point):
            raise SolverError("the projection within the limits did not converge")

    @kernel_method
    def project_kl(self, logs: Floats, weights: Floats) -> None:
        multipliers = self.dual.multipliers
        top = largest(logs)
        for i in range(len(logs)):
            logs[i] -= top
        if dot(multipliers, multipliers) > 1e8:  # too large to start from without losing digits
            fill(multipliers, 0.0)
        copy(self.dual.z, logs)
        for row in range(len(multipliers)):
            add_scaled(self.dual.z, -multipliers[row], self.limits.rows[row])
        if not dual_projection.project(self.limits, self.dual, np.bool_(True), weights):
            raise SolverError("the projection within the limits did not converge")

    @kernel_method
    def minimise(self, problem: Quadratic, point: Floats, patience: np.int64) -> None:
        active_set.minimise(self.limits, self.active, problem, point)
        if abs(total(point) - 1.0) > 1e-12:  # rounding adds up over very many steps
            self.project(point)

    @kernel_method
    def maximise(self, gradient: Floats, point: Floats) -> None:
        copy(self.corner, point)
        _follow(self, gradient, self.corner, point)

    @kernel_method
    def gap(self, gradient: Floats, weights: Floats) -> float:
        far = _follow(self, gradient, weights, self.corner)
        gain = 0.0
        moved = 0.0
        level = dot(gradient, weights)
        for i in range(len(weights)):
            step = self.corner[i] - weights[i]
            gain = plus(gain, (gradient[i] - level) * step)
            moved = plus(moved, step * step)
        return gain + math.sqrt(2.0 * moved) / far  # the most that is left, in a set of diameter sqrt(2)


@kernel
def _follow(polytope: Polytope, gradient: Floats, start: Floats, end: Floats) -> float:
    """Go far along the gradient, and project. Returns how far."""
    level = dot(gradient, start)
    for far in _DISTANCES:
        for i in range(len(start)):
            end[i] = start[i] + far * (gradient[i] - level)
        if try_projection(polytope.limits, polytope.dual, end):
            return far
    raise SolverError("the projection within the limits did not converge")


@kernel
def try_projection(limits: Constraints, dual: Dual, point: Floats) -> bool:
    """The Euclidean projection, in place. False if nothing meets the limits."""
    copy(dual.z, point)
    fill(dual.multipliers, 0.0)
    return dual_projection.project(limits, dual, np.bool_(False), point)
