"""The look that all figures share, and turning one into a file."""

import io
import math
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from portfolio import parallel
from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.messages import Flag
from portfolio.report.charts.looks import Look

Drawing = Callable[[Figure], None]

# With ten colours and three dashes, a look comes round again only after 330 lines.
_MARKERS = ("o", "s", "^", "D", "v", "X", "P", "*", "<", ">", "p")
_DASHES = {"solid": "-", "dash": "--", "dashdot": "-.", "dot": ":"}
WIDTH = 10.0
DPI = 110
MOST_POINTS = 1500
_QUICK_PNG: Any = {"pil_kwargs": {"compress_level": 1}}
_STYLE: Any = {
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "text.usetex": False,
    "font.size": 9.5,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.xmargin": 0.0,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.3,
}
_styling = threading.RLock()  # matplotlib has one style for all threads


@contextmanager
def styled() -> Iterator[None]:
    with _styling, mpl.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def render(drawing: Drawing, file_format: str = "png") -> bytes:
    """A figure as the content of a file. No window system is involved."""
    parallel.checkpoint()
    with styled():
        figure = Figure(dpi=DPI)
        content = io.BytesIO()
        drawing(figure)
        figure.savefig(content, format=file_format, **(_QUICK_PNG if file_format == "png" else {}))
    return content.getvalue()


def show(drawing: Drawing) -> Figure:
    """A pyplot figure, which notebooks display and `pyplot.show` opens."""
    from matplotlib import pyplot

    with styled():
        figure = pyplot.figure(dpi=DPI)
        drawing(figure)
    return figure


@contextmanager
def on_users_axes() -> Iterator[None]:
    """Their own style holds, but names stay text."""
    with mpl.rc_context({"text.parse_math": False}):
        yield


def open_windows(drawings: Sequence[Drawing]) -> None:
    """Show the figures until their windows are closed."""
    from matplotlib import pyplot

    figures = [show(drawing) for drawing in drawings]
    if figures[0].canvas.required_interactive_framework is None:
        raise SettingError(
            t"{Flag('--show')} needs a display, and matplotlib found none. Use {Flag('--out', 'FILE')} "
            t"instead."
        )
    pyplot.show()


def draw_line(axes: Axes, x: Any, y: Any, look: Look) -> Line2D:
    """It may have one point or none."""
    style: dict[str, Any] = {
        "color": look.colour.on_light,
        "linestyle": _DASHES[look.dash],
        "linewidth": look.width,
        "drawstyle": "steps-post" if look.has_steps else "default",
        "zorder": 2 if look.is_reference else 3,
    }
    if look.marker is not None:
        style |= {
            "marker": _MARKERS[look.marker % len(_MARKERS)],
            "markevery": (0.02 + 0.013 * (look.marker % len(_MARKERS)), 0.16),
            "markersize": 6.5,
            "markeredgecolor": "white",
            "markeredgewidth": 0.5,
        }
    points = int(np.isfinite(y).sum())
    if points < 2:  # matplotlib cannot space markers along no line
        style = {**style, "markevery": None}
    if points == 1:
        style = {**style, "marker": style.get("marker") or "o", "clip_on": False}
    return axes.plot(x, y, **style)[0]


def panel(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Axes placed in inches from the top left. Automatic layout would draw everything twice."""
    full_width, full_height = figure.get_size_inches()
    return figure.add_axes(
        (left / full_width, 1 - (top + height) / full_height, width / full_width, height / full_height)
    )


def legend_width(labels: Sequence[str]) -> float:
    return 0.85 + 0.078 * max(map(len, labels), default=0)


def side_legend(axes: Axes, handles: Sequence[Any], labels: Sequence[str]) -> None:
    axes.legend(
        handles,
        labels,
        loc="upper left",
        bbox_to_anchor=(1.005, 1),
        borderaxespad=0,
        labelspacing=0.35,
        fontsize=9,
        handlelength=2.8,
    )


def time_axis(axes: Axes, index: pd.Index, ticks: int = 9) -> None:
    """Span all of `index`, so that a line that starts late or ends early is seen to."""
    if len(index) > 1:
        axes.set_xlim(index[0], index[-1])
    if isinstance(index, pd.DatetimeIndex):
        locator = dates.AutoDateLocator(minticks=2, maxticks=ticks)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(ticks - 2, integer=True, steps=[1, 2, 5, 10]))
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.0f}"))
        axes.set_xlabel("period")


def plain_number(value: float, _: object = None) -> str:
    return (
        f"{value:,.0f}" if 1000 <= abs(value) < 1e6 else f"{value:.5g}".replace("e+0", "e").replace("e+", "e")
    )


def log_axis(axes: Axes, log_values: Floats) -> Callable[[Any], Any]:
    """Make the y axis logarithmic. Returns the function from logs to the values to plot on it."""
    finite = log_values[np.isfinite(log_values)]
    low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
    if max(high, -low) > 200:  # past floats, or past what matplotlib's log axis handles
        axes.yaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("1e{x:z.0f}"))
        return lambda logs: logs / math.log(10)
    axes.set_yscale("log")
    if high - low < math.log(300):
        axes.yaxis.set_major_locator(
            ticker.LogLocator(subs=(1, 2, 5))
            if high - low > math.log(5)
            else ticker.MaxNLocator(7, steps=[1, 2, 5, 10])
        )
    axes.yaxis.set_major_formatter(ticker.FuncFormatter(plain_number))
    axes.yaxis.set_minor_locator(ticker.NullLocator())
    # Ruin has no place on this axis, so it is drawn as a fall through the floor.
    margin = 0.04 * (high - low) + 1e-3
    axes.set_ylim(math.exp(low - margin), math.exp(high + margin))
    return lambda logs: np.exp(np.maximum(logs, low - 50))
