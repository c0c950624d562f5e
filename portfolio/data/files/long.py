"""Long tables: one row for each date and asset."""

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from portfolio import limits
from portfolio.data.files import words
from portfolio.data.files.columns import Flags, find_column
from portfolio.data.files.grid import Grid, as_text
from portfolio.data.files.headings import CURRENCY_SIGNS, VALUE_ROLES
from portfolio.data.files.timeline import Timeline
from portfolio.data.quotes import label
from portfolio.errors import DataError, listing
from portfolio.messages import Flag

SYMBOLS = ("ticker", "symbol", "tic")


def ticker_column(grid: Grid, timeline: Timeline, positions: list[int], flags: Flags) -> int | None:
    """The column that names each row's asset, in a long table."""
    if flags.asset_column is not None:
        return find_column(grid, flags.asset_column)
    if len(positions) < 2:
        return None
    has_value = bool(words.preferred([grid.header[position] for position in positions], *VALUE_ROLES))
    for position in words.preferred(grid.header, "asset"):
        if position in positions and (has_value or flags.column or grid.is_text(position)):
            return position
    # Under an unknown heading, text names assets only if the dates repeat and it changes.
    repeats = len(grid.lines) / timeline.closes.nunique()
    if repeats > (1 if has_value or flags.column or len(positions) == 2 else 1.5):
        texts = [p for p in positions if words.role(grid.header[p]) in (None, "counter") and grid.is_text(p)]
        texts = [position for position in texts if len(grid.distinct(position)[1]) > 1]
        if len(texts) > 1:
            names = listing(map(grid.heading, texts))
            raise DataError(
                t"Several columns could name the assets. Name one with {Flag('--asset-column')}: {names}."
            )
        return texts[0] if texts else None
    return None


def with_names(grid: Grid, timeline: Timeline, ticker: int, notes: list[str]) -> Grid:
    """The grid with one name for each asset: a permanent id's last ticker, and one spelling of a ticker."""
    codes, texts = grid.distinct(ticker)
    names = pd.Series(texts.to_pylist(), dtype=object)
    ranked = words.preferred(grid.header, "asset")
    symbols = [position for position in ranked if words.plain(grid.header[position]) in SYMBOLS]
    if symbols and ticker == ranked[0] != symbols[0]:  # only a permanent id outranks a ticker
        rows = pd.DataFrame({"id": codes, "name": as_text(grid.columns[symbols[0]]).to_pandas()})
        rows = rows.iloc[timeline.closes[timeline.rows].argsort()]
        last = rows[rows["name"] != ""].groupby("id")["name"].last().drop_duplicates(keep=False)
        names[last.index] = last.to_numpy()
        notes.append(f"Assets were told apart by '{grid.heading(ticker)}', and named by their last ticker.")
    elif names.str.casefold().nunique() < names.nunique():
        merged = names.groupby(names.str.casefold()).transform("first")
        dates = timeline.closes[timeline.rows]
        if pd.MultiIndex.from_arrays([merged.to_numpy()[codes], dates]).has_duplicates:
            return grid  # quoted side by side, so they are different assets
        notes.append(f"Names that differ only in case were merged: {listing(names[names != merged])}.")
        names = merged
    else:
        return grid
    return grid.with_column(ticker, pa.chunked_array([pa.array(names.tolist()).take(codes)]))


def currencies(grid: Grid, ticker: int | None, position: int, only: str) -> dict[str, str]:
    """Each asset's currency, from a column of them. With no `ticker`, every row is of the asset `only`."""
    assets = only if ticker is None else as_text(grid.columns[ticker]).to_pandas()
    rows = pd.DataFrame({"asset": assets, "code": as_text(grid.columns[position]).to_pandas()})
    rows = rows.drop_duplicates()
    rows = rows[~rows["code"].map(words.is_missing).astype(bool)]
    if len(changes := rows.index[rows["asset"].duplicated()]):
        raise grid.refusal(changes[0], position, "is not the currency of the asset's other rows. Use one.")
    return {words.as_name(asset): CURRENCY_SIGNS.get(code, code) for asset, code in rows.to_numpy()}


def pivot(grid: Grid, timeline: Timeline, ticker: int, values: NDArray[np.float64]) -> pd.DataFrame:
    """One column for each asset, in order of appearance, and one row for each close."""
    if not timeline.positions:
        remedy = "Name it with --date-column." if grid.takes_flags else "Add one named date."
        raise DataError(t"'{grid.header[ticker]}' names assets, but no column of dates was found. {remedy}")
    codes, texts = grid.distinct(ticker)
    limits.require_within(len(texts), limits.ASSETS, "assets", "Use fewer assets.")
    merged, names = pd.Index([words.as_name(text) for text in texts.to_pylist()]).factorize()
    if "" in names:
        row = int((merged[codes] == names.get_loc("")).argmax())
        raise grid.refusal(row, ticker, "is not an asset's name. Fill it in.")
    places, closes = timeline.closes.factorize(sort=True)
    limits.require_table(len(closes), len(names))
    cells = (merged * len(closes)).astype(np.int32)[codes]
    cells += places.astype(np.int32)[timeline.rows]
    quoted = ~np.isnan(values)
    table, given = np.full(len(names) * len(closes), np.nan), slice(None) if quoted.all() else quoted
    table[cells[given]] = values[given]
    repeats = np.count_nonzero(quoted) - np.count_nonzero(~np.isnan(table))
    if repeats and (clashes := quoted & (table[cells] != values)).any():
        row = int(clashes.argmax())
        raise grid.refusal(
            row,
            ticker,
            f"appears more than once on {label(closes[cells[row] % len(closes)])} with different values "
            f"({values[row]:.10g} and {table[cells[row]]:.10g}). Keep one row for each date.",
        )
    return pd.DataFrame(table.reshape(len(names), -1).T, index=closes, columns=names, copy=False)
