"""Every long-only, fully invested portfolio."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics import quadratic, simplex
from portfolio.numerics.compiler import kernel_method


class Simplex(NamedTuple):
    n_assets: int

    def centre(self) -> Floats:
        """The point nearest to equal weights, where rules start."""
        return np.full(self.n_assets, 1 / self.n_assets)

    def new_curvature(self, epsilon: float) -> quadratic.Quadratic:
        """The matrix epsilon I, ready to grow by outer products and to be used by `minimise`."""
        curvature = quadratic.new_quadratic(self.n_assets)
        np.fill_diagonal(curvature.matrix, epsilon)
        return curvature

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
