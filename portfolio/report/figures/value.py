"""The value of each account against the money paid in."""

from typing import Any

import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from portfolio.report.curves import Curves
from portfolio.report.figures import canvas, lines

_PAID_IN: dict[str, Any] = {"linestyle": ":", "linewidth": 1.6, "marker": "", "drawstyle": "steps-post"}


def value(figure: Figure, curves: Curves) -> None:
    names = [name for name in curves.names if name in curves.accounts]
    # On a linear scale a hindsight benchmark would flatten the rest.
    names = [name for name in names if name in curves.requested or name not in curves.hindsight] or names
    values = curves.money("value")[names]
    deposited = curves.money("deposited")[names]
    styles = lines.styles_of(curves)
    order = values.iloc[-1].sort_values(ascending=False, kind="stable").index
    drawn = [(lines.legend_label(curves, name, values[name]), values[name], styles[name]) for name in order]
    # Most accounts share their deposits. One that ran dry, or has its own terms, gets its own line.
    common = max(names, key=lambda name: sum(deposited[name].equals(deposited[other]) for other in names))
    drawn.append(("paid in", deposited[common], _PAID_IN | {"color": "#222222"}))
    drawn += [
        (f"paid in: {canvas.short(name)}", deposited[name], styles[name] | _PAID_IN)
        for name in names
        if not deposited[name].equals(deposited[common])
    ]
    _draw(figure, drawn, values.index)


def _draw(figure: Figure, drawn: list[tuple[str, pd.Series, dict[str, Any]]], index: pd.Index) -> None:
    labels = [label for label, _, _ in drawn]
    axes = lines.beside_legend(figure, labels)
    handles = [canvas.draw_line(axes, *canvas.thinned(series), style) for _, series, style in drawn]
    canvas.side_legend(axes, handles, labels)
    canvas.time_axis(axes, index)
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(canvas.plain_number))
    axes.set_title("Value, and the money paid in")
