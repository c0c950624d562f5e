"""Online Newton Step: the theorem's constants, and its bounds."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.theory.bound import DIAMETER, Bound, Failure, Trajectory, centred, tightest


def theorem_gamma(n_assets: int, spread: float) -> float:
    return min(1, 1 / (4 * spread * math.sqrt(n_assets) * DIAMETER)) / 2


def theorem_epsilon(gamma: float) -> float:
    return 1 / (gamma * DIAMETER) ** 2


def largest_gamma(excess: Floats | float) -> Floats:
    """At which ln(1 + z) <= z - gamma z^2 / 2 for every z up to `excess`."""
    small = np.less(excess, 1e-4)  # there the exact ratio is lost to rounding, and 1 - z is under it
    return np.where(small, 1 - excess, 2 * (excess - np.log1p(excess)) / np.where(small, 1, excess) ** 2)


def tuned_constants(n_assets: int, horizon: int, spread: float) -> tuple[float, float]:
    """The gamma and epsilon that minimise the worst case at this horizon."""
    gamma = float(largest_gamma(spread - 1))
    total = horizon * _curvature(n_assets, spread)
    return gamma, 2 * n_assets / gamma**2 / (1 + math.sqrt(1 + 4 * n_assets / (total * gamma**2)))


def bounds(run: Trajectory, gamma: float, epsilon: float, spread: float) -> list[Bound]:
    n = run.n_assets
    allowed = float(largest_gamma(spread - 1))
    start = gamma * epsilon * (1 - 1 / n) / 2
    values = (n - 1) * np.log1p(run.dates * _curvature(n, spread) / epsilon) / (2 * gamma) + start
    too_bold = Failure(0, f"it needs gamma <= {allowed:.4g} (set by spread)")
    worst = [Bound("worst_case", values, run.range_failure(spread) if gamma <= allowed else too_bold)]
    if math.isclose(gamma, theorem_gamma(n, spread)) and math.isclose(epsilon, theorem_epsilon(gamma)):
        # The paper's bound is looser, and assumes less. Its value at T = 4 covers the first three periods.
        values = 5 * (1 + spread * math.sqrt(n) * DIAMETER) * n * np.log(np.maximum(run.dates, 4))
        worst.append(Bound("worst_case", values, run.gradient_failure(spread)))
    realised = _log_determinants(run, epsilon) / (2 * gamma) + start
    return [tightest(worst, run.dates), Bound("realised", realised, _gamma_failure(run, gamma))]


def _curvature(n_assets: int, spread: float) -> float:
    """The most that a period adds to the mean of A's n - 1 eigenvalues along the simplex."""
    return n_assets * (spread - 1) ** 2 / (4 * max(n_assets - 1, 1))


def _log_determinants(run: Trajectory, epsilon: float) -> Floats:
    """ln det(A / epsilon) at each date, with centred gradients."""
    matrix = np.eye(run.n_assets)
    logs = []
    start = 0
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
    allowed = largest_gamma(excess)
    if (gamma <= allowed).all():
        return None
    period = int(np.argmax(~(gamma <= allowed)))
    reason = (
        f"an asset beat the portfolio by {excess[period]:.1%}, which needs gamma <= {allowed[period]:.4g}"
    )
    return Failure(period + 1, reason)
