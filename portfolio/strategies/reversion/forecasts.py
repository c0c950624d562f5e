"""Forecasts of the next ratios from a window of recent prices."""

from typing import Any, NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, copy, fill
from portfolio.strategies.parameters import whole

EXTREME = 1e60  # forecasts stop here, so that their squares and products stay finite


def window_parameter(default: int = 5) -> Any:
    return whole(default, "prices in the window", least=2, most=limits.WINDOW)


class Window(NamedTuple):
    prices: Floats  # a ring of recent prices, each divided by the latest
    seen: Ints
    forecast: Floats


def new_window(length: int, n_assets: int) -> Window:
    return Window(np.ones((length, n_assets)), np.zeros(1, dtype=np.int64), np.ones(n_assets))


@kernel
def inverse(ratio: float) -> float:
    """1 / ratio. A total loss leaves no price to revert to, so it counts as no move."""
    return 1.0 / max(ratio, 1.0 / EXTREME) if ratio > 0.0 else 1.0


@kernel
def observe(window: Window, ratios: Floats) -> bool:
    """Take in a period. While the window fills, the forecast is the ratios and the answer is False."""
    prices, factors = window.prices, window.forecast
    for i in range(len(ratios)):
        factors[i] = inverse(ratios[i])
    for row in range(len(prices)):
        for i in range(len(ratios)):
            prices[row, i] = min(prices[row, i] * factors[i], EXTREME)
    fill(prices[window.seen[0] % len(prices)], 1.0)
    window.seen[0] += 1
    if window.seen[0] > len(prices):
        return True
    copy(window.forecast, ratios)
    return False


@kernel
def moving_average(window: Window, ratios: Floats) -> None:
    """Forecast the mean of the window's prices over the latest."""
    if observe(window, ratios):
        fill(window.forecast, 0.0)
        for row in range(len(window.prices)):
            add_scaled(window.forecast, 1.0 / len(window.prices), window.prices[row])


@kernel
def peak(window: Window, ratios: Floats) -> None:
    """Forecast the highest of the window's prices over the latest."""
    forecast = window.forecast
    if observe(window, ratios):
        fill(forecast, 1.0)
        for row in range(len(window.prices)):
            for i in range(len(ratios)):
                forecast[i] = max(forecast[i], window.prices[row, i])


@kernel
def smoothed(forecast: float, ratio: float, share: float) -> float:
    """One step of an exponential average of prices, over the latest price."""
    return min(share + (1.0 - share) * forecast * inverse(ratio), EXTREME)
