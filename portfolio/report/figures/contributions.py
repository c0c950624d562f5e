"""What each asset and the fees added to a result's return."""

import math
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from portfolio.report import formats
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas

_MOST_ASSETS = 7
_BAR = 0.2


def contributions(figure: Figure, curves: Curves) -> None:
    known = curves.details()["contributions"]
    bars = {name: _bars(known[name]) for name in curves.requested}
    columns = 3 if len(bars) == 3 or len(bars) > 4 else min(len(bars), 2)
    width = canvas.WIDTH / columns
    height = _BAR * max(map(len, bars.values()))
    figure.set_size_inches(canvas.WIDTH, math.ceil(len(bars) / columns) * (height + 0.55) + 0.1)
    for position, name in enumerate(bars):
        row, column = divmod(position, columns)
        axes = canvas.panel(figure, 1.0 + column * width, 0.4 + row * (height + 0.55), width - 2.0, height)
        title = f"{canvas.short(name, 20)}: {formats.decimal(known[name]['total'])} made on 1"
        axes.set_title(title, fontsize=10, x=-0.8 / (width - 2.0))
        _draw(axes, bars[name])


def _bars(parts: Mapping[str, Any]) -> list[tuple[str, float]]:
    """The assets that mattered most, the rest as one, and the fees."""
    if parts["total"] is None or not math.isfinite(parts["total"]):
        return [("too large", 0.0)]
    ranked = sorted(parts["assets"].items(), key=lambda pair: -abs(pair[1]))
    named = len(ranked) if len(ranked) <= _MOST_ASSETS + 1 else _MOST_ASSETS
    bars = sorted(ranked[:named], key=lambda pair: -pair[1])
    if rest := ranked[named:]:
        bars.append((f"{len(rest)} more", sum(made for _, made in rest)))
    return [*bars, ("fees", parts["fees"])]


def _draw(axes: Axes, bars: list[tuple[str, float]]) -> None:
    colours = [canvas.COLOURS[1] if made < 0 else canvas.COLOURS[0] for _, made in bars]
    axes.barh(range(len(bars)), [made for _, made in bars], color=colours)
    axes.axvline(0, color="#444444", linewidth=0.8)
    axes.set_yticks(range(len(bars)), [canvas.short(name, 10) for name, _ in bars], fontsize=8.5)
    for position, (_, made) in enumerate(bars):
        text = f"  {formats.decimal(made)}"
        axes.text(1, position, text, transform=axes.get_yaxis_transform(), va="center", fontsize=8.5)
    axes.set(xticks=[], ylim=(len(bars) - 0.5, -0.5))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.grid(False)
