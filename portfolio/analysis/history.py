"""A result through time: its worst falls, its months, its latest trades, and rolling figures."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio.analysis.track_record import TrackRecord, drawdowns
from portfolio.arrays import Floats
from portfolio.market.market import Market

_ROUNDING = 1e-12
_SMALLEST_MOVE = 0.00005  # of wealth
_BLOCK_CELLS = 1 << 16


class Drawdown(NamedTuple):
    """One fall from a peak. Its closes are labels of the series that it was found in."""

    depth: float
    peak: Any
    trough: Any
    recovery: Any  # None if the peak was not regained
    periods: int  # from the peak to the recovery, or to the last close


class Move(NamedTuple):
    """What a trade did to one asset's weight."""

    close: Any
    asset: str
    before: float
    after: float


def worst_drawdowns(log_wealth: pd.Series, most: int) -> list[Drawdown]:
    """The deepest first. No two overlap."""
    log_wealth = log_wealth.dropna()
    closes = log_wealth.index
    lost = drawdowns(log_wealth.to_numpy())
    edges = np.diff((lost > _ROUNDING).astype(np.int8), append=0)
    peaks = np.flatnonzero(edges == 1)
    recoveries = np.flatnonzero(edges == -1) + 1
    depths = np.maximum.reduceat(lost, peaks)
    worst = np.argsort(-depths, kind="stable")[:most]
    return [
        Drawdown(
            depth=float(depth),
            peak=closes[peak],
            trough=closes[peak + lost[peak:recovery].argmax()],
            recovery=closes[recovery] if recovery < len(closes) else None,
            periods=int(min(recovery, len(closes) - 1) - peak),
        )
        for depth, peak, recovery in zip(depths[worst], peaks[worst], recoveries[worst], strict=True)
    ]


def monthly_returns(log_wealth: pd.Series) -> pd.DataFrame:
    """Years by months, 1 to 12. A period counts in the month of the close that ends it."""
    with np.errstate(invalid="ignore", over="ignore"):
        growth = log_wealth.diff().iloc[1:]
        months = growth.groupby([growth.index.year, growth.index.month]).sum(min_count=1)
        return np.expm1(months).unstack().reindex(columns=range(1, 13))


def latest_moves(held: Floats, market: Market, most: int) -> list[Move]:
    """The latest first, and at one close the largest. `held` has the weights over each period."""
    step = max(_BLOCK_CELLS // held.shape[1], 1)
    moves: list[Move] = []
    for stop in range(len(held), 0, -step):
        closes = np.arange(max(stop - step, 0), stop)
        before = _drifted(held[closes - 1], market.table[closes - 1])
        before[closes == 0] = 0.0
        sizes = np.abs(held[closes] - before)
        rows, assets = np.nonzero(sizes >= _SMALLEST_MOVE)
        order = np.lexsort((-sizes[rows, assets], -rows))[: most - len(moves)]
        moves += [
            Move(
                market.index[closes[row]], market.assets[asset], before[row, asset], held[closes[row], asset]
            )
            for row, asset in zip(rows[order], assets[order], strict=True)
        ]
        if len(moves) == most:
            break
    return moves


def _drifted(weights: Floats, ratios: Floats) -> Floats:
    """At the end of each period. Money that is in no asset stays as it is."""
    grown = weights * ratios
    wealth = grown.sum(axis=1) + (1 - weights.sum(axis=1))
    return grown / np.where(wealth > _ROUNDING, wealth, np.inf)[:, None]


def rolling_volatility(record: TrackRecord, window: int, scale: float) -> pd.Series:
    """The deviation of the `window` returns up to each close, over `scale` periods."""
    return _by_period(record.growth, record).rolling(window).std() * np.sqrt(scale)


def rolling_turnover(record: TrackRecord, window: int, scale: float) -> pd.Series:
    """One-way, in the `window` periods up to each close, over `scale` periods."""
    return _by_period(record.traded / 2, record).rolling(window).mean() * scale


def _by_period(values: Floats, record: TrackRecord) -> pd.Series:
    return pd.Series(values, record.market.index[1:], copy=False)
