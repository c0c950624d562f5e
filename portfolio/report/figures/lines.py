"""Charts with a line for each result: wealth, relative wealth, rolling excess, drawdown and cost."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from portfolio.analysis.metrics import rolling_excess, rolling_window
from portfolio.analysis.track_record import drawdowns
from portfolio.report import formats
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas

TOP = 0.45
BOTTOM = 0.55
LEFT = 0.85
MOST_CROSSING = 4  # more lines that cross all the time get a panel each


def styles_of(curves: Curves) -> dict[str, dict[str, Any]]:
    """A result has the same look in every chart."""
    return canvas.line_styles(list(curves.log_wealth.columns), curves.hindsight, curves.benchmark)


def narrow(figure: Figure, drawing: canvas.Drawing) -> None:
    """A chart of one panel for a phone, with its legend below."""
    drawing(figure)
    (axes,) = figure.axes
    labels = [text.get_text() for text in axes.get_legend().get_texts()]  # type: ignore[union-attr]
    columns = 2 if max(map(len, labels)) <= 20 else 1
    height = 3.5 + 0.2 * -(-len(labels) // columns)
    figure.set_size_inches(4.4, height)
    figure.set_dpi(1.4 * canvas.DPI)
    axes.set_position((0.15, 1 - 2.85 / height, 0.81, 2.5 / height))
    axes.set_title(axes.get_title("left"), fontsize=9.5, x=-0.14)
    axes.legend(
        list(axes.lines)[: len(labels)], labels, loc="upper left", bbox_to_anchor=(-0.1, -0.19), ncols=columns
    )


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
    styles = styles_of(curves)
    handles = []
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
    if np.isnan(line.iloc[-1]) and curves.log_wealth[name].min() == -np.inf:
        label += " (ruined)"  # or nothing would say why its line stops
    elif np.isnan(curves.log_wealth[name].iloc[-1]):
        label += " (ran dry)"
    return label


def wealth(figure: Figure, curves: Curves) -> None:
    line_chart(figure, curves, curves.log_wealth[curves.with_prices], "Wealth, from 1 (log scale)", logs=True)


def relative(figure: Figure, curves: Curves, benchmark: str) -> None:
    base = curves.log_wealth[benchmark]
    values = curves.log_wealth[curves.with_prices].sub(base.where(np.isfinite(base)), axis=0)
    values -= values.bfill().iloc[0]  # each from 1, at the first close that it shares with the benchmark
    line_chart(figure, curves, values, f"Wealth relative to {canvas.short(benchmark)} (log scale)", logs=True)


def rolling(figure: Figure, curves: Curves, benchmark: str) -> None:
    logs = curves.log_wealth.dropna(how="all")
    names = [name for name in curves.requested if name != benchmark] or [benchmark]
    window = rolling_window(len(logs) - 1, curves.periods_per_year)
    title = f"Log growth above {canvas.short(benchmark)} in the last {formats.counted(window, 'period')}"
    values = rolling_excess(logs[names], logs[benchmark], window)
    if len(names) > MOST_CROSSING:
        _panels(figure, curves, values, title)
        return
    axes = line_chart(figure, curves, values, title, logs=False)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.axhline(0, color="#222222", linewidth=0.8)


def drawdown(figure: Figure, curves: Curves) -> None:
    # These lines cross all the time, so only the benchmark joins the requested ones.
    names = [name for name in curves.with_prices if name in curves.requested or name == curves.benchmark]
    values = curves.log_wealth[names].apply(_below_peak)
    title = "Drawdown from the running peak"
    if len(names) > MOST_CROSSING:
        _panels(figure, curves, values, title)
        return
    axes = line_chart(figure, curves, values, title, logs=False)
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    for line in axes.lines:
        line.set_linewidth(0.9)


def _below_peak(log_wealth: pd.Series) -> pd.Series:
    own = log_wealth.dropna()
    return pd.Series(-drawdowns(own.to_numpy()), own.index).reindex(log_wealth.index)


def _panels(figure: Figure, curves: Curves, values: pd.DataFrame, title: str) -> None:
    """A panel for each column, all on one scale of percentages."""
    shares = values.fillna(0).to_numpy()
    styles = styles_of(curves)
    figure.set_size_inches(canvas.WIDTH, 0.5 + 1.55 * -(-values.shape[1] // 3))
    figure.suptitle(title, x=0.07, y=1 - 0.1 / figure.get_figheight(), ha="left")
    for position, name in enumerate(values.columns):
        row, column = divmod(position, 3)
        axes = canvas.panel(figure, 0.7 + 3.25 * column, 0.7 + 1.55 * row, 2.55, 0.95)
        axes.fill_between(*canvas.thinned(values[name]), color=styles[name]["color"], linewidth=0.5)
        axes.set_ylim(min(shares.min(), -0.01) * 1.05, max(shares.max(), 0) * 1.05)
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
        canvas.time_axis(axes, values.index, ticks=6)
        axes.set_xlabel("")
        axes.set_title(legend_label(curves, name, values[name]), fontsize=9)


def cost(figure: Figure, curves: Curves) -> None:
    curve = curves.details()["cost_curve"]
    known = {name: logs for name, logs in curve["log_wealth"].items() if name in curves.names}
    basis_points = np.array(curve["costs"]) * 1e4
    log_wealth = pd.DataFrame(known, basis_points, dtype=float).fillna(-np.inf)  # JSON has null for ruin
    axes = line_chart(figure, curves, log_wealth, "Final wealth against cost (log scale)", logs=True)
    axes.set_xlabel("cost a side, in basis points")
