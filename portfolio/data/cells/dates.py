"""Cells as dates, in the clock time that the file shows, with one reading for the whole column."""

import re
from collections.abc import Callable
from datetime import date
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from portfolio.arrays import Ints
from portfolio.data.cells import words, zones
from portfolio.data.cells.grid import Grid, matches
from portfolio.errors import DataError, SettingError
from portfolio.messages import Flag, Text

YEAR_LAST = r"^(?:[A-Za-z]+,? +)?(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?(?P<year>\d{4}|\d\d)\b"
YEAR, MONTH, DAY = "(?:1[789]|2[01])[0-9]{2}", "(?:0[1-9]|1[0-2])", "[0-3][0-9]"
COMPACT = {
    YEAR: "%Y",
    YEAR + MONTH: "%Y%m",
    YEAR + MONTH + DAY: "%Y%m%d",
    YEAR + MONTH + DAY + "[0-9]{4}": "%Y%m%d%H%M",
    YEAR + MONTH + DAY + "[0-9]{6}": "%Y%m%d%H%M%S",
}
EPOCH = r"[0-9]{9,19}(?:\.[0-9]*)?"
SERIAL = r"[1-6][0-9]{4}(?:\.[0-9]*)?"  # a spreadsheet's count of days
DATE_FORMAT = Flag("--date-format")
REMEDY = t"Correct it, or give the spelling with {DATE_FORMAT}, such as %d/%m/%Y."

Refusal = Callable[[NDArray[np.bool_], str, Text], DataError]  # which texts, the complaint, the remedy


class Dates(NamedTuple):
    distinct: pd.DatetimeIndex  # a month, quarter or year is given by its first day
    rows: NDArray[np.int32] | slice  # each row's place among them
    months: Ints  # that each of them spans; 0 for a day or a time
    offsets: frozenset[pd.Timedelta]  # from UTC, where the file states them


def read_dates(grid: Grid, position: int, date_format: str | None, notes: list[str]) -> Dates:
    """The dates in a column."""
    column = grid.columns[position]
    if pa.types.is_timestamp(column.type) and not column.null_count:
        stamps = pd.DatetimeIndex(column.to_pandas()).as_unit("us").rename(None)
        clock = stamps.tz_localize(None)
        offsets = clock - stamps.tz_convert(None) if stamps.tz else None
        clock, stated = zones.on_one_clock(clock, offsets, notes)
        return Dates(clock, slice(None), np.zeros(len(clock), dtype=np.int64), stated)
    codes, texts = grid.distinct(position)

    def refusal(wrong: NDArray[np.bool_], complaint: str, remedy: Text) -> DataError:
        row = int(wrong[codes].argmax())
        return grid.question(row, position, complaint, option=remedy, edit="Write the dates as 2024-01-31.")

    texts, offsets = zones.split_offsets(texts)
    if date_format:
        _require_sense(date_format)
        dates = _parse(texts, date_format.removesuffix("%z").removesuffix("%Z").strip())
        if "%y" in date_format and (future := np.asarray(dates.year > date.today().year + 1)).any():
            complaint = f"would be in {dates[future][0].year}."
            raise refusal(future, complaint, t"Leave out {DATE_FORMAT}, or write the years with four digits.")
    elif words.is_number(texts[0].as_py()) and not words.is_date(texts[0].as_py()):
        dates = _from_numbers(texts, notes)
        offsets = (
            dates - dates if re.fullmatch(EPOCH, texts[0].as_py()) and not _compact_form(texts) else None
        )
    else:
        dates = _from_spellings(texts, refusal)
    if (wrong := ~np.asarray((dates >= "1700") & (dates < "2200"))).any():
        spelling = f" of the form {date_format}" if date_format else ""
        raise refusal(wrong, f"is not a date{spelling}.", REMEDY)
    dates, stated = zones.on_one_clock(dates, offsets, notes)
    return Dates(dates.as_unit("us"), codes, months_spanned(texts, date_format), stated)


def months_spanned(texts: pa.Array, date_format: str | None = None) -> Ints:
    """1 where a text names no more than a month, 3 for a quarter, 12 for a year, and else 0."""
    if date_format:
        months = (
            0 if re.search("%-?[djUWV]", date_format) else 1 if re.search("%-?[mbB]", date_format) else 12
        )
        return np.full(len(texts), months)
    patterns = {1: f"{words.MONTH_ONLY}|{YEAR}{MONTH}", 3: words.QUARTER, 12: YEAR}
    return np.select([matches(texts, pattern) for pattern in patterns.values()], list(patterns), 0)


def last_days(firsts: pd.DatetimeIndex, months: Ints) -> pd.DatetimeIndex:
    """The last day of each span of so many months. A date that spans none stays as it is."""
    following = firsts.to_numpy().astype("datetime64[M]") + months.astype("timedelta64[M]")
    return firsts.where(
        months == 0, pd.DatetimeIndex(following - np.timedelta64(1, "D")).as_unit(firsts.unit)
    )


def read_times(grid: Grid, position: int) -> pd.TimedeltaIndex:
    """A column of its own for the time of day: 09:30, 9:30 AM or 093000."""
    codes, texts = grid.distinct(position)
    clock = [time.zfill(6) if time.isdigit() else time for time in texts.to_pylist()]
    times = _parse(pa.array([f"20000101 {time}" for time in clock]), "mixed")
    if times.hasnans:
        raise grid.refusal(int(times.isna()[codes].argmax()), position, "is not a time of day. Correct it.")
    return (times - times.normalize())[codes]


def _require_sense(form: str) -> None:
    """The parser fills in whatever a format leaves out, so each unit needs the larger one."""
    given = [bool(re.search(f"%-?[{codes}]", form)) for codes in ("YyG", "mbBjUWV", "djuwaA", "HI", "M")]
    if not given[0] or given != sorted(given, reverse=True):
        raise SettingError(
            t"{DATE_FORMAT} '{form}' does not spell a date: %Y is the year, %m the month, %d the "
            t"day, %H the hour and %M the minute. Try one like %d/%m/%Y."
        )


def _parse(texts: pa.Array, form: str) -> pd.DatetimeIndex:
    """NaT where a text does not fit. With `utc`, a zone that was not stripped cannot make this raise."""
    try:
        cells = texts.to_numpy(zero_copy_only=False)
        return pd.to_datetime(cells, format=form, errors="coerce", utc=True, cache=False).tz_localize(None)
    except (ValueError, re.error) as error:
        raise SettingError(
            t"{DATE_FORMAT} '{form}' cannot be used ({error}). Try one like %d/%m/%Y."
        ) from None


def _compact_form(texts: pa.Array) -> str | None:
    """The pattern in COMPACT that most of the texts fit."""
    return next((pattern for pattern in COMPACT if matches(texts, pattern).mean() > 0.5), None)


def _from_numbers(texts: pa.Array, notes: list[str]) -> pd.DatetimeIndex:
    if pattern := _compact_form(texts):
        return _parse(pc.if_else(matches(texts, pattern), texts, None), COMPACT[pattern])
    is_epoch = matches(texts, EPOCH)
    fits = is_epoch if is_epoch[0] else matches(texts, SERIAL)
    counts = pc.if_else(fits, texts, None).cast(pa.float64()).to_numpy(zero_copy_only=False)
    if is_epoch[0]:
        notes.append("Epoch times were read as UTC.")
        # Seconds to nanoseconds: only one unit puts a count between 1973 and the year 5000.
        milliseconds = counts * 1000.0 ** (1 - np.searchsorted([1e11, 1e14, 1e17], counts))
    else:
        notes.append("The dates were read as a spreadsheet's day numbers.")
        milliseconds = np.round((counts - 25_569) * 86_400) * 1000
    return pd.DatetimeIndex(np.round(milliseconds).astype("datetime64[ms]"))


def _from_spellings(texts: pa.Array, refusal: Refusal) -> pd.DatetimeIndex:
    if (wrong := ~matches(texts, words.DATE)).any():  # the parser would fill in what is left out
        raise refusal(wrong, "is not a date.", REMEDY)
    if matches(texts, words.QUARTER).any():
        for quarter, month in enumerate((1, 4, 7, 10), start=1):
            spelling = rf"^(\d{{4}}).?[Qq]{quarter}$|^[Qq]{quarter}.?(\d{{4}})$"
            texts = pc.replace_substring_regex(texts, spelling, rf"\1\2-{month:02}")
    short_year = ~matches(texts, ".*[0-9]{4}.*")
    parts = pc.extract_regex(texts, YEAR_LAST)
    if parts.null_count < len(parts):
        order = r"\2-\1" if _is_day_first(parts, refusal) else r"\1-\2"
        texts = pc.replace_substring_regex(texts, YEAR_LAST, rf"\3-{order}")
        texts = pc.replace_substring_regex(texts, r"^(\d\d-\d\d?-)", r"20\1")
    dates = _parse(texts, "mixed")
    future = short_year & (dates.year > date.today().year + 1)
    return dates.where(~future, dates - pd.DateOffset(years=100)) if future.any() else dates


def _is_day_first(parts: pa.StructArray, refusal: Refusal) -> bool:
    first, second, year = (part.cast(pa.float64()).to_numpy(zero_copy_only=False) for part in parts.flatten())
    day_first = first > 12
    month_first = second > 12
    if day_first.any() and month_first.any():
        rarer = min(day_first, month_first, key=np.count_nonzero)
        raise refusal(rarer, "has its day and month in the other order from the rest.", "Use one order.")
    more_years_than_days = len(set(year[year > 0])) > len(set(first[first > 0]))
    if not month_first.any() and np.nanmax(year) <= 31 and more_years_than_days:
        raise refusal(year > 0, "could start or end with its year.", t"Pass {DATE_FORMAT}, such as %y/%m/%d.")
    if not (day_first | month_first).any() and (doubtful := np.abs(first - second) > 0).any():
        raise refusal(
            doubtful,
            "could have its day or its month first, and so could every other date.",
            t"Pass {DATE_FORMAT}, such as %d/%m/%Y or %m/%d/%Y.",
        )
    return bool(day_first.any())
