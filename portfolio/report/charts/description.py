"""What a chart is made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from portfolio.report.charts.looks import Look

# A `multiple` is given by its logarithm, and drawn on a log scale.
type Unit = Literal["multiple", "percent", "money", "decimal"]


class Line(NamedTuple):
    label: str
    values: pd.Series  # blank where it has no point
    look: Look
    result: str | None = None  # whose line it is, if it is to be hidden in every chart at once


@dataclass(frozen=True)
class LineChart:
    title: str
    unit: Unit
    index: pd.Index  # the whole x axis, which holds the index of every line
    lines: Sequence[Line]
    bands: Sequence[Line] = ()  # shares of a whole, stacked from the bottom
    x: Literal["close", "cost", "capital"] = "close"
    has_zero_line: bool = False
    is_compressed: bool = False  # linear within 1 of zero, and logarithmic beyond
    is_tangled: bool = False  # its lines cross all the time, so on paper many need a panel each


class BarChart(NamedTuple):
    title: str
    bars: Sequence[tuple[str, float]]


class Sheet(NamedTuple):
    """What one figure shows: a chart of all results, a panel for each, or both."""

    main: LineChart | None
    panels: Sequence[LineChart | BarChart] = ()


X_LABELS = {"cost": "cost a side, in basis points", "capital": "capital (log scale)"}
