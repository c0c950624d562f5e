"""The money traded, from the volume that a file lists beside its closes.

Where the unit cannot be known there are no volumes. Nothing here stops a run: most have no use for them.
"""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from portfolio.arrays import Flags, Floats
from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.headings import MAYBE_MONEY, MONEY_TRADED, SHARES_TRADED
from portfolio.data.cells.numbers import AMOUNT, odd_cells, read_amounts
from portfolio.data.prices.files.layouts import Choice, Layout
from portfolio.data.prices.resampling import LONGEST_STEPS, spacing
from portfolio.data.quotes import Quotes
from portfolio.errors import DataError

OTHER_UNIT = r"(?i)\b(0{3}s?|lots?|hundreds?|thousands?|millions?|contracts?)\b"
NOT_SHARES = r"\^.*|.*=[FX]"  # Yahoo's indices, futures and exchange rates
COIN = r"[A-Z0-9]+-(?:USD|EUR|GBP|JPY|CAD|AUD|CNY|INR|KRW|BTC|ETH)"
SMALLEST_SPLIT = 1.2


def money_traded(layout: Layout, quotes: Quotes) -> pd.DataFrame | None:
    """On the dates of `quotes`, for the assets that have it."""
    with suppress(DataError), np.errstate(all="ignore"):
        if money := _columns(layout, MONEY_TRADED):
            return _used(layout, money, _table(layout, money, _amounts(layout, money), quotes))
        closes = layout.best("close", "price")
        shares = {asset: place for asset, place in _columns(layout, SHARES_TRADED).items() if asset in closes}
        if shares:
            return _from_shares(layout, shares, {asset: closes[asset] for asset in shares}, quotes)
    return None


def _from_shares(layout: Layout, shares: Choice, closes: Choice, quotes: Quotes) -> pd.DataFrame | None:
    """Shares times the file's own close: a vendor adjusts both for splits, or neither."""
    counts = _amounts(layout, shares)
    worth = counts * layout.numbers(closes)
    if (money := _columns(layout, MAYBE_MONEY)).keys() == shares.keys():
        amounts = _amounts(layout, money)
        unit = _unit_of_money(layout, amounts / worth)
        return None if unit is None else _used(layout, money, _table(layout, money, unit * amounts, quotes))
    if layout.is_tushare:  # its lots differ from market to market
        return None
    if layout.is_crsp:
        in_hundreds = "vol" in layout.field_names and _spacing(quotes) == "monthly"
        worth = np.where(counts < 0, np.nan, worth * (100 if in_hundreds else 1))
    table = _table(layout, shares, worth, quotes)
    coins = table.columns[table.columns.str.fullmatch(COIN)]
    unknown = table.columns[table.columns.str.fullmatch(NOT_SHARES) | _trade_every_day(table, quotes)]
    table = _without_doubtful_splits(table, quotes).drop(columns=coins.union(unknown))
    if len(coins):  # Yahoo gives their volume in whole units of money; exchanges give fractions of coins
        given = _table(layout, shares, counts, quotes).filter(items=coins)
        table = pd.concat([table, given.loc[:, ~(given % 1 > 0).any()]], axis=1)
    return _used(layout, shares, table)


def _columns(layout: Layout, pattern: str) -> Choice:
    """For each asset, its last column with such a heading: a pair's quote volume follows its base volume."""
    return {
        asset: position
        for asset, own in layout.fields.items()
        for position, heading in own.items()
        if re.fullmatch(pattern, words.plain(heading).replace(" ", ""))
        and position not in layout.uses
        and not _states_a_unit(layout.grid, position)
    }


def _states_a_unit(grid: Grid, position: int) -> bool:
    """As `Volume (000s)` does, or a row of units."""
    above = " ".join("".join(row[position : position + 1]) for row in grid.above)
    return bool(re.search(r"(?i)[(\[](?!shares|')", grid.header[position]) or re.search(OTHER_UNIT, above))


def _amounts(layout: Layout, choice: Choice) -> Floats:
    """A cell that is no amount is unknown."""
    grid = layout.grid
    for position in choice.values():
        cells = grid.columns[position]
        if pa.types.is_string(cells.type):
            grid = grid.with_column(
                position, pc.if_else(odd_cells(cells, AMOUNT, fitting=False), None, cells)
            )
        elif pa.types.is_floating(cells.type):
            grid = grid.with_column(position, pc.if_else(pc.is_finite(cells), cells, None))
    return read_amounts(grid, list(choice.values()), layout.options.decimal)


def _unit_of_money(layout: Layout, ratios: Floats) -> int | None:
    """For a column such as `amount`, from how it compares with the shares times the close."""
    ratios = ratios[np.isfinite(ratios) & (ratios > 0)]
    ratio = np.median(ratios) if len(ratios) else np.nan
    if layout.is_tushare and 0.05 < ratio < 0.2:  # thousands of yuan, beside lots of 100 shares
        return 1000
    return 1 if 0.5 < ratio < 2 else None


def _table(layout: Layout, choice: Choice, values: Floats, quotes: Quotes) -> pd.DataFrame:
    table = layout.arranged_without_clashes(values, choice)
    return table.reindex(quotes.table.index)


def _spacing(quotes: Quotes) -> str | None:
    return spacing(quotes.table.index) if quotes.dated and len(quotes.table) > 1 else None


def _trade_every_day(table: pd.DataFrame, quotes: Quotes) -> Flags:
    """Coins do, and their sources give a bare volume in coins or in money, as they please."""
    often = _spacing(quotes)
    if often is None or LONGEST_STEPS.get(often, 0) > LONGEST_STEPS["daily"]:
        return np.zeros(table.shape[1], dtype=bool)
    traded = table.to_numpy() > 0
    return np.asarray(traded[table.index.day_of_week >= 5].sum(axis=0) > traded.sum(axis=0) / 4)


def _without_doubtful_splits(table: pd.DataFrame, quotes: Quotes) -> pd.DataFrame:
    """Blank what precedes a split that the close shows and the file does not list.

    Some such sources count the shares as they were traded, and others adjust them.
    """
    if quotes.traded is None or quotes.kind != "prices":
        return table
    for asset in table.columns.intersection(quotes.traded.columns):
        if asset not in quotes.splits_listed:
            factors = np.log(quotes.traded[asset].to_numpy() / quotes.table[asset].to_numpy())
            rows = np.flatnonzero(np.isfinite(factors))
            if len(splits := rows[1:][np.abs(np.diff(factors[rows])) > np.log(SMALLEST_SPLIT)]):
                table.loc[table.index[: splits[-1]], asset] = np.nan
    return table


def _used(layout: Layout, choice: Choice, table: pd.DataFrame) -> pd.DataFrame | None:
    table = table.dropna(axis=1, how="all")
    if table.empty:
        return None
    used = [position for asset, position in choice.items() if asset in table or layout.ticker is not None]
    layout.uses |= dict.fromkeys(used, "volumes")
    return table
