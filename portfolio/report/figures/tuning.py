"""A parameter grid as a curve or a heat map."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from portfolio.experiments.tuning.grid import Grid, is_numeric, shown
from portfolio.experiments.tuning.result import TuningResult
from portfolio.report import formats
from portfolio.report.charts.looks import COLOURS
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas
from portfolio.report.names import short
from portfolio.strategies.parameters import spell


class Scores(NamedTuple):
    """What the figure needs of a tuning, in memory or saved. The arrays have an axis for each parameter."""

    strategy: str
    grid: Grid
    logs: np.ndarray
    picks: np.ndarray
    finals: pd.Series

    @classmethod
    def on(
        cls, strategy: str, grid: Grid, logs: np.ndarray, picks: np.ndarray, log_wealth: pd.DataFrame
    ) -> Scores:
        shape = [len(values) for values in grid.values()]
        return cls(strategy, grid, logs.reshape(shape), picks.reshape(shape), log_wealth.iloc[-1])

    @classmethod
    def of(cls, tuning: TuningResult) -> Scores:
        logs, picks = tuning.scores.to_numpy(dtype=float).T
        return cls.on(str(tuning.strategy), shown(tuning.grid), logs, picks, tuning.log_wealth)


def curves(log_wealth: pd.DataFrame) -> Curves:
    """A tuning's results, for the charts that need only their wealth."""
    names = list(log_wealth.columns)
    return Curves(names, names, {"hindsight"}, log_wealth, lambda _: pd.DataFrame(), lambda _: pd.DataFrame())


def grid(figure: Figure, scores: Scores) -> None:
    figure.set_size_inches(canvas.WIDTH, 5)
    shape = scores.logs.shape
    # The two parameters with most values are drawn; the others are set to their best.
    count = 2 if sum(size > 1 for size in shape) > 1 else 1
    largest = sorted(range(len(shape)), key=lambda axis: -shape[axis])[:count]
    hidden = tuple(axis for axis in range(len(shape)) if axis not in largest)
    logs = np.fmax.reduce(scores.logs, axis=hidden)
    picks = scores.picks.sum(axis=hidden)
    drawn = {name: values for axis, (name, values) in enumerate(scores.grid.items()) if axis in largest}
    axes = canvas.panel(figure, 1.0, 0.5, 6.8, 3.8)
    if count == 1:
        _curve(axes, drawn, logs, picks, scores.finals)
    else:
        _heat_map(axes, canvas.panel(figure, 8.0, 0.5, 0.2, 3.3), drawn, logs, picks)
    best_of = ", best over the other parameters" if any(shape[axis] > 1 for axis in hidden) else ""
    axes.set_title(f"{short(scores.strategy)}: wealth over the tested dates, in hindsight{best_of}")


def _curve(axes: Axes, drawn: Grid, logs: np.ndarray, picks: np.ndarray, finals: pd.Series) -> None:
    ((name, values),) = drawn.items()
    places = np.array(values, dtype=float) if is_numeric(values) else np.arange(len(values))
    convert = canvas.log_axis(axes, np.append(logs, finals))
    order = np.argsort(places)
    if not is_numeric(values):
        axes.set_xticks(places, [short(spell(value), 14) for value in values])
    elif places.min() > 0 and places.max() > 30 * places.min():
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ticker.FuncFormatter(canvas.plain_number))
        axes.xaxis.set_minor_formatter(ticker.NullFormatter())
    marker = "." if len(values) <= 60 else ""
    handles = axes.plot(
        places[order], convert(logs[order]), color=COLOURS[0].on_light, marker=marker, linestyle="--"
    )
    handles += axes.plot(
        places[picks > 0], convert(logs[picks > 0]), "o", color="black", fillstyle="none", markersize=9
    )
    labels = ["each candidate", "picked in some window"]
    for result, colour, style in (
        ("walk_forward", COLOURS[1].on_light, "-"),
        ("default", "#666666", ":"),
        ("benchmark", "black", "-."),
    ):
        if result in finals:
            handles.append(axes.axhline(convert(finals[result]), color=colour, linestyle=style))
            labels.append(result.replace("_", "-"))
    axes.set_xlabel(short(name))
    axes.margins(x=0.04)
    canvas.side_legend(axes, handles, labels)


def _heat_map(axes: Axes, bar: Axes, drawn: Grid, logs: np.ndarray, picks: np.ndarray) -> None:
    image = axes.imshow(
        np.ma.masked_invalid(logs / np.log(10)),
        origin="lower",
        aspect="auto",
        cmap="cividis",
        interpolation="nearest",
    )
    for axis, (name, values) in zip((axes.yaxis, axes.xaxis), drawn.items(), strict=True):
        places = np.arange(0, len(values), -(-len(values) // 10))
        texts = [f"{value:.4g}" if is_numeric([value]) else short(spell(value), 12) for value in values]
        axis.set_ticks(places, [texts[place] for place in places])
        axis.set_label_text(short(name))
    rows, columns = np.nonzero(picks)
    marks = axes.plot(columns, rows, "o", markerfacecolor="white", markeredgecolor="black")
    axes.legend(marks, ["picked in some window"], loc="lower left", bbox_to_anchor=(1.0, 0), fontsize=9)
    axes.grid(False)
    axes.figure.colorbar(
        image,
        cax=bar,
        format=ticker.FuncFormatter(lambda value, _: formats.multiple(value * np.log(10))),
        label="wealth",
    )
