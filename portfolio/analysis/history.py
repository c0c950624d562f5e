"""A result through time: its worst falls, its months, and its rolling volatility and turnover."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio.analysis.track_record import TrackRecord, drawdowns

_ROUNDING = 1e-12


class Drawdown(NamedTuple):
    """One fall from a peak. Its closes are labels of the series that it was found in."""

    depth: float
    peak: Any
    trough: Any
    recovery: Any  # None if the peak was not regained
    periods: int  # from the peak to the recovery, or to the last close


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


def rolling_volatility(record: TrackRecord, window: int, scale: float) -> pd.Series:
    """The deviation of the `window` returns up to each close, over `scale` periods."""
    return _by_period(record.growth, record).rolling(window).std() * np.sqrt(scale)


def rolling_turnover(record: TrackRecord, window: int, scale: float) -> pd.Series:
    """One-way, in the `window` periods up to each close, over `scale` periods."""
    return _by_period(record.traded / 2, record).rolling(window).mean() * scale


def _by_period(values: Any, record: TrackRecord) -> pd.Series:
    return pd.Series(values, record.market.index[1:], copy=False)
