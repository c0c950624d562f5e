"""From a layout to quotes: each asset's best column, with what the other columns say about it."""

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
from portfolio.data.prices.files.bars import MOST_COLUMNS, look_like_bars
from portfolio.data.prices.files.fields import stated_currency, with_unit
from portfolio.data.prices.files.kinds import Labels, as_kind
from portfolio.data.prices.files.layouts import Choice, Layout, find_layout
from portfolio.data.prices.files.volumes import money_traded
from portfolio.data.prices.moments import recognise_bars, says_close_date
from portfolio.data.quotes import ColumnRole, Quotes
from portfolio.errors import DataError, listing


def read_table(grid: Grid, name: str, options: ReadingOptions) -> tuple[Quotes, frozenset[pd.Timedelta]]:
    """The grid's assets, and its offsets from UTC. An asset that the file does not name is called `name`."""
    layout = find_layout(grid, name, options)
    grid = layout.grid
    notes = layout.notes
    kind = options.kind
    choice = {asset: _value_column(layout, asset) for asset in layout.fields}
    fields = list(dict.fromkeys(layout.fields[asset][position] for asset, position in choice.items()))
    roles = set(map(words.role, fields))
    if len(roles) > 1 and not roles <= set(PRICE_ROLES):
        headings = [grid.header[position] for position in choice.values()]
        raise columns.which_column("The assets have different fields", headings)
    if fields == [""]:
        if not any(map(options.names, choice)) and _bar_columns(layout, list(choice.values())):
            raise columns.which_column("These look like one asset's open, high, low and close", list(choice))
    elif any(len(own) > 1 for own in layout.fields.values()):
        notes.append(f"The column {' or '.join(map(repr, fields))} was used.")
    quotes = layout.read(choice, "values")
    if kind is None and options.column and roles == {None}:
        asset, position = next(iter(choice.items()))
        kind = "prices" if position in _bar_columns(layout, list(layout.fields[asset])) else None
    title = " ".join(" ".join(row) for row in grid.above)
    labels = Labels(fields[0], [with_unit(grid, p) for p in choice.values()], title, layout.percent_signs)
    if kind is None and layout.is_crsp and roles == {"return"} and labels.unit() in (None, "returns"):
        kind = "returns"
    quotes = with_actions(layout, as_kind(quotes, labels, kind), choice)
    currencies = _currencies(layout, choice, quotes.table.columns)
    volumes = money_traded(layout, quotes)
    unused = [p for p in range(len(grid.header)) if p not in layout.uses and not grid.is_padding(p)]
    if left_out := [p for p in unused if fields == [""] or words.role(grid.header[p]) in (None, "dividend")]:
        notes.append(f"These columns were left out: {listing(map(grid.heading, left_out))}.")
    uses = sorted((layout.uses | dict.fromkeys(unused, "left out")).items())
    quotes = replace(
        quotes,
        months=0 if layout.timeline.months is None else int(np.median(layout.timeline.months)),
        dated_by_close=says_close_date(grid.header),
        notes=tuple(dict.fromkeys([*notes, *quotes.notes])),
        currencies=currencies,
        volumes=volumes,
        roles=tuple(ColumnRole(name, grid.heading(position), use) for position, use in uses),
    )
    return recognise_bars(quotes), layout.timeline.offsets


def _value_column(layout: Layout, asset: str) -> int:
    own = layout.fields[asset]
    if (named := layout.options.column) is not None:
        return find_column(layout.grid, named, own)
    headings = list(own.values())
    best = words.preferred(headings, *VALUE_ROLES)
    if not best and headings[0] and len(set(headings)) > 1:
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


def _bar_columns(layout: Layout, positions: list[int]) -> list[int]:
    """The columns of plain positive numbers among these, if they include an open, high, low and close."""
    if len(positions) > MOST_COLUMNS:
        return []
    top = layout.grid.top()
    plain = [p for p in positions if top.is_numeric(p) and not any("%" in cell for cell in top.sample(p))]
    try:
        values = read_numbers(top, plain, layout.options.decimal)[0]
    except DataError:
        return []
    if not plain or not look_like_bars(values, list(map(top.heading, plain))):
        return []
    return [position for position, column in zip(plain, values.T, strict=True) if not (column <= 0).any()]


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
