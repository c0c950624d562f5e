"""From a grid to one column for each asset: wide, long, one asset's bars, or assets by fields."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from portfolio.data.files import columns, long, words
from portfolio.data.files.actions import with_actions, with_split_ratios
from portfolio.data.files.bars import look_like_bars
from portfolio.data.files.columns import Flags
from portfolio.data.files.fields import split_header, stated_currency, with_unit
from portfolio.data.files.grid import Grid, as_text, matches
from portfolio.data.files.headings import CRSP, CRSP_CODES, PRICE_ROLES, VALUE_ROLES
from portfolio.data.files.kinds import Labels, as_kind
from portfolio.data.files.numbers import read_numbers
from portfolio.data.files.timeline import Timeline, holds_dates, in_order, read_timeline
from portfolio.data.quotes import ColumnRole, Quotes
from portfolio.errors import DataError, listing

Choice = dict[str, int]  # a column for each asset


@dataclass(eq=False)
class Layout:
    """Where a grid keeps each asset's fields, and what each column has been used for so far."""

    grid: Grid
    flags: Flags
    timeline: Timeline
    notes: list[str]
    uses: dict[int, str]
    ticker: int | None = None  # in a long table, whose columns then serve every asset
    fields: dict[str, dict[int, str]] = field(default_factory=dict)  # by asset and position
    percent_signs: bool = False

    @cached_property
    def is_crsp(self) -> bool:
        return not CRSP.isdisjoint(map(words.plain, self.grid.header))

    def best(self, *roles: str) -> Choice:
        """The best column in these roles, for each asset that has one."""
        found = {asset: words.preferred(list(own.values()), *roles) for asset, own in self.fields.items()}
        return {asset: list(self.fields[asset])[places[0]] for asset, places in found.items() if places}

    def read(self, choice: Choice, use: str) -> Quotes:
        """These columns by date and asset, in order."""
        grid, positions = self.grid, list(choice.values())
        role = words.role(self.fields[next(iter(choice))][positions[0]])
        if self.is_crsp and role in ("return", "delisting"):
            grid = _without_codes(grid, positions, self.notes)
        if role == "split":
            grid = with_split_ratios(grid, positions)
        values, percent_signs = read_numbers(grid, positions, self.flags.decimal)
        self.percent_signs |= percent_signs
        if self.is_crsp and role == "price":
            values = np.where(values == 0, np.nan, np.abs(values))
        if self.ticker is None:
            table = pd.DataFrame(values, self.timeline.closes[self.timeline.rows], list(choice), copy=False)
        else:
            table = long.pivot(grid, self.timeline, self.ticker, values[:, 0])
        try:
            quotes = in_order(table)
        except DataError as error:
            if table.index.is_unique:
                raise
            raise DataError(f"{error} If a column names each row's asset, pass --asset-column.") from None
        self.uses = dict.fromkeys(positions, use) | self.uses
        return quotes

    def beside(self, table: pd.DataFrame, use: str, *roles: str) -> pd.DataFrame | None:
        """Another field, on the dates of `table`, if the file has it."""
        choice = self.best(*roles)
        return self.read(choice, use).table.reindex_like(table) if choice else None


def read_table(grid: Grid, name: str, flags: Flags, kind: str | None) -> tuple[Quotes, Timeline]:
    """The grid's assets. One that the file does not name is called `name`."""
    layout = _find_layout(grid, name, flags)
    grid, notes = layout.grid, layout.notes
    choice = {asset: _value_column(layout, asset) for asset in layout.fields}
    fields = list(dict.fromkeys(layout.fields[asset][position] for asset, position in choice.items()))
    roles = set(map(words.role, fields))
    if len(roles) > 1 and not roles <= set(PRICE_ROLES):
        raise columns.which_column(
            "The assets have different fields", [grid.header[p] for p in choice.values()]
        )
    if any(len(own) > 1 for own in layout.fields.values()):
        notes.append(f"The column {' or '.join(map(repr, fields))} was used.")
    quotes = layout.read(choice, "values")
    names = list(quotes.table.columns)
    if fields == [""] and not any(map(flags.names, names)) and look_like_bars(quotes.table.to_numpy(), names):
        raise columns.which_column("These look like one asset's open, high, low and close", names)
    if kind is None and flags.column and roles == {None} and _is_bar(layout, *next(iter(choice.items()))):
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
    ), layout.timeline


def _find_layout(grid: Grid, name: str, flags: Flags) -> Layout:
    if not len(grid.lines):
        raise DataError("There is a header but no data.")
    if sum(map(words.is_date, grid.header[:4])) > 1:
        raise DataError("The dates run across the top. Transpose the table, so that each date is a row.")
    notes = list(grid.notes)
    timeline = read_timeline(grid, flags, notes)
    dated = isinstance(timeline.closes, pd.DatetimeIndex)
    uses = dict.fromkeys(timeline.positions, "dates" if dated else "row numbers")
    positions = [p for p in range(len(grid.header)) if p not in uses and not grid.is_padding(p)]
    if (ticker := long.ticker_column(grid, timeline, positions, flags)) is not None:
        grid, uses[ticker] = long.with_names(grid, timeline, ticker, notes), "asset names"
    other_dates = [p for p in positions if p != ticker and holds_dates(grid, p)]
    positions = [p for p in positions if p != ticker and p not in other_dates]
    positions = [p for p in positions if not columns.is_remarks(grid, p)] or positions
    if not positions:
        raise DataError("There is no column of prices beside the dates.")
    if other_dates and not dated:
        raise DataError(f"'{grid.heading(other_dates[0])}' looks like dates. Name them with --date-column.")
    headings = list(map(grid.heading, positions))
    pairs = None if ticker is not None or any(map(flags.names, headings)) else split_header(grid, positions)
    if pairs is None and (ticker is not None or columns.are_fields(headings, flags)):
        pairs = [(name, heading) for heading in headings]
    elif pairs is None:
        positions = columns.wide_assets(grid, positions, flags)
        if not positions:
            raise columns.which_column("No column is clearly one of prices", headings)
        if not flags.date_column and (own := [p for p in other_dates if positions[0] < p < positions[-1]]):
            raise DataError(
                f"'{grid.heading(own[0])}' is a second column of dates. "
                "Name the one that dates every asset with --date-column."
            )
        lone = len(positions) == 1 and not grid.header[positions[0]]
        pairs = [(name if lone else grid.heading(position), "") for position in positions]
    layout = Layout(grid, flags, timeline, notes, uses, ticker)
    for position, (asset, heading) in zip(positions, pairs, strict=True):
        layout.fields.setdefault(asset, {})[position] = heading
    return layout


def _value_column(layout: Layout, asset: str) -> int:
    own, named = layout.fields[asset], layout.flags.column
    if named is not None:
        return columns.find_column(layout.grid, named, own)
    headings = list(own.values())
    best = words.preferred(headings, *VALUE_ROLES)
    if not best and len(set(headings)) > 1:
        raise columns.which_column("It is not clear which column holds the prices", headings)
    place = best[0] if best else 0
    if headings.count(headings[place]) > 1:
        raise DataError(f"More than one column is named {headings[place] or asset}. Give each its own name.")
    position = list(own)[place]
    bounds = [list(own)[found[0]] for role in ("low", "high") if (found := words.preferred(headings, role))]
    if len(bounds) == 2 and words.role(headings[place]) in ("close", "price"):
        top = columns.top_rows(layout.grid)
        if all(words.is_number(cell) for bound in bounds for cell in top.sample(bound)):
            close, low, high = read_numbers(top, [position, *bounds], layout.flags.decimal)[0].T
            if np.mean((low > 0) & ((close > 1.1 * high) | (np.abs(close) < 0.9 * low))) > 0.5:
                raise columns.which_column(f"'{headings[place]}' is not between the low and high", headings)
    return position


def _is_bar(layout: Layout, asset: str, position: int) -> bool:
    """Whether a column under an unknown heading is one of open, high, low and close."""
    top = columns.top_rows(layout.grid)
    own = [p for p in layout.fields[asset] if all(map(words.is_number, top.sample(p)))]
    with suppress(DataError):
        values = read_numbers(top, own, layout.flags.decimal)[0]
        is_positive = position in own and not (values[:, own.index(position)] <= 0).any()
        return is_positive and look_like_bars(values, list(map(top.heading, own)))
    return False


def _with_other_fields(layout: Layout, quotes: Quotes, choice: Choice) -> Quotes:
    """The quotes with the file's splits, dividends and delistings, and its closes as traded."""
    table, traded = quotes.table, None
    adjusted = [a for a, position in choice.items() if words.role(layout.fields[a][position]) == "adjusted"]
    if quotes.kind == "ratios" or (adjusted and layout.ticker is not None):
        adjusted = list(table.columns)
    if (
        quotes.kind == "ratios"
        and (last := layout.beside(table, "delisting returns", "delisting")) is not None
    ):
        table = table.mul(1 + last, fill_value=1.0)
    if adjusted:
        with suppress(DataError):  # a fault in a column that is not the one asked for stops nothing
            traded = layout.beside(table, "closes as traded", "close", "price")
    elif (divisors := layout.beside(table, "split factors", "divisor")) is not None:
        traded, table = table, table / divisors.where(divisors > 0).ffill().bfill().fillna(1.0)
        adjusted = list(table.columns[(divisors > 0).any()])
    elif not layout.best("adjusted") and (splits := layout.beside(table, "splits", "split")) is not None:
        dividends = layout.beside(table, "dividends", "dividend")
        traded, table = table, with_actions(table, splits, dividends, layout.notes)
        adjusted = list(table.columns[splits.notna().any()])
    traded = None if traded is None else traded[adjusted].dropna(axis=1, how="all")
    return replace(quotes, table=table, adjusted=frozenset(adjusted), traded=traded)


def _without_codes(grid: Grid, positions: list[int], notes: list[str]) -> Grid:
    cells = list(grid.columns)
    for position in positions:
        if (coded := matches(as_text(cells[position]), CRSP_CODES)).any():
            cells[position] = pc.if_else(coded, None, cells[position])
            notes.append("CRSP's codes, such as C and -66, were read as missing.")
    return replace(grid, columns=cells)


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
