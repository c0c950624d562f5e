"""Every long-only, fully invested portfolio."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics import quadratic, simplex
from portfolio.numerics.compiler import kernel_method
from portfolio.numerics.vectors import dot, fill, largest, position_of_largest


class Simplex(NamedTuple):
    centre: Floats  # the point nearest to equal weights, where rules start
    sparse: bool = True  # its corners hold one asset each, so a solver can ignore most assets

    @classmethod
    def of(cls, n_assets: int) -> Simplex:
        return cls(np.full(n_assets, 1 / n_assets))

    @property
    def identity(self) -> bytes:
        """The same for two sets of the same assets only if they are equal."""
        return b""

    def fresh(self) -> Simplex:
        """The same set, with no memory of earlier projections."""
        return self

    @kernel_method
    def project(self, point: Floats) -> None:
        """Move a point to the nearest one in the set."""
        simplex.project(point)

    @kernel_method
    def project_kl(self, logs: Floats, weights: Floats) -> None:
        """Write the weights nearest to exp(logs) in relative entropy. The logs may shift by a constant."""
        simplex.softmax(logs, 1.0, weights)

    @kernel_method
    def minimise(self, problem: quadratic.Quadratic, point: Floats, patience: np.int64) -> None:
        """Move a point of the set to a quadratic's minimum on it: a projection in the matrix's norm."""
        quadratic.minimise(problem, point, patience)

    @kernel_method
    def maximise(self, gradient: Floats, point: Floats) -> None:
        """Move a point of the set to one at which a linear function is largest."""
        fill(point, 0.0)
        point[position_of_largest(gradient)] = 1.0

    @kernel_method
    def gap(self, gradient: Floats, weights: Floats) -> float:
        """A bound on what a linear function gains from these weights to its maximum."""
        return largest(gradient) - dot(gradient, weights)
