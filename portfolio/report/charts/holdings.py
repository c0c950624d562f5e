"""Shares of the money over time: by asset, by group, or by a mixture's paper account."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from portfolio.feasible.mandate import Limit
from portfolio.report.charts.description import Line, LineChart
from portfolio.report.charts.looks import BAND_COLOURS, COLOURS, INK, PALE, Look
from portfolio.report.charts.thinning import evenly
from portfolio.report.curves import Curves
from portfolio.report.names import short

BINS = 240
_MOST_GROUPS = len(COLOURS)


def weights(curves: Curves, name: str, held: pd.DataFrame, most_bands: int) -> LineChart:
    """The main assets as bands. Their means hide a strategy that jumps, so a line shows the top weight."""
    closes = curves.in_span(curves.log_wealth.iloc[1:]).index
    held = held.loc[closes[0] : closes[-1]]
    label = short(f"{name} (hindsight)" if name in curves.hindsight else name)
    if held.empty:
        return LineChart(f"{label}: not yet invested", "percent", closes, [])
    last = held.iloc[-1]
    ending = f"{last.max():.1%} in {short(str(last.idxmax()), 14)}" if last.max() else "with nothing"
    largest = _binned(pd.DataFrame(held.to_numpy().max(axis=1), held.index))[0]
    line = Line("largest weight", largest, Look(INK, width=1))
    return LineChart(f"{label}: ends {ending}", "percent", closes, [line], _bands(held, most_bands))


def allocation(name: str, shares: pd.DataFrame) -> LineChart:
    bands = _bands(shares.fillna(0), len(BAND_COLOURS))
    return LineChart(f"{short(name)}: where its money went", "percent", shares.index, [], bands)


def groups(name: str, held: pd.DataFrame, limits: Sequence[Limit]) -> LineChart:
    """A line for each group, and a dotted one for each limit. Of many, the limited and the largest."""
    limited = {limit.name for limit in limits}
    means = held.mean()
    shown = sorted(held.columns, key=lambda group: (group not in limited, -means[group]))[:_MOST_GROUPS]
    lines = []
    for group, colour in zip(sorted(shown), COLOURS, strict=False):
        lines.append(Line(short(group), held[group], Look(colour)))
        lines += [
            Line(short(str(limit)), pd.Series(limit.bound, held.index), Look(colour, "dot"))
            for limit in limits
            if limit.name == group
        ]
    some = f", {len(shown)} of {held.shape[1]}" if len(shown) < held.shape[1] else ""
    return LineChart(
        f"{short(name)}: weights by group{some}", "percent", held.index, lines, has_zero_line=True
    )


def _bands(shares: pd.DataFrame, most: int) -> list[Line]:
    means = _binned(shares)
    prominence = np.maximum(means.mean(), means.iloc[-1] / 2)
    ranked = prominence[prominence > 0].sort_values(ascending=False, kind="stable").index
    bands = [
        Line(short(str(column)), means[column], Look(colour))
        for column, colour in zip(ranked[:most], BAND_COLOURS, strict=False)
    ]
    if len(rest := ranked[most:]):
        bands.append(Line(f"{len(rest):,} more", means[rest].sum(axis=1), Look(PALE)))
    return bands


def _binned(table: pd.DataFrame) -> pd.DataFrame:
    """Means over stretches of time, dated by their starts. The last is the last row alone."""
    starts = evenly(len(table), BINS)
    sizes = np.diff(starts, append=len(table))
    means = np.add.reduceat(table.to_numpy(), starts, axis=0) / sizes[:, None]
    return pd.DataFrame(means, table.index[starts], table.columns)
