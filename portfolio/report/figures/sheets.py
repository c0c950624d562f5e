"""Described charts, drawn with matplotlib."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from portfolio.errors import SettingError
from portfolio.report import formats
from portfolio.report.charts.description import X_LABELS, BarChart, Line, LineChart, Sheet
from portfolio.report.charts.looks import COLOURS
from portfolio.report.charts.thinning import extremes
from portfolio.report.figures import canvas
from portfolio.report.names import short

# In inches.
_TOP = 0.45
_BOTTOM = 0.55
_LEFT = 0.85
_BOUNDS_ROW = 2.45
_BANDS_ROW = 2.25
_BAR = 0.2

_MOST_TANGLED = 4


def draw(figure: Figure, sheet: Sheet) -> None:
    """The whole sheet, in a figure that it sizes."""
    main = sheet.main
    bars = [panel for panel in sheet.panels if isinstance(panel, BarChart)]
    panels = [panel for panel in sheet.panels if isinstance(panel, LineChart)]
    if bars:
        _bar_panels(figure, bars)
    elif main is None:
        _band_panels(figure, panels)
    elif main.is_tangled and len(main.lines) > _MOST_TANGLED:
        _panel_for_each_line(figure, main)
    else:
        _main_over_panels(figure, main, panels)


def draw_on(axes: Axes, sheet: Sheet) -> None:
    """Its main chart, or its only panel, on a user's own axes."""
    if sheet.main is None and len(sheet.panels) > 1:
        raise SettingError(
            "This chart has a panel for each strategy, and `ax` holds one. Name it with `only`."
        )
    chart = sheet.main or sheet.panels[0]
    if isinstance(chart, BarChart):
        _bars(axes, chart)
    else:
        axes.legend(*_lines(axes, chart), fontsize="small")
    axes.set_title(chart.title, parse_math=False)


def _main_over_panels(figure: Figure, main: LineChart, panels: Sequence[LineChart]) -> None:
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    below = 0.4 + _BOUNDS_ROW * math.ceil(len(panels) / columns) if panels else 0.0
    height = max(3.7, 0.185 * len(main.lines))  # tall enough for its legend
    top = _TOP + height + _BOTTOM
    figure.set_size_inches(canvas.WIDTH, top + below)
    width = canvas.WIDTH - _LEFT - canvas.legend_width([line.label for line in main.lines])
    axes = canvas.panel(figure, _LEFT, _TOP, width, height)
    canvas.side_legend(axes, *_lines(axes, main))
    axes.set_title(main.title)
    if not panels:
        return
    width = (canvas.WIDTH - 0.2) / columns
    shared: dict[str, Any] = {}  # a panel's title names its first line, and one legend names the others
    for position, chart in enumerate(panels):
        row, column = divmod(position, columns)
        axes = canvas.panel(
            figure, _LEFT + column * width, top + 0.8 + row * _BOUNDS_ROW, width - _LEFT, _BOUNDS_ROW - 0.95
        )
        handles, labels = _lines(axes, chart, ticks=6)
        shared |= dict(zip(labels[1:], handles[1:], strict=True))
        axes.set_title(chart.title, fontsize=9)
    figure.legend(
        list(shared.values()),
        list(shared),
        loc="upper center",
        bbox_to_anchor=(0.5, 1 - top / (top + below)),
        ncols=2,
    )


def _panel_for_each_line(figure: Figure, chart: LineChart) -> None:
    """All on one scale."""
    shares = np.nan_to_num(np.concatenate([line.values for line in chart.lines]))
    figure.set_size_inches(canvas.WIDTH, 0.5 + 1.55 * math.ceil(len(chart.lines) / 3))
    figure.suptitle(chart.title, x=0.07, y=1 - 0.1 / figure.get_figheight(), ha="left")
    for position, line in enumerate(chart.lines):
        row, column = divmod(position, 3)
        axes = canvas.panel(figure, 0.7 + 3.25 * column, 0.7 + 1.55 * row, 2.55, 0.95)
        axes.fill_between(*_thinned(line), color=line.look.colour.on_light, linewidth=0.5)
        _lines(axes, replace(chart, lines=[]), ticks=6)
        axes.set_ylim(min(shares.min(), -0.01) * 1.05, max(shares.max(), 0) * 1.05)
        axes.set_xlabel("")
        axes.set_title(line.label, fontsize=9)


def _band_panels(figure: Figure, panels: Sequence[LineChart]) -> None:
    columns = 1 if len(panels) <= 3 else 2
    width = canvas.WIDTH / columns
    figure.set_size_inches(canvas.WIDTH, math.ceil(len(panels) / columns) * _BANDS_ROW + 0.1)
    for position, chart in enumerate(panels):
        row, column = divmod(position, columns)
        axes = canvas.panel(
            figure, 0.6 + column * width, 0.4 + row * _BANDS_ROW, width - 2.0, _BANDS_ROW - 0.85
        )
        handles, labels = _lines(axes, chart, ticks=9 if columns == 1 else 6)
        axes.legend(
            handles,
            [short(label, 14) for label in labels],
            loc="upper left",
            bbox_to_anchor=(1.0, 1.03),
            fontsize=8,
            labelspacing=0.25,
            handlelength=1.2,
            borderaxespad=0.2,
        )
        axes.set_title(chart.title, fontsize=10)


def _bar_panels(figure: Figure, panels: Sequence[BarChart]) -> None:
    columns = 3 if len(panels) == 3 or len(panels) > 4 else min(len(panels), 2)
    width = canvas.WIDTH / columns
    height = _BAR * max(len(chart.bars) for chart in panels)
    figure.set_size_inches(canvas.WIDTH, math.ceil(len(panels) / columns) * (height + 0.55) + 0.1)
    for position, chart in enumerate(panels):
        row, column = divmod(position, columns)
        axes = canvas.panel(figure, 1.0 + column * width, 0.4 + row * (height + 0.55), width - 2.0, height)
        _bars(axes, chart)
        axes.set_title(chart.title, fontsize=10, x=-0.8 / (width - 2.0))


def _lines(axes: Axes, chart: LineChart, ticks: int = 9) -> tuple[list[Any], list[str]]:
    """Draws the chart but for its title, and returns what its legend needs."""
    convert: Callable[[Any], Any] = np.asarray
    if chart.unit == "multiple":
        convert = canvas.log_axis(axes, np.concatenate([line.values for line in chart.lines]))
    handles: list[Any] = []
    for line in chart.lines:
        x, y = _thinned(line)
        handles.append(canvas.draw_line(axes, x, convert(y), line.look))
    if chart.bands:
        handles += _stack(axes, chart.bands)[::-1]
    if chart.has_zero_line:
        axes.axhline(0, color="#222222", linewidth=0.8, zorder=1)
    _y_axis(axes, chart)
    _x_axis(axes, chart, ticks)
    return handles, [line.label for line in (*chart.lines, *reversed(chart.bands))]


def _stack(axes: Axes, bands: Sequence[Line]) -> list[Any]:
    colours = [band.look.colour.on_light for band in bands]
    dates = bands[0].values.index.to_numpy()
    handles = axes.stackplot(dates, np.array([band.values for band in bands]), colors=colours, linewidth=0)
    axes.set_ylim(0, 1.01)
    axes.set_yticks([0, 0.5, 1])
    axes.grid(False)
    return list(handles)


def _y_axis(axes: Axes, chart: LineChart) -> None:
    if chart.is_compressed:
        axes.set_yscale("symlog", linthresh=1)
        axes.yaxis.get_major_locator().set_params(numticks=6)  # type: ignore[call-arg]
        axes.yaxis.set_minor_locator(ticker.NullLocator())
        axes.set_ylim(min(axes.dataLim.y0 * 1.2, 0), max(axes.dataLim.y1 * 2.5, 1))
    if chart.unit == "percent":
        axes.yaxis.set_major_formatter(ticker.PercentFormatter(1))
    elif chart.unit == "money" or chart.is_compressed:
        axes.yaxis.set_major_formatter(ticker.FuncFormatter(canvas.plain_number))


def _x_axis(axes: Axes, chart: LineChart, ticks: int) -> None:
    if chart.x == "close":
        canvas.time_axis(axes, chart.index, ticks)
        return
    axes.set_xlabel(X_LABELS[chart.x])
    if chart.x == "capital":
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ticker.FuncFormatter(canvas.plain_number))


def _bars(axes: Axes, chart: BarChart) -> None:
    labels, amounts = zip(*chart.bars, strict=True)
    places = range(len(labels))
    axes.barh(places, amounts, color=[COLOURS[1 if amount < 0 else 0].on_light for amount in amounts])
    axes.axvline(0, color="#444444", linewidth=0.8)
    axes.set_yticks(places, [short(label, 10) for label in labels], fontsize=8.5)
    for place, amount in enumerate(amounts):
        text = f"  {formats.decimal(amount)}"
        axes.text(1, place, text, transform=axes.get_yaxis_transform(), va="center", fontsize=8.5)
    axes.set(xticks=[], ylim=(len(labels) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)


def _thinned(line: Line) -> tuple[Any, Any]:
    values = line.values.to_numpy()
    kept = extremes(values, canvas.MOST_POINTS // 2)
    return line.values.index.to_numpy()[kept], values[kept]
