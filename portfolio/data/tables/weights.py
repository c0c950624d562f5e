"""Target weights by date: wide, long, or with the dates across the top."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.headings import PRICE_ROLES
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.cells.pivot import pivot
from portfolio.data.cells.timeline import Timeline, mostly
from portfolio.data.quotes import Quotes, label
from portfolio.data.tables import listed
from portfolio.data.tables.dated import A_DATE, Dated, has_dates, read_dated, spans
from portfolio.data.tables.frames import dated_csv
from portfolio.data.tables.reading import TableFile, read_table
from portfolio.errors import DataError, listing
from portfolio.settings import SideTable

FRACTION = r"[0-9]*\.[0-9]+(e-[0-9]+)?"
WEIGHT = r"(?i)weight|target|allocation"
COUNT = r"\b(shares|quantity|qty|units|lots|contracts|stuck|anzahl)\b"
MOST_SPELLED = 20  # assets in a remedy


def read_weights(given: object) -> SideTable:
    """Weights as fractions, with 0 for blanks. The rows' sums are not checked.

    A column of words is all NaN: it is remarks, unless the data turns out to have such an asset.
    """
    return read_table(given, "weights", _weights, dated_csv)


def _weights(file: TableFile) -> pd.DataFrame:
    grid = file.grid()
    if has_dates(grid):
        dated = read_dated(grid)
        asset = _asset_column(dated)
        table, in_percent = _wide(dated) if asset is None else _long(dated, asset, ask=not file.is_saved)
    else:
        table, in_percent = _transposed(listed.read_listed(file, "date,A,B"))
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
    return _without_total(dated.frame(values, dated.firsts, numeric + wordy)), percent_signs


def _long(dated: Dated, asset: int, *, ask: bool) -> tuple[pd.DataFrame, bool]:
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
    heading = grid.header[found[0]]
    is_other = re.search(COUNT, words.plain(heading)) or words.role(heading) in PRICE_ROLES
    are_fractions = np.allclose(table.sum(axis=1), 1) and (values % 1 > 0).any()
    if ask and is_other and not (percent_signs or are_fractions or re.search("(?i)%|weight", heading)):
        raise DataError(
            f"'{heading}' may not hold weights. Give each asset's part of the portfolio's value, such as "
            "60%, and head the column weight."
        )
    return table, percent_signs or ("%" in heading and table.sum(axis=1).max() > 1.5)


def _asset_column(dated: Dated) -> int | None:
    """The column that names each row's asset, if the weights are in long form."""
    grid = dated.grid
    numeric, _ = dated.apart_from_words()
    weighted = [position for position in numeric if re.search(WEIGHT, grid.header[position])]
    if len(numeric) > 1 and not weighted and not dated.firsts.has_duplicates:
        return None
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


def _transposed(grid: Grid) -> tuple[pd.DataFrame, bool]:
    across = [position for position, heading in enumerate(grid.header) if re.fullmatch(A_DATE, heading)]
    if not across:
        raise DataError(
            "There are no dates. To rebalance to these weights throughout, give the strategy as "
            f"crp:{_as_parameters(grid)}. To buy them once, add a column named date with the day to buy."
        )
    cells = pa.chunked_array([[grid.header[position] for position in across]])
    firsts, _ = spans(
        replace(grid, header=["the header"], columns=[cells], lines=grid.lines[[0] * len(across)]), 0
    )
    grid = listed.below_header(grid)
    values, percent_signs = read_numbers(grid, across, None)
    table = pd.DataFrame(np.nan_to_num(values.T), firsts, list(listed.name_columns(grid, across)["asset"]))
    return _without_total(Quotes(table, "prices").in_order().table), percent_signs


def _without_total(table: pd.DataFrame) -> pd.DataFrame:
    for name in table:
        if words.plain(name) in ("total", "sum") and np.allclose(
            2 * table[name], table.sum(axis=1), rtol=0.01
        ):
            return table.drop(columns=name)
    return table


def _as_parameters(grid: Grid) -> str:
    """Undated weights as `crp` takes them, if they are few and plainly laid out; else an example."""
    rows = list(map(grid.row, range(len(grid.lines))))
    if len(rows) == 2 and all(map(words.is_number, rows[1])):  # a column for each asset
        pairs = list(zip(*rows, strict=True))
    else:
        asset = next(iter(words.preferred(grid.header, "asset")), 0)
        pairs = [(row[asset], row[-1]) for row in rows[not words.is_number(rows[0][-1]) :]]
    is_plain = all(re.fullmatch(r"[\w.^-]+ [0-9]*\.?[0-9]+%?", " ".join(pair)) for pair in pairs)
    if is_plain and len(pairs) <= MOST_SPELLED:
        numbers = np.array([float(cell.rstrip("%")) for _, cell in pairs])
        for whole in (1, 100):
            if np.isclose(numbers.sum(), whole, rtol=0.005):
                shares = zip(pairs, numbers / whole, strict=True)
                return ",".join(f"{name}={share:.10g}" for (name, _), share in shares)
    return "A=0.6,B=0.4"
