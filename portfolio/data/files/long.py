"""Long tables: one row for each date and asset."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from portfolio import limits
from portfolio.data.files import words
from portfolio.data.files.grid import Grid
from portfolio.data.files.timeline import Timeline
from portfolio.data.quotes import label
from portfolio.errors import DataError


def ticker_column(grid: Grid, timeline: Timeline, positions: list[int]) -> int | None:
    """The column that names each row's asset, in a long table."""
    if len(positions) < 2:
        return None
    has_value = bool(words.preferred([grid.header[position] for position in positions], *words.VALUE_ROLES))
    for position in words.preferred(grid.header, "asset"):
        if position in positions and (has_value or grid.is_text(position)):
            return position
    # Under an unknown heading, text names assets only if the dates repeat and it changes.
    if (has_value or len(positions) == 2) and timeline.closes.nunique() < len(grid.lines):
        texts = [p for p in positions if words.role(grid.header[p]) in (None, "counter") and grid.is_text(p)]
        return next((p for p in texts if len(grid.distinct(p)[1]) > 1), None)
    return None


def pivot(grid: Grid, timeline: Timeline, ticker: int, values: NDArray[np.float64]) -> pd.DataFrame:
    """One column for each asset, in order of appearance, and one row for each close."""
    if not timeline.positions:
        raise DataError(
            f"'{grid.header[ticker]}' names assets, but no column holds dates. Add one named date."
        )
    codes, texts = grid.distinct(ticker)
    limits.require_within(len(texts), limits.ASSETS, "assets", "Use fewer assets.")
    merged, names = pd.Index([words.as_name(text) for text in texts.to_pylist()]).factorize()
    if "" in names:
        row = int((merged[codes] == names.get_loc("")).argmax())
        raise grid.refusal(row, ticker, "is not an asset's name. Fill it in.")
    places, closes = timeline.closes.factorize(sort=True)
    limits.require_table(len(closes), len(names))
    cells = (merged * len(closes)).astype(np.int32)[codes]
    cells += places.astype(np.int32)[timeline.rows]
    quoted = ~np.isnan(values)
    table, given = np.full(len(names) * len(closes), np.nan), slice(None) if quoted.all() else quoted
    table[cells[given]] = values[given]
    repeats = np.count_nonzero(quoted) - np.count_nonzero(~np.isnan(table))
    if repeats and (clashes := quoted & (table[cells] != values)).any():
        row = int(clashes.argmax())
        raise grid.refusal(
            row,
            ticker,
            f"appears more than once on {label(closes[cells[row] % len(closes)])} with different values "
            f"({values[row]:.10g} and {table[cells[row]]:.10g}). Keep one row for each date.",
        )
    return pd.DataFrame(table.reshape(len(names), -1).T, index=closes, columns=names, copy=False)
