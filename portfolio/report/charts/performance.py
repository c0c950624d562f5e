"""Charts with a line for each result, at each close."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis import history
from portfolio.analysis.metrics import rolling_excess, rolling_window
from portfolio.analysis.track_record import TrackRecord, drawdowns
from portfolio.report import formats
from portfolio.report.charts.description import Line, LineChart, Unit
from portfolio.report.charts.looks import GREY, INK, Look
from portfolio.report.curves import Curves
from portfolio.report.names import short

_PAID_IN = Look(INK, "dot", width=1.6, has_steps=True)
_PROMISED = (Look(INK, "dot"), Look(GREY, "dashdot"))


def lines_of(curves: Curves, values: pd.DataFrame) -> list[Line]:
    """A line for each column, in the order in which they end."""
    order = values.iloc[-1].sort_values(ascending=False, kind="stable").index
    return [Line(curves.label(name, values[name]), values[name], curves.looks[name], name) for name in order]


def wealth(curves: Curves) -> LineChart:
    logs = _from_one(curves.in_span(curves.log_wealth[curves.with_prices]))
    return _chart(curves, "Wealth, from 1 (log scale)", "multiple", logs)


def relative(curves: Curves, benchmark: str) -> LineChart:
    base = curves.log_wealth[benchmark]
    logs = curves.log_wealth[curves.with_prices].sub(base.where(np.isfinite(base)), axis=0)
    title = f"Wealth relative to {short(benchmark)} (log scale)"
    return _chart(curves, title, "multiple", _from_one(curves.in_span(logs)))


def rolling(curves: Curves, benchmark: str) -> LineChart:
    logs = curves.log_wealth.dropna(how="all")
    names = [name for name in curves.requested if name != benchmark] or [benchmark]
    window = rolling_window(len(logs) - 1, curves.periods_per_year)
    title = f"Log growth above {short(benchmark)} in the last {formats.counted(window, 'period')}"
    excess = rolling_excess(logs[names], logs[benchmark], window).reindex(curves.log_wealth.index)
    return _chart(curves, title, "percent", excess, has_zero_line=True, is_tangled=True)


def drawdown(curves: Curves) -> LineChart:
    falls = curves.log_wealth[curves.beside_benchmark].apply(_below_peak)
    return _chart(curves, "Drawdown from the running peak", "percent", falls, is_tangled=True)


def volatility(curves: Curves, records: Mapping[str, TrackRecord]) -> LineChart:
    return _rolling_chart(curves, "Volatility", records, history.rolling_volatility)


def turnover(curves: Curves, records: Mapping[str, TrackRecord]) -> LineChart:
    return _rolling_chart(curves, "One-way turnover", records, history.rolling_turnover)


def value(curves: Curves) -> LineChart:
    names = [name for name in curves.names if name in curves.accounts]
    # On a linear scale a hindsight benchmark would flatten the rest.
    names = [name for name in names if name in curves.requested or name not in curves.hindsight] or names
    values = curves.in_span(curves.money("value")[names])
    deposited = curves.in_span(curves.money("deposited")[names])
    # Most accounts share their deposits. One that ran dry, or has its own terms, gets its own line.
    common = max(names, key=lambda name: sum(deposited[name].equals(deposited[other]) for other in names))
    lines = [*lines_of(curves, values), Line("paid in", deposited[common], _PAID_IN)]
    for name in names:
        if not deposited[name].equals(deposited[common]):
            look = _PAID_IN._replace(colour=curves.looks[name].colour)
            lines.append(Line(f"paid in: {short(name)}", deposited[name], look, name))
    return LineChart("Value, and the money paid in", "money", values.index, lines)


def promised(curves: Curves, name: str, floors: pd.DataFrame) -> LineChart:
    """`floors` has the least log wealth that each of the result's promises allows."""
    lines = lines_of(curves, curves.log_wealth[[name]])
    lines += [Line(label, floors[label], look) for label, look in zip(floors, cycle(_PROMISED))]
    title = f"{short(name)}: wealth, and the least that it promises (log scale)"
    return LineChart(title, "multiple", curves.log_wealth.index, lines)


def _chart(curves: Curves, title: str, unit: Unit, values: pd.DataFrame, **traits: Any) -> LineChart:
    values = curves.in_span(values)
    return LineChart(title, unit, values.index, lines_of(curves, values), **traits)


def _rolling_chart(curves: Curves, what: str, records: Mapping[str, TrackRecord], measure: Any) -> LineChart:
    closes = curves.log_wealth.index
    per_year = curves.periods_per_year
    window = max(rolling_window(len(closes) - 1, per_year), 2)
    columns = {name: measure(record, window, per_year or 1) for name, record in records.items()}
    title = f"{what} a {'year' if per_year else 'period'}, over the last {window:,} periods"
    return _chart(curves, title, "percent", pd.DataFrame(columns, closes), has_zero_line=True)


def _from_one(logs: pd.DataFrame) -> pd.DataFrame:
    """Each from its own first close. One that is ruined by then has no line."""
    first = logs.bfill().iloc[0]
    return logs - first.where(np.isfinite(first))


def _below_peak(log_wealth: pd.Series) -> pd.Series:
    own = log_wealth.dropna()
    return pd.Series(-drawdowns(own.to_numpy()), own.index).reindex(log_wealth.index)
