"""Forecasts of the next ratios from a window of recent prices."""

from typing import Any, NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import copy, fill
from portfolio.strategies.parameters import whole

EXTREME = 1e60  # forecasts stop here, so that their squares and products stay finite


def window_parameter(default: int = 5) -> Any:
    return whole(default, "prices in the window", least=2, most=limits.WINDOW)


class Window(NamedTuple):
    inverses: Floats  # a ring: for each recent period, its first price over its last
    seen: Ints
    forecast: Floats
    equal_shares: Floats


def new_window(length: int, n_assets: int) -> Window:
    inverses = np.ones((length, n_assets))
    seen = np.zeros(1, dtype=np.int64)
    return Window(inverses, seen, np.ones(n_assets), np.full(length, 1 / length))


@kernel
def inverse(ratio: float) -> float:
    """1 / ratio. A total loss leaves no price to revert to, so it counts as no move."""
    return 1.0 / max(ratio, 1.0 / EXTREME) if ratio > 0.0 else 1.0


@kernel
def observe(window: Window, ratios: Floats) -> bool:
    """Take in a period. While the window fills, the forecast is the ratios and the answer is False."""
    window.seen[0] += 1
    latest = window.inverses[slot(window)]
    for i in range(len(ratios)):
        latest[i] = inverse(ratios[i])
    if window.seen[0] > len(window.inverses):
        return True
    copy(window.forecast, ratios)
    return False


@kernel
def slot(window: Window) -> int:
    """The latest period's row. Earlier ones precede it, wrapping round as negative positions do."""
    return window.seen[0] % len(window.inverses)


@kernel
def weighted_prices(window: Window, shares: Floats) -> None:
    """Forecast the sum of shares[age] times the price of that age, over the latest price."""
    forecast = window.forecast
    latest = slot(window)
    fill(forecast, shares[-1])
    for age in range(len(shares) - 2, -1, -1):  # Horner's rule
        inverses = window.inverses[latest - age]
        share = shares[age]
        for i in range(len(forecast)):
            forecast[i] = min(share + forecast[i] * inverses[i], EXTREME)


@kernel
def moving_average(window: Window, ratios: Floats) -> None:
    """Forecast the mean of the window's prices over the latest."""
    if observe(window, ratios):
        weighted_prices(window, window.equal_shares)


@kernel
def peak(window: Window, ratios: Floats) -> None:
    """Forecast the highest of the window's prices over the latest."""
    if observe(window, ratios):
        forecast = window.forecast
        latest = slot(window)
        fill(forecast, 1.0)
        for age in range(len(window.inverses) - 2, -1, -1):
            inverses = window.inverses[latest - age]
            for i in range(len(forecast)):
                forecast[i] = min(max(forecast[i] * inverses[i], 1.0), EXTREME)


@kernel
def smoothed(forecast: float, ratio: float, share: float) -> float:
    """One step of an exponential average of prices, over the latest price."""
    return min(share + (1.0 - share) * forecast * inverse(ratio), EXTREME)
