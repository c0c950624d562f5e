"""How regret grows with the horizon: its exponent, and the law if the paths single one out."""

from typing import Any, NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints

LAWS = {"ln T": np.log, "sqrt T": np.sqrt, "T": np.positive}
LAW_EXPONENTS = {"ln T": 0.0, "sqrt T": 0.5, "T": 1.0}
NOT_GROWING = "not growing"
UNDETERMINED = "undetermined"
TOLERANCE = 0.1  # of an exponent, around a law's own
FEWEST_PATHS = 4  # for an interval
_RESAMPLES = 1000
_EXPONENTS = np.arange(-100, 201) / 100


class Growth(NamedTuple):
    """The median regret as `intercept + slope * law(T)`; neither is given for an undetermined law."""

    law: str
    intercept: float | None = None
    slope: float | None = None
    exponent: float | None = None
    interval: list[float] | None = None  # 95%, of the exponent


def fitted_horizons(horizons: Ints) -> Any:
    """The last two decades: growth is about large T."""
    return horizons >= max(horizons[-1] / 100, 10)


def median_path(regret: Floats) -> Floats:
    """Observed values, with no interpolation, because ruin makes regret infinite."""
    return np.quantile(regret, 0.5, axis=0, method="nearest")


def fit_growth(
    horizons: Ints, regret: Floats, bound: Floats, n_assets: int, *, random: bool
) -> Growth | None:
    """`regret` is paths x horizons. None with too few horizons, or after ruin."""
    late = fitted_horizons(horizons)
    horizons, regret, bound = horizons[late], regret[:, late], bound[late]
    median = median_path(regret)
    if len(horizons) < 4 or not np.isfinite(median).all():
        return None
    resampled = _resampled_medians(regret) if random else median[None]
    if not _rises(horizons, median[None])[0]:
        if resampled is not None and _rises(horizons, resampled).mean() <= 0.025:
            return Growth(NOT_GROWING, float(median.mean()), 0.0)
        return Growth(UNDETERMINED)
    exponent = float(_exponents(horizons, median[None])[0])
    if resampled is None:
        return Growth(UNDETERMINED, exponent=exponent)
    low, high = np.quantile(_exponents(horizons, resampled), [0.025, 0.975], method="nearest").tolist()
    interval = [min(low, exponent), max(high, exponent)]
    # A curve on its way from one law to another can average out to a third.
    half = len(horizons) // 2 - 1
    lately = _exponents(horizons[half:], median[None, half:])[0]
    for law, own in LAW_EXPONENTS.items():
        fits = all(abs(value - own) <= TOLERANCE for value in (*interval, lately))
        if fits and not _may_be_transient(own, horizons, median, bound, n_assets):
            slope, intercept = np.polyfit(LAWS[law](horizons), median, 1).tolist()
            return Growth(law, intercept, slope, exponent, interval)
    return Growth(UNDETERMINED, exponent=exponent, interval=interval)


def _resampled_medians(regret: Floats) -> Floats | None:
    """A bootstrap over whole paths. None if they are too few, or if ruin reaches a resample's median."""
    if len(regret) < FEWEST_PATHS:
        return None
    random = np.random.default_rng(0)
    medians = np.array([median_path(random.choice(regret, len(regret))) for _ in range(_RESAMPLES)])
    return medians if np.isfinite(medians).all() else None


def _rises(horizons: Ints, curves: Floats) -> Any:
    return np.polyfit(np.log(horizons), curves.T, 1)[0] > 1e-6


def _exponents(horizons: Ints, curves: Floats) -> Floats:
    """For each curve, the p of the least-squares a + b (T^p - 1) / p, which is a + b ln T at p = 0."""
    logs = np.log(horizons / horizons[-1])
    shapes = np.array([np.expm1(power * logs) / power if power else logs for power in _EXPONENTS])
    shapes -= shapes.mean(axis=1, keepdims=True)
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True)
    return _EXPONENTS[(curves @ shapes.T).argmax(axis=1)]


def _may_be_transient(exponent: float, horizons: Ints, median: Floats, bound: Floats, n_assets: int) -> bool:
    """Until prices have spread far apart, even a logarithmic strategy's regret follows their sqrt T."""
    if exponent == 0:
        return False
    if median[-1] <= (n_assets - 1) * np.log(horizons[-1] + 1):  # Cover's logarithmic bound
        return True
    return bool(np.isfinite(bound).all() and _exponents(horizons, bound[None])[0] < exponent - 0.25)
