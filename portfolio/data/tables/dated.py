"""Tables with a date in each row. Any other heading is only a name."""

from dataclasses import dataclass, replace

import pandas as pd

from portfolio.arrays import Floats
from portfolio.data.cells import dates, words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.timeline import find_clock, find_time_columns, with_whole_dates
from portfolio.data.quotes import Quotes
from portfolio.data.tables.frames import ENCODED
from portfolio.errors import DataError

A_DATE = f"{words.DATE}|{dates.YEAR}{dates.MONTH}{dates.DAY}"


@dataclass(frozen=True)
class Dated:
    grid: Grid
    firsts: pd.DatetimeIndex  # each row's date, or the first day of its month, quarter or year
    lasts: pd.DatetimeIndex  # the same date, or the last day
    positions: list[int]  # of the other columns

    def apart_from_words(self) -> tuple[list[int], list[int]]:
        """The columns with numbers, and those of words alone. If all are words, reading them says so."""
        wordy = [position for position in self.positions if self.grid.is_words(position)]
        numeric = [position for position in self.positions if position not in wordy]
        return (numeric, wordy) if numeric else (wordy, [])

    def frame(self, values: Floats, index: pd.DatetimeIndex, positions: list[int]) -> pd.DataFrame:
        """These columns' values in order, with each date once."""
        table = pd.DataFrame(values, index, [self.grid.header[position] for position in positions])
        return Quotes(table, "prices").in_order().table


def has_dates(grid: Grid) -> bool:
    return grid.header[0] == ENCODED or bool(find_time_columns(grid, None)[0])


def read_dated(grid: Grid) -> Dated:
    if grid.header[0] == ENCODED:
        grid = replace(grid, header=["date", *grid.header[1:]])
        date = 0
        clock = None
        positions = list(range(1, len(grid.header)))
    else:
        grid, date, clock, positions = _find_columns(grid)
        grid = replace(grid, header=list(map(grid.heading, range(len(grid.header)))))
    if not positions:
        raise DataError("There is no column of values beside the dates. Add one.")
    firsts, lasts = spans(grid, date)
    if clock is not None:
        firsts = lasts = (firsts.normalize() + dates.read_times(grid, clock)).as_unit("us")
    return Dated(grid, firsts, lasts, positions)


def spans(grid: Grid, position: int) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """The first and the last day that each cell of a column of dates names."""
    found = dates.read_dates(grid, position, None, [])
    return found.distinct[found.rows], dates.last_days(found.distinct, found.months)[found.rows]


def _find_columns(grid: Grid) -> tuple[Grid, int, int | None, list[int]]:
    """The grid with whole dates, and its columns of dates, of times of day if any, and of values."""
    found, counters = find_time_columns(grid, None)
    if not found:
        raise DataError("There are no dates. Start each row with one, such as 2024-01-31, under 'date'.")
    grid, used = with_whole_dates(grid, found)
    date = used[0]
    clock = find_clock(grid, date)
    row_numbers = [p for p in counters if words.plain(grid.header[p]) in ("", "unnamed 0")]
    others = [p for p in range(len(grid.header)) if p not in (*used, clock, *row_numbers)]
    return grid, date, clock, [position for position in others if not grid.is_padding(position)]
