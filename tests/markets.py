"""Small markets for tests."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import portfolio

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-m", "portfolio"]
GAP = np.nan


def frame(freq="D", start="2024-01-02", **columns):
    """Prices on consecutive dates. A is flat at 100 unless it is given."""
    length = len(next(iter(columns.values())))
    dates = pd.date_range(start, periods=length, freq=freq, name="date")
    return pd.DataFrame({"A": [100.0] * length, **columns}, dates, dtype=float)


def prices(**columns):
    return portfolio.Market.from_prices(frame(**columns))


def final(market, strategy, **terms):
    return portfolio.backtest(market, strategy, **terms).wealth.iloc[-1]


def walk(periods=60, n_assets=4, seed=0, volatility=0.03):
    return np.exp(np.random.default_rng(seed).normal(0, volatility, (periods, n_assets)))


def walk_prices(periods=60, n_assets=4, seed=0, *, ragged=False, volatility=0.03):
    """Dated prices. Ragged ones have a late listing, gaps and a delisting."""
    levels = 100 * walk(periods + 1, n_assets, seed, volatility).cumprod(axis=0)
    if ragged:
        levels[: periods // 4, 1] = levels[periods // 2 : periods // 2 + 3, 2] = GAP
        levels[periods // 3, 0] = levels[3 * periods // 4 :, 3] = GAP
    dates = pd.bdate_range("2020-01-01", periods=periods + 1, name="date")
    return pd.DataFrame(levels, dates, [f"S{asset}" for asset in range(n_assets)])


def alternating(periods, n_assets=2):
    return np.where((np.arange(periods)[:, None] + np.arange(n_assets)) % 2, 0.5, 2.0)


def targets(strategy, ratios):
    """The weights of every period, and of the one after the last."""
    result = portfolio.backtest(portfolio.Market.from_ratios(ratios), strategy)
    return np.vstack([result.targets, result.next_weights])
