"""Described charts as data for the page's script, which draws them with Plotly.

Users' text never goes to Plotly, which reads markup in it: titles and legends are the page's own HTML.
"""

import base64
import importlib.metadata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, Ints
from portfolio.report.charts.description import Line, LineChart
from portfolio.report.charts.thinning import evenly, extremes

_MOST_STRETCHES = 300  # each a few pixels wide


def library() -> str:
    """Read as a file: importing the package would take longer than the rest of the report."""
    script = importlib.metadata.distribution("plotly").locate_file("plotly/package_data/plotly.min.js")
    return script.read_text(encoding="utf-8")


class Plot(NamedTuple):
    """A chart as the template needs it."""

    number: int
    chart: LineChart
    kept: int  # of the points in its index


class Plots:
    """Collects the charts of one page. An array that several share is stored once."""

    def __init__(self, most_closes: int) -> None:
        self.most_closes = most_closes
        self._charts: list[dict[str, Any]] = []
        self._arrays: dict[tuple[str, bytes], int] = {}

    def add(self, chart: LineChart, most_closes: int | None = None) -> Plot:
        """Every line can be read at the kept closes, and is also drawn through its highs and lows."""
        index = chart.bands[0].values.index if chart.bands else chart.index
        kept = evenly(len(index), most_closes or self.most_closes)
        places = positions(index)
        self._charts.append(
            {
                "unit": chart.unit,
                "axis": chart.x,
                "compressed": chart.is_compressed,
                "zero": chart.has_zero_line,
                "x": self.store(places[kept]),
                "lines": [self._line(line, chart, index, places, kept) for line in chart.lines],
                "bands": [self.store(band.values.to_numpy(np.float32)[kept]) for band in chart.bands],
            }
        )
        return Plot(len(self._charts) - 1, chart, len(kept))

    def store(self, array: np.ndarray) -> int:
        content = array.astype(array.dtype.newbyteorder("<")).tobytes()
        return self._arrays.setdefault((array.dtype.name, content), len(self._arrays))

    def data(self) -> dict[str, Any]:
        arrays = [[kind, base64.b64encode(content).decode()] for kind, content in self._arrays]
        return {"charts": self._charts, "arrays": arrays}

    def _line(
        self, line: Line, chart: LineChart, index: pd.Index, places: Floats, kept: Ints
    ) -> dict[str, Any]:
        values = line.values.reindex(index).to_numpy(float)
        turns = _turns(values, kept)
        kind = np.float32 if chart.unit == "percent" else np.float64  # a percentage shows few digits
        return {
            "y": self.store(values[kept].astype(kind)),
            "turnsX": self.store(places[turns]),
            "turnsY": self.store(values[turns].astype(kind)),
            "dash": line.look.dash,
            "width": line.look.width,
            "steps": line.look.has_steps,
            "behind": line.look.is_reference,
        }


def positions(index: pd.Index) -> Floats:
    """Along the x axis. Dates are in milliseconds since 1970."""
    if isinstance(index, pd.DatetimeIndex):
        return index.to_numpy().astype("M8[ms]").astype(float)
    return index.to_numpy(float)


def _turns(values: Floats, kept: Ints) -> Ints:
    """The ends, highs and lows that a line through the kept points alone would miss."""
    stretches = min(len(kept) // 4 + 1, _MOST_STRETCHES)
    missed = np.setdiff1d(extremes(values, stretches), kept, assume_unique=True)
    following = np.searchsorted(kept, missed)
    before = values[kept[following - 1]]
    after = values[kept[following]]
    is_between = (values[missed] >= np.minimum(before, after)) & (values[missed] <= np.maximum(before, after))
    return missed[~is_between]
