"""The splits, dividends and delistings that a file lists beside its closes."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from portfolio.data.cells import words
from portfolio.data.errors import ReadingOptionError
from portfolio.data.prices.files.layouts import Choice, Layout
from portfolio.data.quotes import Quotes
from portfolio.errors import DataError, listing
from portfolio.messages import Caution, Flag, Kind

HIGHEST_YIELD = 0.25  # a year, from dividends in nearly every row


def with_actions(layout: Layout, quotes: Quotes, choice: Choice) -> Quotes:
    """Quotes that allow for them, with the closes as traded. `choice` is where the quotes were read."""
    table = quotes.table
    if quotes.kind == "ratios":
        if (last := layout.beside(table, "delisting returns", "delisting")) is not None:
            table = table.mul(1 + last, fill_value=1.0)
        return _already_adjusted(layout, replace(quotes, table=table), list(table.columns))
    headed = [
        asset
        for asset, position in choice.items()
        if words.role(layout.fields[asset][position]) == "adjusted"
    ]
    if headed:
        return _already_adjusted(layout, quotes, headed if layout.ticker is None else list(table.columns))
    return _adjusted(layout, quotes)


def _already_adjusted(layout: Layout, quotes: Quotes, assets: list[str]) -> Quotes:
    traded = None
    with suppress(DataError):  # a fault in a column that is not the one asked for stops nothing
        traded = layout.beside(quotes.table, "closes as traded", "close", "price")
    return replace(
        quotes,
        adjusted=frozenset(assets),
        splits_listed=frozenset(assets if layout.best("split", "divisor") else ()),
        traded=None if traded is None else traded[assets].dropna(axis=1, how="all"),
    )


def _adjusted(layout: Layout, quotes: Quotes) -> Quotes:
    closes = quotes.table
    splits = _split_factors(layout, closes)
    dividends = _dividend_factors(layout, closes)
    table = closes
    for factors in (splits, dividends):
        if factors is not None:
            table = table * factors.fillna(1.0)
    if (last := layout.beside(closes, "delisting returns", "delisting")) is not None:
        table = table.mask(last.notna(), table.ffill() * (1 + last))
    listed = frozenset(() if splits is None else closes.columns[splits.notna().any()])
    traded = None if table is closes else closes
    return replace(quotes, table=table, traded=traded, adjusted=listed, splits_listed=listed)


def _split_factors(layout: Layout, closes: pd.DataFrame) -> pd.DataFrame | None:
    """What takes the splits out of the closes. NaN for an asset of whose splits the file says nothing."""
    if (divisors := layout.beside(closes, "split factors", "divisor")) is not None:
        return 1 / _filled(divisors)
    if layout.best("multiplier"):
        if layout.is_tushare:
            return _ending_at_one(_filled(layout.beside(closes, "adjustment factors", "multiplier")))
        note = (
            "The adjustment factor was not applied: vendors mean different things by it. "
            "Export adjusted closes instead."
        )
        layout.notes.append(Caution(Kind.UNADJUSTED, note))
    if layout.best("adjusted") or (listed := layout.beside(closes, "splits", "split")) is None:
        return None
    splits = listed.where(listed > 0, 1.0)
    sizes = np.log(splits)
    moves = np.log((closes / closes.ffill().shift()).where(lambda ratios: ratios > 0))
    applies = (moves + sizes).abs() < moves.abs()  # some vendors' prices already allow for their splits
    if _is_yfinance(layout) or not layout.best("dividend"):  # there a day's move can pass for a small one
        applies &= sizes.abs() > 0.2
    inverted = (sizes.abs() > 0.4) & ((moves - sizes).abs() < sizes.abs() / 4)  # 0.5 for two-for-one
    splits = splits.where(applies, 1.0).mask(inverted, 1 / splits)
    if (split := (splits != 1).any()).any():
        layout.notes.append(f"The splits in the file were applied to {listing(closes.columns[split])}.")
    return _ending_at_one(splits.cumprod()).loc[:, listed.notna().any()].reindex_like(closes)


def _dividend_factors(layout: Layout, closes: pd.DataFrame) -> pd.DataFrame | None:
    """What puts the dividends into the closes, unless they are there or the close is wanted alone."""
    if layout.options.column or _is_yfinance(layout) or (layout.is_tushare and layout.best("multiplier")):
        return None
    if (reinvested := layout.beside(closes, "dividend factors", "reinvested")) is not None:
        growth = _filled(reinvested)
    elif (paid := layout.beside(closes, "dividends", "dividend")) is not None and (paid > 0).any(axis=None):
        yields = (paid / closes.where(closes > 0).bfill()).fillna(0.0)
        _require_payments(yields, closes)
        growth = (1 + yields).cumprod()
    else:
        return None
    layout.notes.append("The dividends in the file were reinvested; --column takes the close alone.")
    return _ending_at_one(growth)


def _require_payments(yields: pd.DataFrame, closes: pd.DataFrame) -> None:
    """Some files repeat a whole year's dividends in every row, as Robert Shiller's does."""
    if not isinstance(closes.index, pd.DatetimeIndex) or len(closes) < 2:
        return
    rows_a_year = pd.Timedelta(days=365) / closes.index.diff().median()
    payments = (yields > 0).sum()
    in_most_rows = (payments > 2) & (payments > 0.75 * closes.count())
    if (doubtful := in_most_rows & (yields.where(yields > 0).median() * rows_a_year > HIGHEST_YIELD)).any():
        raise ReadingOptionError(
            t"{listing(closes.columns[doubtful])} has a dividend in nearly every row, too large to be paid "
            t"so often. Give each payment once, on its day, or take the close alone with {Flag('--column')}."
        )


def _is_yfinance(layout: Layout) -> bool:
    """Its close has the dividends in it, unless it comes beside an adjusted one, which is then used."""
    return {"dividends", "stock splits"} <= layout.field_names


def _filled(factors: pd.DataFrame) -> pd.DataFrame:
    return factors.where(factors > 0).ffill().bfill()


def _ending_at_one(factors: pd.DataFrame) -> pd.DataFrame:
    """So that the latest close stays as it is."""
    return factors / factors.iloc[-1]
