"""Long tables: one row for each date and asset."""

import pandas as pd
import pyarrow as pa

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid, as_text
from portfolio.data.cells.headings import CURRENCY_SIGNS, VALUE_ROLES
from portfolio.data.cells.options import ReadingOptions, find_column
from portfolio.data.cells.timeline import Timeline
from portfolio.data.errors import ReadingOptionError
from portfolio.errors import listing
from portfolio.messages import Flag

SYMBOLS = ("ticker", "symbol", "tic")


def ticker_column(
    grid: Grid, timeline: Timeline, positions: list[int], options: ReadingOptions
) -> int | None:
    """The column that names each row's asset, in a long table."""
    if options.asset_column is not None:
        return find_column(grid, options.asset_column)
    if len(positions) < 2:
        return None
    has_value = bool(words.preferred([grid.header[position] for position in positions], *VALUE_ROLES))
    named = [p for p in words.preferred(grid.header, "asset") if p in positions]
    if named := [p for p in named if has_value or options.column or grid.is_text(p)]:
        # A company's id does not tell its classes of shares apart.
        telling = (p for p in named if len(named) == 1 or _tells_rows_apart(grid, timeline, p))
        return next(telling, named[0])
    # Under an unknown heading, text names assets only if the dates repeat and it changes.
    repeats = len(grid.lines) / timeline.closes.nunique()
    if repeats > (1 if has_value or options.column or len(positions) == 2 else 1.5):
        texts = [p for p in positions if words.role(grid.header[p]) in (None, "counter") and grid.is_text(p)]
        texts = [position for position in texts if len(grid.distinct(position)[1]) > 1]
        if len(texts) > 1:
            names = listing(map(grid.heading, texts))
            raise ReadingOptionError(
                t"Several columns could name the assets. Name one with {Flag('--asset-column')}: {names}."
            )
        return texts[0] if texts else None
    return None


def _tells_rows_apart(grid: Grid, timeline: Timeline, position: int) -> bool:
    codes, names = grid.distinct(position)
    closes = timeline.closes.factorize()[0][timeline.rows]
    return "" not in names.to_pylist() and pd.Index(closes * len(names) + codes).is_unique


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
