"""Regularised leaders: regret is at most (range of R) / eta + eta * (a stability term for each period)."""

import math

import numpy as np

from portfolio.arrays import Floats
from portfolio.theory.bound import Bound, Trajectory, centred, first_excess, mix_gain, squared_norm


def tuned_rate(n_assets: int, horizon: int, spread: float, *, entropic: bool) -> float:
    """The eta that minimises the worst case of `bounds` at this horizon."""
    return math.sqrt(_range(max(n_assets, 2), entropic) / (horizon * _stability(n_assets, spread, entropic)))


def tuned_eg_rate(n_assets: int, horizon: int, spread: float) -> float:
    """The eta that minimises the worst case of `eg_bounds` at this horizon."""
    return math.sqrt(math.log(max(n_assets, 2)) / (horizon * _eg_stability(spread)))


def bounds(run: Trajectory, eta: float, spread: float, *, entropic: bool, gap: float = 0.0) -> list[Bound]:
    """For the entropy or half the squared norm as R. `gap` is how far from optimal each leader may be."""
    if entropic:
        norms = run.each(lambda g, _: np.ptp(g, axis=1) / 2)
    else:
        norms = run.each(lambda g, _: np.sqrt(squared_norm(centred(g))))
    realised = _range(run.n_assets, entropic) / eta + _drops(run, norms, eta, gap)
    return [worst_case(run, eta, spread, entropic=entropic), Bound("realised", realised)]


def worst_case(run: Trajectory, eta: float, spread: float, *, entropic: bool) -> Bound:
    if entropic:
        largest = run.each(lambda g, _: g.max(axis=1))
        failure = first_excess(largest, spread, "the gradient's largest entry", "L")
    else:
        failure = run.gradient_failure(spread)
    start = _range(run.n_assets, entropic) / eta
    return Bound("worst_case", start + eta * run.dates * _stability(run.n_assets, spread, entropic), failure)


def eg_bounds(run: Trajectory, eta: float, spread: float) -> list[Bound]:
    worst = math.log(run.n_assets) / eta + eta * run.dates * _eg_stability(spread)
    return [Bound("worst_case", worst, run.range_failure(spread)), exponential_bound(run, eta)]


def exponential_bound(run: Trajectory, eta: float) -> Bound:
    """The realised bound of the entropy on linearised losses."""

    def stability(g: Floats, x: Floats) -> Floats:
        return np.clip(mix_gain(g - 1, x, eta), 0, eta * np.ptp(g, axis=1) ** 2 / 8)  # against rounding

    return Bound("realised", math.log(run.n_assets) / eta + run.summed(run.each(stability)))


def _drops(run: Trajectory, dual_norms: Floats, eta: float, gap: float) -> Floats:
    # An answer within `gap` of the optimum lies within sqrt(2 eta gap) of the exact leader.
    return run.summed(eta * dual_norms**2 / 2 + dual_norms * math.sqrt(2 * eta * gap))


def _range(n_assets: int, entropic: bool) -> float:
    return math.log(n_assets) if entropic else (1 - 1 / n_assets) / 2


def _stability(n_assets: int, spread: float, entropic: bool) -> float:
    """L^2, for L the bound on the gradient in the dual norm."""
    return spread**2 if entropic else spread**2 * n_assets


def _eg_stability(spread: float) -> float:
    return (spread - 1) ** 2 / 8
