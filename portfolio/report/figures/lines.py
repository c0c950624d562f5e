"""Charts with a line for each result: wealth, relative wealth, drawdown and wealth against cost."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from portfolio.analysis.metrics import drawdowns
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas

TOP, BOTTOM, LEFT = 0.45, 0.55, 0.85


def chart_height(lines: int) -> float:
    """Tall enough for its legend."""
    return max(3.7, 0.185 * lines)


def beside_legend(figure: Figure, labels: list[str], below: float = 0.0) -> Axes:
    """Size the figure, and add axes that leave room for these labels."""
    height = chart_height(len(labels))
    figure.set_size_inches(canvas.WIDTH, TOP + height + BOTTOM + below)
    return canvas.panel(figure, LEFT, TOP, canvas.WIDTH - LEFT - canvas.legend_width(labels), height)


def line_chart(
    figure: Figure, curves: Curves, values: pd.DataFrame, title: str, *, logs: bool, below: float = 0.0
) -> Axes:
    """A line for each column, with the legend in the order in which they end."""
    order = list(values.iloc[-1].sort_values(ascending=False, kind="stable").index)
    labels = [legend_label(curves, name, values[name]) for name in order]
    axes = beside_legend(figure, labels, below)
    convert: Callable[[Any], Any] = canvas.log_axis(axes, values.to_numpy()) if logs else np.asarray
    styles, handles = canvas.line_styles(list(curves.log_wealth.columns), curves.hindsight), []
    for name in order:
        dates, points = canvas.thinned(values[name])
        handles.append(canvas.draw_line(axes, dates, convert(points), styles[name]))
    canvas.side_legend(axes, handles, labels)
    canvas.time_axis(axes, values.index)
    axes.set_title(title)
    return axes


def legend_label(curves: Curves, name: str, line: pd.Series) -> str:
    label = canvas.short(name)
    if name in curves.hindsight and name != "hindsight":
        label += " (hindsight)"
    if np.isnan(line.iloc[-1]) and curves.log_wealth[name].iloc[-1] == -np.inf:
        label += " (ruined)"  # or nothing would say why its line stops
    return label


def wealth(figure: Figure, curves: Curves) -> None:
    line_chart(figure, curves, curves.log_wealth[curves.names], "Wealth, from 1 (log scale)", logs=True)


def relative(figure: Figure, curves: Curves, benchmark: str = "crp") -> None:
    curves.require(benchmark)
    base = curves.log_wealth[benchmark]
    values = curves.log_wealth[curves.names].sub(base.where(np.isfinite(base)), axis=0)
    values -= values.bfill().iloc[0]  # each from 1, at the first close that it shares with the benchmark
    line_chart(figure, curves, values, f"Wealth relative to {canvas.short(benchmark)} (log scale)", logs=True)


def drawdown(figure: Figure, curves: Curves) -> None:
    # These lines cross all the time, so only `bah` joins the requested ones.
    names = [name for name in curves.names if name in curves.requested or name == "bah"]
    values = curves.log_wealth[names].apply(_below_peak)
    if len(names) > 4:
        _drawdown_panels(figure, curves, values)
        return
    axes = line_chart(figure, curves, values, "Drawdown from the running peak", logs=False)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    for line in axes.lines:
        line.set_linewidth(0.9)


def _below_peak(log_wealth: pd.Series) -> pd.Series:
    own = log_wealth.dropna()
    return pd.Series(-drawdowns(own.to_numpy()), own.index).reindex(log_wealth.index)


def _drawdown_panels(figure: Figure, curves: Curves, values: pd.DataFrame) -> None:
    styles = canvas.line_styles(list(curves.log_wealth.columns), curves.hindsight)
    figure.set_size_inches(canvas.WIDTH, 0.5 + 1.55 * -(-values.shape[1] // 3))
    figure.suptitle("Drawdown from the running peak", x=0.07, y=1 - 0.1 / figure.get_figheight(), ha="left")
    for position, name in enumerate(values.columns):
        row, column = divmod(position, 3)
        axes = canvas.panel(figure, 0.7 + 3.25 * column, 0.7 + 1.55 * row, 2.55, 0.95)
        axes.fill_between(*canvas.thinned(values[name]), color=styles[name]["color"], linewidth=0.5)
        axes.set_ylim(min(values.min().min(), -0.01) * 1.05, 0)
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        canvas.time_axis(axes, values.index, ticks=6)
        axes.set_xlabel("")
        axes.set_title(canvas.short(name) + " (hindsight)" * (name in curves.hindsight), fontsize=9)


def cost(figure: Figure, curves: Curves, log_wealth: pd.DataFrame) -> None:
    """`log_wealth` has a row for each cost, in basis points."""
    axes = line_chart(figure, curves, log_wealth, "Final wealth against cost (log scale)", logs=True)
    axes.set_xlabel("cost a side, in basis points")
