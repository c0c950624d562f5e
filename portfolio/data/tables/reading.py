"""The one way in for a table that is not prices, whether it is a file or comes from Python."""

import csv
import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import pandas as pd

from portfolio import limits
from portfolio.data import text
from portfolio.data.cells import words
from portfolio.data.cells.delimited import HEAD_LINES, Text, read_delimited, sniff
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.headers import Rows, find_price_header
from portfolio.data.cells.sources import open_content
from portfolio.data.tables.frames import ENCODED
from portfolio.errors import DataError, SettingError, printable
from portfolio.settings import SideTable

type Row = tuple[int, list[str]]  # a line's number and its cells


class Lines(NamedTuple):
    rows: list[Row]  # those that are not blank
    delimiter: str
    notes: tuple[str, ...]


@dataclass(frozen=True)
class TableFile:
    """The bytes of a table in any format that prices may come in."""

    content: bytes
    encoding: str | None = None
    is_saved: bool = False  # a run's own copy, which must read as it did then, with no new questions

    def grid(self) -> Grid:
        """A table of dates and numbers, of any size, without its titles and footers."""
        opened = self._open(limits.FILE_BYTES)
        grid = opened if isinstance(opened, Grid) else read_delimited(opened, _find_header)
        if not len(grid.lines):
            raise DataError("There is a header but no data. Add a row.")
        if grid.has_later_tables:
            raise DataError("One table ends and another starts. Keep one table in the file.")
        if grid.header[0] == ENCODED:
            grid = replace(grid, header=[ENCODED, *map(unquote, grid.header[1:])])
        return replace(grid, takes_options=False)

    def lines(self) -> Lines:
        """A small table in which words are data, row by row as it was written."""
        limit = limits.SMALL_FILE_BYTES
        limits.require_within(len(self.content), limit, "bytes", "Check that this is the right file.")
        opened = self._open(limit)
        if isinstance(opened, Grid):
            rows = [opened.header, *map(opened.row, range(len(opened.lines)))]
            return Lines(list(enumerate(rows)), ",", ())
        lines = io.StringIO(opened.content.decode(), newline=None).readlines()
        delimiter = opened.delimiter or sniff(lines[:HEAD_LINES])
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        try:
            numbered = [(reader.line_num, list(map(words.as_name, row))) for row in reader]
        except csv.Error as error:
            raise DataError(t"This cannot be read as a table ({error}). Check its quotes.") from None
        return Lines([(line, cells) for line, cells in numbered if any(cells)], delimiter, opened.notes)

    def _open(self, limit: int) -> Text | Grid:
        if self.encoding is not None:
            with suppress(DataError):  # the encoding is given for the prices, so it is only a fallback here
                return open_content(self.content, limit, None, "utf-8")
        return open_content(self.content, limit, None, self.encoding)


@contextmanager
def table_file(path: Path, encoding: str | None = None) -> Iterator[TableFile]:
    """Any error while the file is in use starts with its name."""
    with text.reading(path):
        yield TableFile(text.read_bytes(path, limits.FILE_BYTES), encoding, _is_in_run_folder(path))


def _is_in_run_folder(path: Path) -> bool:
    path = path.absolute()
    return path.match("inputs/[0-9]*/*") and (path.parents[2] / "summary.json").is_file()


def read_table(
    given: object,
    what: str,
    interpret: Callable[[TableFile], pd.DataFrame],
    as_csv: Callable[[pd.DataFrame], bytes],
) -> SideTable:
    """A frame is written as CSV first, so that it is read, saved and read again just as a file is."""
    if isinstance(given, SideTable):
        return given
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        with table_file(path) as file:
            return SideTable(printable(path.name), file.content, interpret(file))
    if not isinstance(given, pd.DataFrame | pd.Series):
        raise SettingError(f"The {what} must be a path, a DataFrame or a Series, not {type(given).__name__}.")
    try:
        file = TableFile(as_csv(pd.DataFrame(given)))
        return SideTable(f"{what}.csv", file.content, interpret(file))
    except DataError as error:
        raise DataError(t"The frame of {what}: {error}") from None


def _find_header(rows: Rows) -> tuple[int | None, int]:
    return (0, 1) if rows[0][:1] == [ENCODED] else find_price_header(rows)
