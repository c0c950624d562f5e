"""Which closes a market covers: the opening close, the user's span, and a common start."""

import re

import numpy as np
import pandas as pd

from portfolio.arrays import Flags, Floats
from portfolio.data.quotes import label
from portfolio.errors import DataError, SettingError
from portfolio.messages import Flag

type Moment = str | None
SETTLING = pd.Timedelta(days=7)


def parse_moment(moment: Moment, option: str) -> pd.Timestamp | None:
    """`end` as its last instant and any other option as its first, so that all are inclusive."""
    if moment is None:
        return None
    wrong = SettingError(
        t"{Flag(f'--{option}')} '{moment}' is not a date. Write it as 2020-01-31, 2020-01 or 2020."
    )
    if not re.fullmatch(r"\d{4}(-\d\d?(-\d\d?([ T][\d:.]+)?)?)?", moment):
        raise wrong
    try:
        period = pd.Period(moment)
        return period.end_time if option == "end" else period.start_time
    except ValueError:
        raise wrong from None


def with_opening_close(ratios: Floats, index: pd.Index, notes: list[str]) -> tuple[Floats, pd.Index]:
    """Ratios laid out like prices: a 1 marks the close from which an asset's first ratio runs."""
    if np.isnan(ratios[0]).all():
        marks = ratios.copy()
    else:
        marks = np.vstack([np.full(ratios.shape[1], np.nan), ratios])
        if isinstance(index, pd.DatetimeIndex) and len(index) > 1:
            index = index.insert(0, _close_before(index))
            notes.append(f"The first period is taken to open on {label(index[0])}.")
        else:
            index = pd.RangeIndex(len(marks))
    plain = (marks[1:] > 0).all(axis=0)
    marks[0, plain] = 1.0
    for asset in np.flatnonzero(~plain):
        _mark_opening(marks[:, asset])
    return marks, index


def _mark_opening(column: Floats) -> None:
    zeros = np.flatnonzero(column == 0)
    if len(zeros):
        rest = column[zeros[0] + 1 :]
        if (np.isnan(rest) | (rest == 0) | (rest == 1)).all():
            rest[:] = np.nan  # padding after a total loss
        else:
            column[: np.argmax(np.nan_to_num(column) != 0)] = np.nan  # leading zeros: not yet listed
    given = np.flatnonzero(~np.isnan(column))
    if len(given):
        column[given[0] - 1] = 1.0


def _close_before(dates: pd.DatetimeIndex) -> pd.Timestamp:
    step = (dates[1:] - dates[:-1]).median()
    if step.days >= 27:
        months = round(step.days / 30.44)
        return dates[0] - (
            pd.offsets.MonthEnd(months) if dates.is_month_end.all() else pd.DateOffset(months=months)
        )
    if step.days == 1 and (dates.day_of_week < 5).all():
        return dates[0] - pd.offsets.BDay()
    return dates[0] - step


def worth_keeping(values: Floats) -> Flags:
    """The rows that quote something, from the first that is not all zeros."""
    keep = ~np.isnan(values).all(axis=1)
    keep[: next((row for row in range(len(values)) if np.nan_to_num(values[row]).any()), 0)] = False
    return np.asarray(keep)


def span(index: pd.Index, start: Moment, end: Moment) -> tuple[int, int]:
    """The rows from `start` to `end`, as the two ends of a slice."""
    if start is None and end is None:
        return 0, len(index)
    if not isinstance(index, pd.DatetimeIndex):
        raise SettingError(t"{Flag('--start')} and {Flag('--end')} need dates, and this data has none.")
    first, last = parse_moment(start, "start"), parse_moment(end, "end")
    if first is not None and last is not None and first > last:
        raise SettingError(t"{Flag('--start', start)} is after {Flag('--end', end)}.")
    low = 0 if first is None else int((index < first).sum())
    high = len(index) if last is None else int((index <= last).sum())
    if low >= high:
        raise DataError(
            t"No row lies between {Flag('--start')} and {Flag('--end')}: the data runs from "
            t"{label(index[0])} to {label(index[-1])}."
        )
    return low, high


def common_start(quoted: Flags, index: pd.Index) -> int:
    """The first row that quotes every asset seen in the first week; 0 if none comes soon."""
    if not isinstance(index, pd.DatetimeIndex):
        return 0
    early = quoted[: int((index <= index[0] + SETTLING).sum())].any(axis=0)
    soon = min(int((index <= index[0] + 2 * SETTLING).sum()), len(index) - 1)
    together = quoted[:soon, early].all(axis=1)
    return int(np.argmax(together)) if together.any() else 0
