"""Online Newton Step: the theorem's constants, and its bounds."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.theory.bound import DIAMETER, Bound, Failure, Trajectory, centred


def theorem_gamma(n_assets: int, spread: float) -> float:
    return min(1, 1 / (4 * spread * math.sqrt(n_assets) * DIAMETER)) / 2


def theorem_epsilon(gamma: float) -> float:
    return 1 / (gamma * DIAMETER) ** 2


def bounds(run: Trajectory, gamma: float, epsilon: float, spread: float) -> list[Bound]:
    n, needed = run.n_assets, theorem_gamma(run.n_assets, spread)
    # The proof's bound grows with T, so its value at T = 4 covers the first three periods.
    worst = 5 * (1 + spread * math.sqrt(n) * DIAMETER) * n * np.log(np.maximum(run.dates, 4))
    if math.isclose(gamma, needed) and math.isclose(epsilon, theorem_epsilon(needed)):
        failure = run.gradient_failure(spread)
    else:
        failure = Failure(0, f"it needs the theorem's gamma = {needed:.4g} and its epsilon")
    realised = _log_determinants(run, epsilon) / (2 * gamma) + gamma * epsilon * (1 - 1 / n) / 2
    return [Bound("worst_case", worst, failure), Bound("realised", realised, _gamma_failure(run, gamma))]


def _log_determinants(run: Trajectory, epsilon: float) -> Floats:
    """ln det(A / epsilon) at each date, with centred gradients."""
    matrix, logs, start = np.eye(run.n_assets), [], 0
    for stop in run.dates:
        for gradients, _ in run.blocks(start, stop):
            scaled = centred(gradients) / math.sqrt(epsilon)
            matrix += scaled.T @ scaled
        # Rounding may only raise a bound, and must not make the matrix indefinite.
        padded = matrix + np.diag(np.full(run.n_assets, 1e-14 * matrix.trace()))
        logs.append(np.linalg.slogdet(padded).logabsdet)
        start = stop
    return np.array(logs)


def _gamma_failure(run: Trajectory, gamma: float) -> Failure | None:
    if gamma > 1:
        return Failure(0, "it needs gamma <= 1")
    excess = np.maximum(run.each(lambda g, _: g.max(axis=1)) - 1, 0)
    small = excess < 1e-4  # there the exact ratio below is lost to rounding, and 1 - z is under it
    allowed = np.where(small, 1 - excess, 2 * (excess - np.log1p(excess)) / np.where(small, 1, excess) ** 2)
    if (gamma <= allowed).all():
        return None
    period = int(np.argmax(~(gamma <= allowed)))
    reason = (
        f"an asset beat the portfolio by {excess[period]:.1%}, which needs gamma <= {allowed[period]:.4g}"
    )
    return Failure(period + 1, reason)
