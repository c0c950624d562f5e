"""Which columns say when a row is: dates, a time of day, or a mere count."""

import re
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from portfolio.data.files import dates, words
from portfolio.data.files.grid import Grid, as_text, matches


class Timeline(NamedTuple):
    closes: pd.Index  # dates or numbers
    rows: NDArray[np.int32] | slice  # each row's place in `closes`, as a long table repeats its dates
    positions: set[int]  # of the columns that are not data
    offsets: frozenset[pd.Timedelta] = frozenset()


class TimeColumns(NamedTuple):
    dates: list[int]  # every column that may hold the dates, the likeliest first
    counters: list[int]
    spelled: list[int]  # dates as text
    numeric: list[int]  # dates as numbers


def find_time_columns(grid: Grid, date_format: str | None) -> TimeColumns:
    named = words.preferred(grid.header, "date")
    counters = list(takewhile(lambda position: _is_counter(grid, position), range(len(grid.header) - 1)[:2]))
    candidates = [position for position in named if position not in counters]
    spelled = [p for p in [*candidates, *range(len(grid.header))[:10]] if mostly(grid, p, words.DATE)]
    # DAY and TIME are also tickers, so a heading alone counts only in the first column.
    numeric = [p for p in candidates if mostly(grid, p, "|".join([*dates.COMPACT, dates.EPOCH]))]
    numeric = [p for p in numeric if p == 0 or len(grid.header[p]) > 3]
    first = [0] if 0 not in counters and (0 in named or date_format or _starts_with_dates(grid)) else []
    found = [p for p in numeric if words.plain(grid.header[p]) == "date"] + spelled + numeric + first
    return TimeColumns(found, counters, spelled, numeric)


def read_timeline(grid: Grid, date_format: str | None, notes: list[str]) -> Timeline:
    """When each row is."""
    found, counters, spelled, numeric = find_time_columns(grid, date_format)
    if not found:
        if not counters:
            return Timeline(pd.RangeIndex(len(grid.lines)), slice(None), set())
        notes.append(f"'{grid.heading(counters[0])}' counts the rows and is not an asset.")
        return Timeline(
            pd.Index(as_text(grid.columns[counters[0]]).cast("int64").to_numpy()), slice(None), set(counters)
        )
    closes, rows, offsets = dates.read_dates(grid, found[0], date_format, notes)
    used = {found[0], *counters, *numeric}
    for position in set(words.preferred(grid.header, "date")) - used:
        clock = "[0-9]{1,2}:[0-9]{2}.*" + ("" if grid.header[position] == "TIME" else "|[0-9]{5,6}|0")
        if words.plain(grid.header[position]) == "time" and mostly(grid, position, clock):
            closes, rows = closes.normalize()[rows] + dates.read_times(grid, position), slice(None)
            used.add(position)
        elif not grid.header[position].isupper() and position not in spelled:  # the year or weekday again
            used.add(position)
    return Timeline(closes, rows, used, offsets)


def mostly(grid: Grid, position: int, pattern: str) -> bool:
    cells = grid.sample(position)
    return 2 * sum(re.fullmatch(pattern, cell[:100]) is not None for cell in cells) > len(cells)


def _starts_with_dates(grid: Grid) -> bool:
    """Whether a first column of numbers, under no known heading, can only be dates."""
    if len(grid.header) < 2:
        return False
    if not grid.header[0]:
        patterns = list(dates.COMPACT)[1:] + [dates.EPOCH] + [dates.YEAR] * any(grid.header)
        return mostly(grid, 0, "|".join(patterns))
    return mostly(grid, 0, f"{dates.YEAR}{dates.MONTH}{dates.DAY}|1[0-9]{{9}}(?:000)?")


def _is_counter(grid: Grid, position: int) -> bool:
    heading = grid.header[position]
    role = words.role(heading)
    unnamed = position == 0 and heading in ("", "#", "Unnamed: 0")
    if not mostly(grid, position, "[0-9]{1,7}"):
        return False
    cells = as_text(grid.columns[position])
    if not matches(cells, "[0-9]{1,7}").all():
        return False
    counts = np.unique(cells.cast("int64").to_numpy())
    if counts[0] <= 1 and counts[-1] - counts[0] == len(counts) - 1:
        return unnamed or role in ("date", "counter") or (position == 0 and len(counts) >= 20)
    # A slice of a longer table starts anywhere. Years are dates, and T or INDEX may be prices.
    sure = (unnamed and any(grid.header)) or words.plain(heading) in ("period", "day", "row", "step")
    return sure and position == 0 and not mostly(grid, position, "|".join(dates.COMPACT))
