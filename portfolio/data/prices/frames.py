"""A user's pandas frame as Quotes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from portfolio.data.cells import dates, words
from portfolio.data.prices.files.bars import look_like_bars
from portfolio.data.prices.moments import says_close_date
from portfolio.data.quotes import Kind, Quotes
from portfolio.errors import DataError, listing

DATE_NAMES = {"date", "datetime", "time", "timestamp"}
BARS = "This frame holds one asset's open, high, low and close. Pass only its closing prices."


def quotes_from_frame(data: object, kind: Kind, periods_per_year: float | None) -> Quotes:
    """Accepts a frame, a series, or anything that pandas makes a frame of."""
    frame = pd.DataFrame(data)
    if frame.columns.nlevels > 1 or frame.index.nlevels > 1:
        raise DataError("The frame needs one row a date and one column an asset, such as frame['Adj Close'].")
    dated_by_close = says_close_date([frame.index.name, *frame.columns])
    frame = indexed_by_date(frame)
    if {"open", "high", "low", "close"} <= {name.lower() for name in frame.columns}:
        raise DataError(BARS)
    for position, (name, dtype) in enumerate(frame.dtypes.items()):
        if dtype.kind not in "fiu":
            frame.isetitem(position, _numbers(frame.iloc[:, position], name))
    values = frame.to_numpy(dtype=np.float64, na_value=np.nan, copy=True)
    table = pd.DataFrame(values, index=_dates(frame.index), columns=frame.columns, copy=False)
    if set("ohlc") <= {name.lower() for name in table} and look_like_bars(values, list(table)):
        raise DataError(BARS)
    quotes = Quotes(
        table, kind, (), periods_per_year, months=_months(frame.index), dated_by_close=dated_by_close
    )
    sizes = [name for name in table if words.role(name) == "other" and not _has_fractions(table[name])]
    if sizes and len(sizes) < table.shape[1]:
        note = f"These columns are not prices and were left out: {listing(sizes)}. Rename one to keep it."
        return replace(quotes, table=table.drop(columns=sizes), notes=(note,))
    return quotes


def volumes_from_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A frame of numbers as floats, with a label such as 2024-02 as its month's last day."""
    table = frame.astype("float64").set_axis(_dates(frame.index))
    if months := _months(frame.index):
        table.index = dates.last_days(table.index, np.full(len(table), months))
    return table


def indexed_by_date(frame: pd.DataFrame) -> pd.DataFrame:
    """With names as text, and a column of dates in place of an index that only counts."""
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    date_columns = [
        name
        for name, dtype in frame.dtypes.items()
        # Under such a name, fractions are an asset's prices.
        if dtype.kind == "M" or (name.lower() in DATE_NAMES and not _has_fractions(frame[name]))
    ]
    if date_columns and isinstance(frame.index, pd.RangeIndex):
        return frame.set_index(date_columns[0])
    return frame


def last_days(periods: pd.PeriodIndex) -> pd.DatetimeIndex:
    """The last day of each period, or its start if it is no longer than a day."""
    days = periods.end_time.normalize()
    return days.where(days > periods.start_time, periods.start_time)


def _has_fractions(column: pd.Series) -> bool:
    values = column.to_numpy()
    return values.dtype.kind == "f" and bool(((values % 1 > 0) & (values < 1e8)).any())


def _numbers(column: pd.Series, name: str) -> pd.Series:
    numbers = pd.to_numeric(column.astype("string"), errors="coerce")
    text = column[numbers.isna() & column.notna()]
    if len(text):
        raise DataError(f"{name} holds '{text.iloc[0]}' in row {text.index[0]}, which is not a number.")
    return numbers


def _months(index: pd.Index) -> int:
    """What each label spans, where labels are text such as 2024-02."""
    if not len(index) or not isinstance(index[0], str):
        return 0
    return int(dates.months_spanned(pa.array(index[:1].tolist()))[0])


def _dates(index: pd.Index) -> pd.Index:
    if isinstance(index, pd.PeriodIndex):
        return last_days(index)
    if index.dtype.kind in "iuf":
        if len(index) > 1 and index.is_monotonic_decreasing:
            raise DataError("The frame has no dates and its index runs backwards. Put the oldest row first.")
        return pd.RangeIndex(len(index))
    try:
        return pd.to_datetime(index, format="ISO8601").tz_localize(None)
    except ValueError, TypeError, AttributeError:
        raise DataError(
            f"The frame's index ('{index[0]}', ...) is not a list of dates in one time zone. "
            "Convert it with pandas.to_datetime, or drop it with reset_index(drop=True)."
        ) from None
