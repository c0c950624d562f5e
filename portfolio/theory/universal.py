"""The bounds of Cover's universal portfolio."""

import math
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from portfolio.arrays import Floats
from portfolio.theory.bound import Bound, Failure, Trajectory

Rule: TypeAlias = Callable[[int], tuple[Floats, Floats]]  # from a count to points and their masses


def bounds(run: Trajectory, prior: str, points: int, rule: Rule | None) -> list[Bound]:
    """`rule` is the quadrature that stood in for the integral; None if it was sampled."""
    n = run.n_assets
    if prior == "uniform":
        worst, least_density = (n - 1) * np.log(run.dates + 1.0), 0.0
    else:
        worst = (n - 1) / 2 * np.log(run.dates + 1.0) + math.log(2)
        least_density = n / 2 * math.log(n / math.pi) + math.lgamma(n / 2) - math.lgamma(n)
    # Portfolios a share a of the way from the best one to anywhere fill a^(n-1) of the simplex.
    shortfall = run.each(lambda g, _: 1 - g.min(axis=1) / g.max(axis=1))
    shares = np.geomspace(1 / (len(shortfall) + 2), 1 - 1e-9, 40)
    options = [-(n - 1) * math.log(share) - run.summed(np.log1p(-share * shortfall)) for share in shares]
    realised = np.min(options, axis=0) - least_density
    failure, on = (_unresolved(run, points, rule), "regret") if rule else (None, "exact_integral_regret")
    return [Bound("worst_case", worst, failure, on), Bound("realised", realised, failure, on)]


def _unresolved(run: Trajectory, points: int, rule: Rule) -> Failure | None:
    """The first date at which a coarser rule disagrees, so that the integral is not exact."""
    coarse = _log_integrals(run, *rule(points // 2))
    if (np.abs(coarse) <= 1e-6).all():
        return None
    # Against the rule itself, not the run: a faulty update must not excuse itself from its bound.
    agrees = np.abs(coarse - _log_integrals(run, *rule(points))) <= 1e-6
    period = int(np.append(0, run.dates)[agrees.argmin()]) + 1
    reason = "the quadrature no longer resolves the integral; raise points"
    return None if agrees.all() else Failure(period, reason)


def _log_integrals(run: Trajectory, points: Floats, masses: Floats) -> Floats:
    """A rule's log wealth at each date, less the run's."""
    log_wealth, integrals, start = np.log(masses), [], 0
    for stop in run.dates:
        for gradients, _ in run.blocks(start, stop):
            for rows in np.array_split(gradients, len(gradients) // 16 + 1):
                log_wealth = log_wealth + np.log((rows @ points.T).prod(axis=0))
        integrals.append(np.logaddexp.reduce(log_wealth))
        start = stop
    return np.array(integrals)
