"""Tables with an asset in each row. Which column names the assets is settled later, against the data."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.tables.reading import Row, TableFile
from portfolio.errors import DataError

REMARK = r"^#|^```|^(Generated|Exported|Source)\b|: |©"


def read_listed(file: TableFile, example: str) -> Grid:
    """The table, with its first row both as the header and as a row.

    `example` is a header that would be understood.
    """
    rows, delimiter, _ = file.lines()
    rows = [(line, cells) for line, cells in rows if any(cells[1:]) or not re.search(REMARK, cells[0])]
    top = _first_row(rows)
    if top is None:
        raise DataError(f"No table of two columns or more was found. Start with the line {example}.")
    first = rows[top][1]
    body = [rows[top], *((line, cells) for line, cells in rows[top + 1 :] if cells != first)]
    for line, cells in body:
        if any(cells[len(first) :]) or "\n" in "".join(cells[:2]):
            raise DataError(f"Line {line} does not fit the header. Check its quotes and delimiters.")
    padded = [(cells + [""] * len(first))[: len(first)] for _, cells in body]
    columns = [pa.chunked_array([column], pa.string()) for column in zip(*padded, strict=True)]
    lines = np.array([line for line, _ in body], dtype=np.int32)
    return Grid(first, columns, lines, delimiter=delimiter, takes_options=False)


def below_header(grid: Grid) -> Grid:
    """Where the first row has turned out to be a header."""
    if len(grid.lines) < 2:
        raise DataError("There is a header but no data. Add a row for each asset.")
    return grid.rows(np.arange(len(grid.lines)) > 0)


def without_header(grid: Grid) -> Grid:
    """Where the first row has turned out to be data."""
    return replace(grid, header=[""] * len(grid.header))


def name_columns(grid: Grid, taken: list[int]) -> pd.DataFrame:
    """The other columns, any of which may name the assets. The likeliest comes first, as `asset`."""
    others = [p for p in range(len(grid.header)) if p not in taken and any(grid.texts(p))]
    if not others:
        raise DataError("No column names the assets. Add one.")
    headed = [position for position in words.preferred(grid.header, "asset") if position in others]
    full = [position for position in others if all(grid.texts(position))]
    likeliest = [*headed, *sorted(full, key=lambda p: -len(set(grid.texts(p)))), *others][0]
    require_names(grid, likeliest)
    rest = {f"column {p + 1}": grid.texts(p) for p in others if p != likeliest}
    return pd.DataFrame({"asset": grid.texts(likeliest), **rest})


def require_names(grid: Grid, position: int) -> None:
    if "" in (names := grid.texts(position)):
        raise grid.refusal(names.index(""), position, "is not a name. Fill it in, or delete the line.")


def _first_row(rows: list[Row]) -> int | None:
    """Below any titles, which fill fewer cells than a header does."""
    first = None
    widest = 1
    for number, (_, cells) in enumerate(rows):
        filled = sum(map(bool, cells))
        is_bare_ticker = len(cells) > 1 and re.fullmatch("[A-Z0-9.^=-]{1,6}", cells[0])
        if filled > widest and words.preferred(cells, "asset") and not any(map(words.is_date, cells)):
            return number
        if first is None and (filled > 1 or is_bare_ticker):
            first = number
        widest = max(widest, filled)
    return first
