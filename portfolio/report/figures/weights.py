"""Weights over time, and how concentrated they are."""

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from portfolio.report.curves import Curves
from portfolio.report.figures import canvas

_BINS = 240
_ROW = 2.25


def weights(figure: Figure, curves: Curves) -> None:
    columns = 1 if len(curves.requested) <= 3 else 2
    rows = -(-len(curves.requested) // columns)
    width = canvas.WIDTH / columns
    figure.set_size_inches(canvas.WIDTH, rows * _ROW + 0.1)
    for position, name in enumerate(curves.requested):
        row, column = divmod(position, columns)
        axes = canvas.panel(figure, 0.6 + column * width, 0.4 + row * _ROW, width - 2.0, _ROW - 0.85)
        _stack(axes, f"{name} (hindsight)" if name in curves.hindsight else name, curves.weights(name))
        canvas.time_axis(axes, curves.log_wealth.index[1:], ticks=9 if columns == 1 else 6)


def _stack(axes: Axes, name: str, held: pd.DataFrame) -> None:
    """The main assets as bands. Their means hide a strategy that jumps, so a line shows the top weight."""
    values = held.to_numpy()
    starts = np.unique(np.linspace(0, len(values) - 1, _BINS).astype(int))  # the last bin is the last period
    sizes = np.diff(starts, append=len(values))
    means = np.add.reduceat(values, starts, axis=0) / sizes[:, None]
    largest = np.add.reduceat(values.max(axis=1), starts) / sizes
    prominence = np.maximum(means.mean(axis=0), means[-1] / 2)
    main = [
        asset
        for asset in np.argsort(-prominence, kind="stable")[: len(canvas.COLOURS)]
        if prominence[asset] > 0
    ]
    bands = list(means[:, main].T)
    labels = [canvas.short(str(held.columns[asset]), 12) for asset in main]
    if (others := int((prominence > 0).sum()) - len(main)) > 0:
        bands.append(means.sum(axis=1) - means[:, main].sum(axis=1))
        labels.append(f"{others} more")
    dates = held.index.to_numpy()[starts]
    colours = [*canvas.COLOURS[: len(main)], "#dddddd"]
    handles = axes.stackplot(dates, bands, colors=colours, linewidth=0)
    line = axes.plot(dates, largest, color="black", linewidth=1.0)
    axes.legend(
        [*line, *handles[::-1]],
        ["largest weight", *labels[::-1]],
        loc="upper left",
        bbox_to_anchor=(1.0, 1.03),
        fontsize=8,
        labelspacing=0.25,
        handlelength=1.2,
        borderaxespad=0.2,
    )
    axes.set_ylim(0, 1.01)
    axes.set_yticks([0, 0.5, 1])
    axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    axes.grid(False)
    top = int(values[-1].argmax())
    ending = (
        f"ends {values[-1, top]:.1%} in {canvas.short(str(held.columns[top]), 14)}"
        if values[-1, top]
        else "ends with nothing"
    )
    axes.set_title(f"{canvas.short(name)}: {ending}", fontsize=10)
