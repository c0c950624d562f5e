"""Which columns say when a row is: dates, a time of day, or a mere count."""

import re
from dataclasses import replace
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from portfolio.arrays import Ints
from portfolio.data.cells import dates, words
from portfolio.data.cells.grid import Grid, as_text, matches
from portfolio.data.cells.options import ReadingOptions, find_column

NUMERIC = "|".join([*dates.COMPACT, dates.EPOCH])
LIVE = "[0-9]{1,2}:[0-9]{2}[0-9:]*[ A-Za-z.]*"
DIGITAL_CLOCK = "[012]?[0-9][0-5][0-9][0-5][0-9]|0"


class Timeline(NamedTuple):
    closes: pd.Index  # dates or numbers
    rows: NDArray[np.int32] | slice  # each row's place in `closes`, as a long table repeats its dates
    positions: set[int]  # of the columns that are not data
    offsets: frozenset[pd.Timedelta] = frozenset()
    months: Ints | None = None  # that each of the dates in `closes` spans


def find_time_columns(grid: Grid, date_format: str | None) -> tuple[list[int], list[int]]:
    """The columns that may hold the dates, the likeliest first, and those that count the rows."""
    named = words.preferred(grid.header, "date")
    counters = list(takewhile(lambda position: _is_counter(grid, position), range(len(grid.header) - 1)[:2]))
    candidates = [position for position in named if position not in counters]
    spelled = [p for p in [*candidates, *range(len(grid.header))[:10]] if mostly(grid, p, words.DATE)]
    # DAY and TIME are also tickers, so a heading alone counts only in the first column.
    numeric = [p for p in candidates if mostly(grid, p, NUMERIC)]
    numeric = [p for p in numeric if p == 0 or len(grid.header[p]) > 3]
    first = [0] if 0 not in counters and (0 in named or date_format or _starts_with_dates(grid)) else []
    found = [p for p in numeric if words.plain(grid.header[p]) == "date"] + spelled + numeric + first
    return found or _unnamed_dates(grid), counters


def _unnamed_dates(grid: Grid) -> list[int]:
    """The one column whose numbers can only be dates, whatever its heading: 20240131, or year after year."""
    found = []
    for position in range(len(grid.header))[:10]:
        cells = grid.sample(position)
        if len(cells) < 3 or len(grid.header) < 2:
            continue
        are_days = all(re.fullmatch(dates.YEAR + dates.MONTH + dates.DAY, cell) for cell in cells)
        are_years = position == 0 and all(re.fullmatch(dates.YEAR, cell) for cell in cells)
        if are_days or (are_years and set(np.diff(list(map(int, cells)))) in ({1}, {-1})):
            found.append(position)
    return found if len(found) == 1 else []


def read_timeline(grid: Grid, options: ReadingOptions, notes: list[str]) -> Timeline:
    """When each row is."""
    found, counters = find_time_columns(grid, options.date_format)
    if options.date_column is not None:
        found = [find_column(grid, options.date_column)]
    grid, found = with_whole_dates(grid, found)
    if not found and not counters:
        return Timeline(pd.RangeIndex(len(grid.lines)), slice(None), set())
    if not found:
        notes.append(f"'{grid.heading(counters[0])}' counts the rows and is not an asset.")
        counts = as_text(grid.columns[counters[0]]).cast("int64").to_numpy()
        return Timeline(pd.Index(counts), slice(None), set(counters))
    closes, rows, months, offsets = dates.read_dates(grid, found[0], options.date_format, notes)
    if (clock := find_clock(grid, found[0])) is not None and not options.names(grid.header[clock]):
        closes = closes.normalize()[rows] + dates.read_times(grid, clock)
        months = months[rows]
        rows = slice(None)
        found.append(clock)
    found += [position for position in counters if not options.names(grid.header[position])]
    return Timeline(closes, rows, set(found), offsets, months)


def with_whole_dates(grid: Grid, found: list[int]) -> tuple[Grid, list[int]]:
    """The likeliest column of dates; or those of year, month and day, joined in the first of them."""
    headings = list(map(words.plain, grid.header))
    parts = [headings.index(part) for part in takewhile(headings.__contains__, ("year", "month", "day"))]
    if len(parts) > 1 and (not found or found[0] in parts) and mostly(grid, parts[1], "[0-9]{1,2}|[A-Za-z]+"):
        joined = pc.binary_join_element_wise(*(as_text(grid.columns[part]) for part in parts), "-")
        return grid.with_column(parts[0], joined), parts
    return grid, found[:1]


def without_live_row(grid: Grid) -> Grid:
    """Some sites put today's unfinished bar at one end, with a time of day in place of its date."""
    for row in (0, len(grid.lines) - 1):
        if re.fullmatch(LIVE, grid.cell(row, 0)) and mostly(grid, 0, words.DATE):
            note = f"Line {grid.lines[row]} has a time but no date. It was left out as a live quote."
            return grid.rows(grid.lines != grid.lines[row]).with_note(note)
    return grid


def find_clock(grid: Grid, date: int) -> int | None:
    """The column of times of day, if there is one."""
    for position, heading in enumerate(grid.header):
        named = words.plain(heading) == "time" and position != date
        if (named or position == date + 1) and mostly(grid, position, "[0-9]{1,2}:[0-9]{2}.*"):
            return position
        if named and heading != "TIME" and mostly(grid, position, DIGITAL_CLOCK):
            return position
    return None


def holds_dates(grid: Grid, position: int) -> bool:
    if pa.types.is_floating(grid.columns[position].type):
        return False
    named = re.search(r"date|datum|timestamp|unix|epoch", grid.header[position], re.I)
    numbers = f"{NUMERIC}|{dates.SERIAL}" if named else dates.YEAR + dates.MONTH + dates.DAY
    return mostly(grid, position, f"{words.DATE}|{numbers}")


def side_by_side(grid: Grid) -> list[tuple[int, Grid]]:
    """If the grid is several tables, each with its own column of dates: where each starts, and its cells."""
    width = len(grid.header)
    starts = [p for p in range(width) if holds_dates(grid, p)]
    steps = np.diff([*starts, width])
    same_heading = len({re.sub(r"[. _]*[0-9]+$", "", grid.header[start]) for start in starts}) == 1
    if len(starts) < 2 or starts[0] > 1 or min(steps) < 2 or not (same_heading or set(steps) == {2}):
        return []
    tables = []
    for start, end in pairwise([*starts, width]):
        cells = grid.columns[start:end]
        above = [row[start:end] for row in grid.above if any(row[start:end])]
        table = replace(grid, header=grid.header[start:end], columns=cells, above=above)
        blank = np.all([matches(as_text(column), "") for column in cells], axis=0)
        tables.append((start, table.rows(~blank)))
    return tables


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
