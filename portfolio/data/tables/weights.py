"""Target weights by date: wide, long, or with the dates across the top."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.cells.pivot import pivot
from portfolio.data.cells.timeline import Timeline, mostly
from portfolio.data.quotes import Quotes, label
from portfolio.data.tables.dated import Dated, has_dates, read_dated, spans
from portfolio.data.tables.frames import dated_csv
from portfolio.data.tables.reading import TableFile, read_table
from portfolio.errors import DataError, listing
from portfolio.settings import SideTable

FRACTION = r"[0-9]*\.[0-9]+(e-[0-9]+)?"
WEIGHT = r"(?i)weight|target|allocation"
MOST_SPELLED = 20  # assets in a remedy


def read_weights(given: object) -> SideTable:
    """Weights as fractions, with 0 for blanks. The rows' sums are not checked.

    A column of words is all NaN: it is remarks, unless the data turns out to have such an asset.
    """
    return read_table(given, "weights", _weights, dated_csv)


def _weights(file: TableFile) -> pd.DataFrame:
    grid = file.grid()
    across = [position for position, heading in enumerate(grid.header) if words.is_date(heading)]
    if has_dates(grid):
        dated = read_dated(grid)
        asset = _asset_column(dated)
        table, in_percent = _wide(dated) if asset is None else _long(dated, asset)
    elif across and across[0] > 0:
        table, in_percent = _transposed(grid, across)
    else:
        raise DataError(
            f"There are no dates. To rebalance to these weights throughout, give the strategy as "
            f"crp:{_as_parameters(grid)}. To buy them once, add a column named date with the day to buy."
        )
    if len(negative := np.argwhere(table.to_numpy() < 0)):
        row, column = negative[0]
        raise DataError(
            f"{table.columns[column]} has a negative weight on {label(table.index[row])}. "
            "Nothing is sold short: give 0 or more."
        )
    in_percent = in_percent or table.sum(axis=1).round(9).between(99.5, 100.5).any()
    return table / 100 if in_percent else table


def _wide(dated: Dated) -> tuple[pd.DataFrame, bool]:
    numeric, wordy = dated.apart_from_words()
    values, percent_signs = read_numbers(dated.grid, numeric, None)
    # Blanks become 0 first, so that a blank and a weight on one date disagree.
    values = np.hstack([np.nan_to_num(values), np.full((len(values), len(wordy)), np.nan)])
    return dated.frame(values, dated.firsts, numeric + wordy), percent_signs


def _long(dated: Dated, asset: int) -> tuple[pd.DataFrame, bool]:
    grid = dated.grid
    numeric, wordy = dated.apart_from_words()
    for position in set(wordy) - {asset}:
        if "short" in (cells := [cell.casefold() for cell in grid.texts(position)]):
            raise grid.refusal(
                cells.index("short"), position, "cannot be held: nothing is sold short. Delete the line."
            )
    numeric = [position for position in numeric if position != asset and any(grid.texts(position))]
    found = [position for position in numeric if re.search(WEIGHT, grid.header[position])] or numeric
    if len(found) != 1:
        others = listing(grid.header[position] for position in dated.positions if position != asset)
        raise DataError(
            f"'{grid.header[asset]}' names assets, so just one other column must hold the weights. Head "
            f"that one weight, and no other: {others}."
        )
    values, percent_signs = read_numbers(grid, found, None)
    timeline = Timeline(dated.firsts, slice(None), set())
    table = pivot(grid, timeline, asset, np.nan_to_num(values[:, 0])).fillna(0.0)
    return table, percent_signs or ("%" in grid.header[found[0]] and table.sum(axis=1).max() > 1.5)


def _asset_column(dated: Dated) -> int | None:
    """The column that names each row's asset, if the weights are in long form."""
    grid = dated.grid
    numeric, _ = dated.apart_from_words()
    weighted = [position for position in numeric if re.search(WEIGHT, grid.header[position])]
    for position in words.preferred(grid.header, "asset"):
        # Names may be numbers, as in Tokyo; but `stock` may also be an asset in a wide table.
        is_code = position in numeric and bool(weighted) and not mostly(grid, position, FRACTION)
        if len(dated.positions) > 1 and (is_code or grid.is_text(position)):
            return position
    if not weighted and not dated.firsts.has_duplicates:
        return None
    # Of several, tickers are the shortest, and tell the rows of one date apart.
    full = [p for p in dated.positions if p not in weighted and all(grid.texts(p)) and not grid.is_numeric(p)]
    telling = [p for p in full if pd.MultiIndex.from_arrays([dated.firsts, grid.texts(p)]).is_unique]
    return min(telling or full, key=lambda p: len("".join(grid.texts(p))), default=None)


def _transposed(grid: Grid, across: list[int]) -> tuple[pd.DataFrame, bool]:
    asset = next(
        (position for position in words.preferred(grid.header, "asset") if position not in across), 0
    )
    cells = pa.chunked_array([[grid.header[position] for position in across]])
    firsts, _ = spans(
        Grid(["the header"], [cells], np.full(len(across), grid.lines[0] - 1), takes_options=False), 0
    )
    values, percent_signs = read_numbers(grid, across, None)
    table = pd.DataFrame(np.nan_to_num(values.T), firsts, list(map(words.as_name, grid.texts(asset))))
    return Quotes(table, "prices").in_order().table, percent_signs


def _as_parameters(grid: Grid) -> str:
    """Undated weights as `crp` takes them, if they are few and plainly laid out; else an example."""
    if len(grid.header) == 2 and grid.is_words(0):
        pairs = list(zip(grid.texts(0), grid.texts(1), strict=True))
    else:
        pairs = list(zip(grid.header, grid.row(0), strict=True)) if len(grid.lines) == 1 else []
    is_plain = all(
        re.fullmatch(r"[\w.^-]+", name) and re.fullmatch(FRACTION + "%?|[0-9]+%?", cell)
        for name, cell in pairs
    )
    if not is_plain or not 0 < len(pairs) <= MOST_SPELLED:
        return "A=0.6,B=0.4"
    numbers = np.array([float(cell.rstrip("%")) for _, cell in pairs])
    if numbers.sum() > 1.5 or any("%" in cell for _, cell in pairs):
        numbers /= 100
    return ",".join(f"{name}={number:.10g}" for (name, _), number in zip(pairs, numbers, strict=True))
