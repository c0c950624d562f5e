"""From a row for each date and asset to a column for each asset."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from portfolio import limits
from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.timeline import Timeline
from portfolio.data.errors import RepeatedDateError
from portfolio.data.quotes import label


def pivot(grid: Grid, timeline: Timeline, ticker: int, values: NDArray[np.float64]) -> pd.DataFrame:
    """One column for each asset, in order of appearance, and one row for each close."""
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
    given = slice(None) if quoted.all() else quoted
    table = np.full(len(names) * len(closes), np.nan)
    table[cells[given]] = values[given]
    repeats = np.count_nonzero(quoted) - np.count_nonzero(~np.isnan(table))
    if repeats and (clashes := quoted & (table[cells] != values)).any():
        row = int(clashes.argmax())
        raise RepeatedDateError(
            f"{grid.place(row, ticker)} appears more than once on "
            f"{label(closes[cells[row] % len(closes)])} with different values "
            f"({values[row]:.10g} and {table[cells[row]]:.10g}). Keep one row for each date."
        )
    return pd.DataFrame(table.reshape(len(names), -1).T, index=closes, columns=names, copy=False)
