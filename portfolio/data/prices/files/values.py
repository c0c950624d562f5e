"""From a layout to quotes: each asset's best column, with what the other columns say about it."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.headings import PRICE_ROLES, VALUE_ROLES
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.cells.options import ReadingOptions, find_column
from portfolio.data.prices.files import columns, long
from portfolio.data.prices.files.actions import with_actions
from portfolio.data.prices.files.bars import look_like_bars
from portfolio.data.prices.files.fields import stated_currency, with_unit
from portfolio.data.prices.files.kinds import Labels, as_kind
from portfolio.data.prices.files.layouts import Choice, Layout, find_layout
from portfolio.data.quotes import ColumnRole, Quotes
from portfolio.errors import DataError, listing


def read_table(grid: Grid, name: str, options: ReadingOptions) -> tuple[Quotes, frozenset[pd.Timedelta]]:
    """The grid's assets, and its offsets from UTC. An asset that the file does not name is called `name`."""
    layout = find_layout(grid, name, options)
    grid, notes, kind = layout.grid, layout.notes, options.kind
    choice = {asset: _value_column(layout, asset) for asset in layout.fields}
    fields = list(dict.fromkeys(layout.fields[asset][position] for asset, position in choice.items()))
    roles = set(map(words.role, fields))
    if len(roles) > 1 and not roles <= set(PRICE_ROLES):
        headings = [grid.header[position] for position in choice.values()]
        raise columns.which_column("The assets have different fields", headings)
    if any(len(own) > 1 for own in layout.fields.values()):
        notes.append(f"The column {' or '.join(map(repr, fields))} was used.")
    quotes = layout.read(choice, "values")
    names = list(quotes.table.columns)
    if (
        fields == [""]
        and not any(map(options.names, names))
        and look_like_bars(quotes.table.to_numpy(), names)
    ):
        raise columns.which_column("These look like one asset's open, high, low and close", names)
    if kind is None and options.column and roles == {None} and _is_bar(layout, *next(iter(choice.items()))):
        kind = "prices"
    title = " ".join(" ".join(row) for row in grid.above)
    labels = Labels(fields[0], [with_unit(grid, p) for p in choice.values()], title, layout.percent_signs)
    if kind is None and layout.is_crsp and roles == {"return"} and labels.unit() in (None, "returns"):
        kind = "returns"
    quotes = _with_other_fields(layout, as_kind(quotes, labels, kind), choice)
    currencies = _currencies(layout, choice, quotes.table.columns)
    unused = [p for p in range(len(grid.header)) if p not in layout.uses and not grid.is_padding(p)]
    if left_out := [p for p in unused if fields == [""] or words.role(grid.header[p]) in (None, "dividend")]:
        notes.append(f"These columns were left out: {listing(map(grid.heading, left_out))}.")
    uses = sorted((layout.uses | dict.fromkeys(unused, "left out")).items())
    return replace(
        quotes,
        notes=tuple(dict.fromkeys([*notes, *quotes.notes])),
        currencies=currencies,
        roles=tuple(ColumnRole(name, grid.heading(position), use) for position, use in uses),
    ), layout.timeline.offsets


def _value_column(layout: Layout, asset: str) -> int:
    own, named = layout.fields[asset], layout.options.column
    if named is not None:
        return find_column(layout.grid, named, own)
    headings = list(own.values())
    best = words.preferred(headings, *VALUE_ROLES)
    if not best and len(set(headings)) > 1:
        raise columns.which_column("It is not clear which column holds the prices", headings)
    place = best[0] if best else 0
    if headings.count(headings[place]) > 1:
        raise DataError(f"More than one column is named {headings[place] or asset}. Give each its own name.")
    position = list(own)[place]
    bounds = [list(own)[found[0]] for role in ("low", "high") if (found := words.preferred(headings, role))]
    is_close = words.role(headings[place]) in ("close", "price")
    if is_close and len(bounds) == 2 and all(map(layout.grid.is_numeric, bounds)):
        close, low, high = read_numbers(layout.grid.top(), [position, *bounds], layout.options.decimal)[0].T
        if np.mean((low > 0) & ((close > 1.1 * high) | (np.abs(close) < 0.9 * low))) > 0.5:
            raise columns.which_column(f"'{headings[place]}' is not between the low and high", headings)
    return position


def _is_bar(layout: Layout, asset: str, position: int) -> bool:
    """Whether a column under an unknown heading is one of open, high, low and close."""
    top = layout.grid.top()
    own = list(filter(top.is_numeric, layout.fields[asset]))
    with suppress(DataError):
        values = read_numbers(top, own, layout.options.decimal)[0]
        is_positive = position in own and not (values[:, own.index(position)] <= 0).any()
        return is_positive and look_like_bars(values, list(map(top.heading, own)))
    return False


def _with_other_fields(layout: Layout, quotes: Quotes, choice: Choice) -> Quotes:
    """The quotes with the file's splits, dividends and delistings, and its closes as traded."""
    table, traded = quotes.table, None
    adjusted = [a for a, position in choice.items() if words.role(layout.fields[a][position]) == "adjusted"]
    if quotes.kind == "ratios" or (adjusted and layout.ticker is not None):
        adjusted = list(table.columns)
    last = layout.beside(table, "delisting returns", "delisting") if quotes.kind == "ratios" else None
    if last is not None:
        table = table.mul(1 + last, fill_value=1.0)
    if adjusted:
        with suppress(DataError):  # a fault in a column that is not the one asked for stops nothing
            traded = layout.beside(table, "closes as traded", "close", "price")
    elif (factors := _cumulative_factors(layout, table)) is not None:
        traded, table = table, table * factors.fillna(1.0)
        adjusted = list(table.columns[factors.notna().any()])
    elif not layout.best("adjusted") and (splits := layout.beside(table, "splits", "split")) is not None:
        dividends = layout.beside(table, "dividends", "dividend")
        traded, table = table, with_actions(table, splits, dividends, layout.notes)
        adjusted = list(table.columns[splits.notna().any()])
    traded = None if traded is None else traded[adjusted].dropna(axis=1, how="all")
    return replace(quotes, table=table, adjusted=frozenset(adjusted), traded=traded)


def _cumulative_factors(layout: Layout, closes: pd.DataFrame) -> pd.DataFrame | None:
    """What turns closes into adjusted ones. NaN for an asset that has no factor."""
    divisors = layout.beside(closes, "split factors", "divisor")
    multipliers = layout.beside(closes, "adjustment factors", "multiplier")
    factors = None if divisors is None else 1 / divisors.where(divisors > 0).ffill().bfill()
    if multipliers is None:
        return factors
    if divisors is None and "ts code" not in map(words.plain, layout.grid.header):
        layout.notes.append(
            "The adjustment factor was not applied: vendors mean different things by it. "
            "Export adjusted closes instead."
        )
        return None
    multipliers = multipliers.where(multipliers > 0).ffill().bfill()
    multipliers /= multipliers.loc[multipliers.index.max()]  # so that the latest close stays as it is
    return multipliers if factors is None else factors * multipliers.fillna(1.0)


def _currencies(layout: Layout, choice: Choice, assets: pd.Index) -> dict[str, str]:
    grid = layout.grid
    stated = {asset: stated_currency(grid, position) for asset, position in choice.items()}
    if layout.ticker is not None:
        stated = dict.fromkeys(assets, *stated.values())
    if len(choice) == 1:
        for position in words.preferred(grid.header, "currency")[:1]:
            stated |= long.currencies(grid, layout.ticker, position, assets[0])
            layout.uses[position] = "currencies"
    return {asset: currency for asset, currency in stated.items() if currency and currency != asset}
