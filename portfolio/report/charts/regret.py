"""Regret over time, and each strategy's regret under its bounds."""

import numpy as np
import pandas as pd

from portfolio.report import formats
from portfolio.report.charts.description import Line, LineChart
from portfolio.report.charts.looks import GREY, INK, Look
from portfolio.report.charts.performance import lines_of
from portfolio.report.curves import Curves
from portfolio.report.names import short

_BOUNDS = {
    "realised": ("bound from the realised gradients", Look(INK, "dashdot")),
    "worst_case": ("worst-case bound", Look(GREY, "dot")),
}
_QUALIFIERS = {
    "switching_regret": "against the best sequence",
    "state_regret": "by state",
    "best_asset_regret": "against the best asset",
    "penalised_regret": "on the penalised loss",
    "exact_integral_regret": "bounds: exact integral",
}


def regret(curves: Curves) -> LineChart:
    values = curves.in_span(
        pd.DataFrame({name: _column(curves.regret(name), "regret") for name in curves.names})
    )
    title = "Regret against the best constant portfolio to date, in log wealth"
    return LineChart(title, "decimal", values.index, lines_of(curves, values), has_zero_line=True)


def under_bounds(curves: Curves, name: str, index: pd.Index) -> LineChart | None:
    """None if no bound applies at any date of `index`."""
    table = curves.regret(name)
    table = table[table.index.isin(index)]
    bounds = {
        kind: column
        for kind in _BOUNDS
        for column in table.columns
        if column.startswith(f"{kind}_bound") and table[column].notna().any()
    }
    if not bounds:
        return None
    quantity = next(iter(bounds.values())).partition("_on_")[2]
    measured = _column(table, quantity if quantity in table else "regret")
    lines = [Line(short(name), measured, Look(curves.looks[name].colour))]
    for kind, column in bounds.items():
        label, look = _BOUNDS[kind]
        lines.append(Line(label, _column(table, column), look))
    tightest = table[list(bounds.values())].iloc[-1].min()
    ending = f"≤ {formats.decimal(tightest, 2)}" if np.isfinite(tightest) else "(no bound at the end)"
    qualifier = f", {_QUALIFIERS[quantity]}" if quantity else ""
    title = f"{short(name)}\n{formats.decimal(measured.iloc[-1], 2)} {ending}{qualifier}"
    return LineChart(title, "decimal", index, lines, is_compressed=True)


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    """A saved table has no column that is blank throughout."""
    return table.get(name, pd.Series(np.nan, table.index)).replace(np.inf, np.nan)
