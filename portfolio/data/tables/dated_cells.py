"""Dated tables that are not prices: every column beside the dates is kept, whatever its heading."""

from dataclasses import replace
from urllib.parse import unquote

import pandas as pd

from portfolio import limits
from portfolio.data.cells import dates, words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.headers import Rows, find_price_header
from portfolio.data.cells.remarks import LATER_TABLES
from portfolio.data.cells.sources import parse_grid
from portfolio.data.cells.timeline import Timeline, find_clock, find_time_columns
from portfolio.errors import DataError

# The first heading of a table made from a frame. It rules out all guessing about the other headings.
ENCODED = "date (names are percent-encoded)"


def read_dated(content: bytes, *, period_ends: bool) -> tuple[Grid, Timeline, list[int]]:
    """The cells, each row's date, and the positions of the other columns."""
    grid = replace(parse_grid(content, _find_header, limits.FILE_BYTES), takes_options=False)
    if not len(grid.lines):
        raise DataError("There is a header but no data.")
    if any(note.startswith(LATER_TABLES) for note in grid.notes):
        raise DataError("One table ends and another starts. Keep one table in the file.")
    if grid.header[0] == ENCODED:
        grid = replace(grid, header=["date", *map(unquote, grid.header[1:])])
        date, clock, positions = 0, None, list(range(1, len(grid.header)))
    else:
        date, clock, positions = _find_columns(grid)
        grid = replace(grid, header=list(map(grid.heading, range(len(grid.header)))))
    if not positions:
        raise DataError("There is no column of values beside the dates. Add one.")
    distinct, rows, _ = dates.read_dates(grid, date, None, [])
    moments: pd.DatetimeIndex = distinct[rows]
    if period_ends:
        moments = dates.at_period_ends(grid, date, moments)
    if clock is not None:
        moments = moments.normalize() + dates.read_times(grid, clock)
    return grid, Timeline(moments.as_unit("us"), slice(None), {date}), positions


def _find_header(rows: Rows) -> tuple[int | None, int]:
    return (0, 1) if rows[0][:1] == [ENCODED] else find_price_header(rows)


def _find_columns(grid: Grid) -> tuple[int, int | None, list[int]]:
    """The column of dates, that of times of day if there is one, and those of values."""
    found, counters = find_time_columns(grid, None)
    if not found:
        raise DataError("There are no dates. Start each row with one, such as 2024-01-31, under 'date'.")
    date, clock = found[0], find_clock(grid, found[0])
    others = [p for p in range(len(grid.header)) if p != date and not grid.is_padding(p)]
    row_numbers = [p for p in counters if words.plain(grid.header[p]) in ("", "unnamed 0")]
    return date, clock, [p for p in others if p != clock and p not in row_numbers]
