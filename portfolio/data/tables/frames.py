"""A user's frame as CSV, so that it is read, saved and read again just as a file is."""

import csv
from urllib.parse import quote

import numpy as np
import pandas as pd

from portfolio.data.prices.frames import indexed_by_date, last_days
from portfolio.errors import DataError

# The first heading of a dated table made from a frame. It rules out all guessing about the other headings.
ENCODED = "date (names are percent-encoded)"
_SPELLED_PERIODS = ("M", "Q-DEC", "Y-DEC")  # written as 2024-03, 2024Q1 and 2024, which a file may have too


def listed_csv(frame: pd.DataFrame) -> bytes:
    """A frame with a row for each asset. An index that only counts is left out."""
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        unnamed = not any(frame.index.names) and frame.index.nlevels == 1
        frame = frame.reset_index(names="asset" if unnamed else None, allow_duplicates=True)
    return frame.to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_ALL).encode()


def dated_csv(frame: pd.DataFrame, *, period_ends: bool = False) -> bytes:
    """Numbers to full precision, True and False as 1 and 0, and any text as it is."""
    if frame.columns.nlevels > 1 or frame.index.nlevels > 1:
        raise DataError("The frame has several levels of labels. Flatten it with reset_index or unstack.")
    if frame.index.dtype.kind in "iuf":
        frame = frame.reset_index(drop=True)
    frame = indexed_by_date(frame)
    index = frame.index
    if isinstance(index, pd.RangeIndex):
        raise DataError("There are no dates. Give the frame an index of dates, or a column named date.")
    if isinstance(index, pd.PeriodIndex) and index.freqstr not in _SPELLED_PERIODS:
        index = last_days(index) if period_ends else index.start_time
    if isinstance(index, pd.DatetimeIndex):
        index = index.tz_localize(None)
    if index.hasnans:
        raise DataError(f"Row {int(index.isna().argmax()) + 1} has no date. Give it one, or drop it.")
    cells = pd.DataFrame({place: _cells(column) for place, (_, column) in enumerate(frame.items())}, index)
    cells.columns = [quote(name, safe="") for name in frame.columns]
    return cells.to_csv(index_label=ENCODED, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC).encode()


def _cells(column: pd.Series) -> np.ndarray:
    if column.dtype.kind in "fb":
        return column.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.array([_cell(value) for value in column], dtype=object)


def _cell(value: object) -> object:
    # Whole numbers stay whole, as they may be the names of assets.
    if isinstance(value, bool | np.bool_):
        return int(value)
    return float(value) if isinstance(value, np.floating) else value
