"""Small dated tables that go with a run: signals, yearly rates, target weights and deposits."""

import os
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from portfolio import limits
from portfolio.data import text
from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid, as_text, matches
from portfolio.data.cells.numbers import decimal_mark, read_numbers
from portfolio.data.cells.pivot import pivot
from portfolio.data.cells.timeline import Timeline, mostly
from portfolio.data.quotes import Quotes, label
from portfolio.data.tables.dated_cells import read_dated
from portfolio.data.tables.frame_csv import frame_as_csv
from portfolio.errors import DataError, SettingError, listing, printable
from portfolio.settings import SideTable

FRACTION = r"[0-9]*\.[0-9]+(e-[0-9]+)?"
REMARKS = ("note", "notes", "remark", "remarks", "comment", "comments", "memo")

Reader = Callable[[Grid, Timeline, list[int]], pd.DataFrame]


def read_signals(given: object) -> SideTable:
    """Any columns of numbers, from a path, a DataFrame or a Series."""
    return _read(given, "signals", _signals, period_ends=True)


def read_rates(given: object) -> SideTable:
    """One column of yearly rates in percent, as fractions."""
    return _read(given, "rates", _rates, period_ends=True)


def read_weights(given: object) -> SideTable:
    """Wide or long weights as fractions, with 0 for blanks. The rows' sums are not checked."""
    return _read(given, "weights", _weights, period_ends=False)


def read_deposits(given: object) -> SideTable:
    """One column of money, summed by date. Negative amounts are withdrawals."""
    return _read(given, "deposits", _deposits, period_ends=False)


def _read(given: object, what: str, reader: Reader, *, period_ends: bool) -> SideTable:
    if isinstance(given, SideTable):
        return given
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        with text.reading(path):
            content = text.read_bytes(path, limits.FILE_BYTES)
            return SideTable(
                printable(path.name), content, reader(*read_dated(content, period_ends=period_ends))
            )
    if not isinstance(given, pd.DataFrame | pd.Series):
        raise SettingError(f"The {what} must be a path, a DataFrame or a Series, not {type(given).__name__}.")
    try:
        content = frame_as_csv(pd.DataFrame(given), period_ends=period_ends)
        return SideTable(f"{what}.csv", content, reader(*read_dated(content, period_ends=period_ends)))
    except DataError as error:
        raise DataError(t"The frame of {what}: {error}") from None


def _signals(grid: Grid, timeline: Timeline, positions: list[int]) -> pd.DataFrame:
    decimal, columns = decimal_mark(grid, positions), []
    for position in positions:  # one at a time, as each has its own unit
        values, percent_signs = read_numbers(grid, [position], decimal)
        columns.append(values / 100 if percent_signs else values)
    return _in_order(np.hstack(columns), grid, timeline, positions)


def _require_one_column(grid: Grid, positions: list[int], of: str) -> None:
    if len(positions) > 1:
        names = listing(map(grid.heading, positions))
        raise DataError(f"There are {len(positions)} columns beside the dates ({names}). Keep one, of {of}.")


def _deposits(grid: Grid, timeline: Timeline, positions: list[int]) -> pd.DataFrame:
    # Any other column, such as a type or a currency, could change what the amounts mean.
    positions = [p for p in positions if words.plain(grid.header[p]) not in REMARKS] or positions
    _require_one_column(grid, positions, "amounts")
    amounts, percent_signs = read_numbers(grid, positions, None)
    if percent_signs:
        raise DataError("The amounts have % signs. Give them in money, such as 400.")
    empty = matches(as_text(grid.columns[positions[0]]), "")
    if empty.all():
        raise DataError("Every amount is blank. Give them in money, such as 400.")
    if (unknown := np.isnan(amounts[:, 0]) & ~empty).any():
        complaint = "is no amount. Fill it in, or delete the line."
        raise grid.refusal(int(unknown.argmax()), positions[0], complaint)
    return pd.DataFrame(amounts, timeline.closes, ["amount"]).groupby(level=0).sum()


def _rates(grid: Grid, timeline: Timeline, positions: list[int]) -> pd.DataFrame:
    _require_one_column(grid, positions, "rates")
    percents, _ = read_numbers(grid, positions, None)
    if np.isnan(percents).all():
        raise DataError("Every rate is blank. Give yearly rates in percent, such as 4.5.")
    if (ruinous := percents[:, 0] <= -100).any():
        complaint = "is a yearly rate of -100% or less. Correct it, or leave the cell empty."
        raise grid.refusal(int(ruinous.argmax()), positions[0], complaint)
    return _in_order(percents, grid, timeline, positions) / 100


def _weights(grid: Grid, timeline: Timeline, positions: list[int]) -> pd.DataFrame:
    asset = _asset_column(grid, timeline, positions)
    values, percent_signs = read_numbers(grid, [p for p in positions if p != asset], None)
    values = np.nan_to_num(values)  # first, so that a blank and a weight on one date disagree
    if asset is None:
        table = _in_order(values, grid, timeline, positions)
    else:
        table = pivot(grid, timeline, asset, values[:, 0]).fillna(0.0)
    if len(negative := np.argwhere(table.to_numpy() < 0)):
        row, column = negative[0]
        raise DataError(
            f"{table.columns[column]} has a negative weight on {label(table.index[row])}. "
            "Nothing is sold short: give 0 or more."
        )
    in_percent = percent_signs or table.sum(axis=1).round(9).between(99.5, 100.5).any()
    return table / 100 if in_percent else table


def _asset_column(grid: Grid, timeline: Timeline, positions: list[int]) -> int | None:
    """The column that names each row's asset, if the weights are in long form."""
    texts = [p for p in words.preferred(grid.header, "asset") if grid.is_text(p)]
    if texts and len(positions) > 2:
        raise DataError(
            f"'{grid.header[texts[0]]}' names assets, so just one other column must hold the weights. "
            f"Keep one of: {listing(grid.header[p] for p in positions if p != texts[0])}."
        )
    if len(positions) != 2:
        return None
    for asset, other in (positions, positions[::-1]):
        named = words.role(grid.header[asset]) == "asset"
        if grid.is_text(asset) and (named or timeline.closes.has_duplicates):
            return asset
        # Names may be numbers, as in Tokyo; but `stock` may also be an asset in a wide table.
        if named and "weight" in words.plain(grid.header[other]) and not mostly(grid, asset, FRACTION):
            return asset
    return None


def _in_order(values: np.ndarray, grid: Grid, timeline: Timeline, positions: list[int]) -> pd.DataFrame:
    table = pd.DataFrame(values, timeline.closes, [grid.header[position] for position in positions])
    return Quotes(table, "prices").in_order().table
