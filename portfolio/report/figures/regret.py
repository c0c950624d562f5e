"""Regret over time, and each strategy's regret under its bounds."""

import math

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from portfolio.report import formats
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas, lines

_BOUND_STYLES = {
    "realised": {"color": "#222222", "linestyle": "-."},
    "worst_case": {"color": "#888888", "linestyle": ":"},
}
_QUALIFIERS = {
    "switching_regret": "against the best sequence",
    "state_regret": "by state",
    "best_asset_regret": "against the best asset",
    "penalised_regret": "on the penalised loss",
    "exact_integral_regret": "bounds: exact integral",
}
_ROW = 2.45


def regret(figure: Figure, curves: Curves) -> None:
    tables = {name: curves.regret(name) for name in curves.names}
    bounded = [name for name in curves.requested if _bounds(tables[name])]
    columns = min(len(bounded), 2 if len(bounded) == 4 else 3)
    below = 0.4 + _ROW * math.ceil(len(bounded) / columns) if bounded else 0.0
    values = pd.DataFrame({name: _column(table, "regret") for name, table in tables.items()})
    title = "Regret against the best constant portfolio to date, in log wealth"
    lines.line_chart(figure, curves, values.replace(np.inf, np.nan), title, logs=False, below=below)
    if not bounded:
        return
    top = figure.get_figheight() - below
    styles = lines.styles_of(curves)
    width = (canvas.WIDTH - 0.2) / columns
    for position, name in enumerate(bounded):
        row, column = divmod(position, columns)
        axes = canvas.panel(
            figure, lines.LEFT + column * width, top + 0.8 + row * _ROW, width - lines.LEFT, _ROW - 0.95
        )
        _under_bounds(axes, name, tables[name], styles[name]["color"])
        canvas.time_axis(axes, values.index, ticks=6)
    handles = [Line2D([], [], **style) for style in _BOUND_STYLES.values()]  # type: ignore[arg-type]
    labels = ["bound from the realised gradients", "worst-case bound"]
    figure.legend(
        handles, labels, loc="upper center", bbox_to_anchor=(0.5, 1 - top / figure.get_figheight()), ncols=2
    )


def _column(table: pd.DataFrame, name: str) -> pd.Series:
    """A saved table has no column that is blank throughout."""
    return table.get(name, pd.Series(np.nan, table.index))


def _bounds(table: pd.DataFrame) -> dict[str, str]:
    """By kind, the column of each bound that applies at some date."""
    return {
        kind: column
        for kind in _BOUND_STYLES
        for column in table.columns
        if column.startswith(f"{kind}_bound") and table[column].notna().any()
    }


def _under_bounds(axes: Axes, name: str, table: pd.DataFrame, colour: str) -> None:
    bounds = _bounds(table)
    quantity = next(iter(bounds.values())).partition("_on_")[2]
    measured = _column(table, quantity if quantity in table else "regret")
    dates = table.index.to_numpy()
    canvas.draw_line(axes, dates, measured.replace(np.inf, np.nan), {"color": colour})
    for kind, column in bounds.items():
        canvas.draw_line(axes, dates, table[column], _BOUND_STYLES[kind])
    axes.set_yscale("symlog", linthresh=1)  # bounds can be thousands of times the regret
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(canvas.plain_number))
    axes.yaxis.get_major_locator().set_params(numticks=6)  # type: ignore[call-arg]
    axes.yaxis.set_minor_locator(ticker.NullLocator())
    axes.set_ylim(min(axes.dataLim.y0 * 1.2, 0), max(axes.dataLim.y1 * 2.5, 1))
    tightest = table[list(bounds.values())].iloc[-1].min()
    verdict = f"≤ {formats.decimal(tightest, 2)}" if np.isfinite(tightest) else "(no bound at the end)"
    qualifier = f", {_QUALIFIERS[quantity]}" if quantity else ""
    axes.set_title(
        f"{canvas.short(name)}\n{formats.decimal(measured.iloc[-1], 2)} {verdict}{qualifier}", fontsize=9
    )
