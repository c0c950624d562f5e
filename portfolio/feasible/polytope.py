"""The part of the simplex that meets a mandate's limits. `Simplex` documents the methods."""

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

# Projecting x + FAR * gradient maximises the gradient, to within 2 / FAR.
_FAR = 1e11


class Polytope(NamedTuple):
    """It remembers its last answers, so each rule or solver needs a `fresh` one."""

    limits: Constraints
    centre: Floats
    dual: Dual
    active: ActiveSet
    corner: Floats  # scratch
    sparse: bool = False

    @classmethod
    def of(cls, limits: Constraints, centre: Floats) -> "Polytope":
        return cls(limits, centre, new_dual(limits), new_active_set(limits), np.zeros(len(centre)))

    @property
    def identity(self) -> bytes:
        return b"".join(part.tobytes() for part in self.limits)

    def fresh(self) -> "Polytope":
        return Polytope.of(self.limits, self.centre)

    @kernel_method
    def project(self, point: Floats) -> None:
        if not try_projection(self.limits, self.dual, point):
            raise SolverError("the projection within the limits did not converge")

    @kernel_method
    def project_kl(self, logs: Floats, weights: Floats) -> None:
        multipliers, top = self.dual.multipliers, largest(logs)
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
        level = dot(gradient, point)
        for i in range(len(point)):
            point[i] += _FAR * (gradient[i] - level)
        self.project(point)

    @kernel_method
    def gap(self, gradient: Floats, weights: Floats) -> float:
        copy(self.corner, weights)
        self.maximise(gradient, self.corner)
        gain, level = 0.0, dot(gradient, weights)
        for i in range(len(weights)):
            gain = plus(gain, (gradient[i] - level) * (self.corner[i] - weights[i]))
        return gain + 2.0 / _FAR


@kernel
def try_projection(limits: Constraints, dual: Dual, point: Floats) -> bool:
    """The Euclidean projection, in place. False if nothing meets the limits."""
    copy(dual.z, point)
    fill(dual.multipliers, 0.0)
    return dual_projection.project(limits, dual, np.bool_(False), point)
