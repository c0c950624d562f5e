"""The bounds of Cover's universal portfolio."""

import math
from collections.abc import Callable

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.theory.bound import Bound, Failure, Trajectory

_STRIDE = 64
type Rule = Callable[[int], tuple[Floats, Floats]]  # from a count to points and their masses


def bounds(run: Trajectory, prior: str, points: int, rule: Rule | None) -> list[Bound]:
    """`rule` is the quadrature that stood in for the integral; None if it was sampled."""
    n = run.n_assets
    if prior == "uniform":
        worst = (n - 1) * np.log(run.dates + 1.0)
        least_density = 0.0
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
    """The first period in which a coarser rule disagrees, so that the integral is not exact."""
    coarse, fine = rule(points // 2), rule(points)
    dates = np.append(np.arange(_STRIDE, len(run.ratios), _STRIDE), len(run.ratios))
    for _ in ("every few periods", "then each of the last few"):
        integrals = _log_integrals(run, dates, *coarse)
        if (np.abs(integrals) <= 1e-6).all():
            return None
        # Against the rule itself, not the run: a faulty update must not excuse itself from its bound.
        agrees = np.abs(integrals - _log_integrals(run, dates, *fine)) <= 1e-6
        if agrees.all():
            return None
        period = int(dates[agrees.argmin()])
        dates = np.arange(max(period - _STRIDE, 0), period) + 1
    return Failure(period, "the quadrature no longer resolves the integral; raise points")


def _log_integrals(run: Trajectory, dates: Ints, points: Floats, masses: Floats) -> Floats:
    """A rule's log wealth at each date, less the run's."""
    log_wealth = np.log(masses)
    integrals = []
    start = 0
    for stop in dates:
        for _, gradients in run.gradients(start, stop):
            for rows in np.array_split(gradients, len(gradients) // 16 + 1):
                log_wealth = log_wealth + np.log((rows @ points.T).prod(axis=0))
        top = log_wealth.max()
        integrals.append(top + np.log(np.exp(log_wealth - top).sum()))
        start = stop
    return np.array(integrals)
