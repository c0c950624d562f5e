"""Ledoit and Wolf's (2004) shrinkage of a sample covariance toward a multiple of the identity."""

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import dot


@kernel
def ledoit_wolf(by_asset: Floats, by_period: Floats) -> float:
    """The identity's share, from 0 to 1. Takes centred returns, and their transpose, which may be padded."""
    n_assets, periods = by_asset.shape
    trace = 0.0
    fourth_moment = 0.0
    for period in range(periods):
        square = dot(by_period[period], by_period[period])
        trace += square / periods
        fourth_moment += square * square / periods
    # X'X and XX' have the same norm, so the smaller will do.
    covariance_norm = _gram_norm(by_asset if n_assets < periods else by_period) / periods**2
    noise = (fourth_moment - covariance_norm) / periods
    distance = covariance_norm - trace * trace / n_assets  # from the multiple of the identity
    return min(max(noise / distance, 0.0), 1.0) if distance > 0.0 else 1.0


@kernel
def _gram_norm(rows: Floats) -> float:
    """The sum of the squared products of every two rows."""
    result = 0.0
    for j in range(len(rows)):
        for k in range(j + 1):
            product = dot(rows[j], rows[k])
            result += product * product * (1.0 if j == k else 2.0)
    return result
