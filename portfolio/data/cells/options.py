"""The options for reading a file."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.errors import DataError, suggestion


@dataclass(frozen=True)
class ReadingOptions:
    """What the user has said about a file."""

    column: str | None = None
    date_column: str | None = None
    asset_column: str | None = None
    date_format: str | None = None
    decimal: str | None = None
    assets: Sequence[str] = ()
    kind: str | None = None
    sheet: str | None = None
    encoding: str | None = None
    resample: str | None = None
    span: tuple[pd.Timestamp | None, pd.Timestamp | None] = (None, None)  # the run's first and last instants

    def names(self, heading: str) -> bool:
        return heading.casefold() in map(str.casefold, self.assets)


def find_column(grid: Grid, name: str, headings: dict[int, str] | None = None) -> int:
    """The column that a flag names, by its heading or by its number from 1."""
    headings = headings or {position: grid.heading(position) for position in range(len(grid.header))}
    for spelling in (str, words.plain):
        for position, heading in headings.items():
            if spelling(heading) == spelling(name):
                return position
    if name.isdecimal() and int(name) - 1 in headings:
        return int(name) - 1
    raise DataError(f"There is no column named '{name}'. {suggestion(name, headings.values())}")
