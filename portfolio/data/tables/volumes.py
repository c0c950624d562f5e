"""The money traded in each asset: a column for each, or a row for each date and asset."""

import os
from pathlib import Path

import pandas as pd

from portfolio.data.cells import words
from portfolio.data.cells.numbers import read_amounts
from portfolio.data.cells.pivot import pivot
from portfolio.data.cells.timeline import Timeline
from portfolio.data.prices.frames import indexed_by_date, volumes_from_frame
from portfolio.data.quotes import loose_name
from portfolio.data.tables.dated import Dated, read_dated
from portfolio.data.tables.frames import dated_csv
from portfolio.data.tables.reading import TableFile, read_table, table_file
from portfolio.errors import DataError, listing


def read_volumes(given: object) -> pd.DataFrame:
    """From a path or a frame. A month's or a year's total is dated by its last day."""
    if isinstance(given, str | os.PathLike):
        with table_file(Path(given)) as file:
            return _volumes(file)
    frame = pd.DataFrame(given)
    if frame.columns.nlevels == frame.index.nlevels == 1:
        frame = indexed_by_date(frame)
        if all(dtype.kind in "fiu" for dtype in frame.dtypes):
            return volumes_from_frame(frame)
    return read_table(frame, "volumes", _volumes, dated_csv).table


def _volumes(file: TableFile) -> pd.DataFrame:
    dated = read_dated(file.grid())
    grid = dated.grid
    asset = _asset_column(dated)
    positions = [position for position in dated.apart_from_words()[0] if position != asset]
    if asset is None:
        return dated.frame(read_amounts(grid, positions, None), dated.lasts, positions)
    if len(positions) != 1:
        raise DataError(
            f"'{grid.heading(asset)}' names assets, so just one other column must hold the money traded. "
            f"Keep one of: {listing(grid.heading(p) for p in dated.positions if p != asset)}."
        )
    timeline = Timeline(dated.lasts, slice(None), set())
    return _with_one_spelling(pivot(grid, timeline, asset, read_amounts(grid, positions, None)[:, 0]))


def _with_one_spelling(table: pd.DataFrame) -> pd.DataFrame:
    """Names such as BRK.B and brk-b are one asset, unless they have volumes on the same date."""
    firsts: dict[str, str] = {}
    for name in list(table.columns):
        first = firsts.setdefault(loose_name(name), name)
        if first != name and not (table[first].notna() & table[name].notna()).any():
            table[first] = table[first].fillna(table.pop(name))
    return table


def _asset_column(dated: Dated) -> int | None:
    """The column that names each row's asset, if the table is long."""
    grid = dated.grid
    named = [position for position in words.preferred(grid.header, "asset") if position in dated.positions]
    if not dated.lasts.has_duplicates:
        return next(filter(grid.is_words, named), None)
    return next(iter([*named, *filter(grid.is_words, dated.positions)]), None)
