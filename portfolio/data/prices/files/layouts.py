"""Where a grid keeps each asset: wide, long, one asset's bars, or assets by fields."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid, as_text, matches
from portfolio.data.cells.headings import CRSP, CRSP_CODES
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.cells.options import ReadingOptions
from portfolio.data.cells.pivot import pivot
from portfolio.data.cells.timeline import Timeline, holds_dates, in_order, read_timeline
from portfolio.data.errors import ReadingOptionError
from portfolio.data.prices.files import columns, long
from portfolio.data.prices.files.actions import split_ratios
from portfolio.data.prices.files.fields import split_header
from portfolio.data.quotes import Quotes
from portfolio.errors import DataError
from portfolio.messages import Flag

Choice = dict[str, int]  # a column for each asset


@dataclass(eq=False)
class Layout:
    """Where a grid keeps each asset's fields, and what each column has been used for so far."""

    grid: Grid
    options: ReadingOptions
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
        for position in positions:
            cells = grid.columns[position]
            if role == "split":
                grid = grid.with_column(position, split_ratios(cells))
            elif self.is_crsp and role in ("return", "delisting"):
                coded = matches(as_text(cells), CRSP_CODES)
                grid = grid.with_column(position, pc.if_else(coded, None, cells))
                if coded.any():
                    self.notes.append("CRSP's codes, such as C and -66, were read as missing.")
        values, percent_signs = read_numbers(grid, positions, self.options.decimal)
        self.percent_signs |= percent_signs
        if self.is_crsp and role == "price":
            values = np.where(values == 0, np.nan, np.abs(values))
        if self.ticker is None:
            table = pd.DataFrame(values, self.timeline.closes[self.timeline.rows], list(choice), copy=False)
        else:
            table = pivot(grid, self.timeline, self.ticker, values[:, 0])
        try:
            quotes = in_order(table)
        except DataError as error:
            if table.index.is_unique:
                raise
            raise ReadingOptionError(
                t"{error} If a column names each row's asset, pass {Flag('--asset-column')}."
            ) from None
        self.uses = dict.fromkeys(positions, use) | self.uses
        return quotes

    def beside(self, table: pd.DataFrame, use: str, *roles: str) -> pd.DataFrame | None:
        """Another field, on the dates of `table`, if the file has it."""
        choice = self.best(*roles)
        return self.read(choice, use).table.reindex_like(table) if choice else None


def find_layout(grid: Grid, name: str, options: ReadingOptions) -> Layout:
    """Which columns hold the dates, the assets' names and each asset's fields."""
    if not len(grid.lines):
        raise DataError("There is a header but no data.")
    if sum(map(words.is_date, grid.header[:4])) > 1:
        raise DataError("The dates run across the top. Transpose the table, so that each date is a row.")
    notes = list(grid.notes)
    timeline = read_timeline(grid, options, notes)
    dated = isinstance(timeline.closes, pd.DatetimeIndex)
    uses = dict.fromkeys(timeline.positions, "dates" if dated else "row numbers")
    positions = [p for p in range(len(grid.header)) if p not in uses and not grid.is_padding(p)]
    if (ticker := long.ticker_column(grid, timeline, positions, options)) is not None:
        if not timeline.positions:
            raise ReadingOptionError(
                t"'{grid.header[ticker]}' names assets, but no column of dates was found. Name it with "
                t"{Flag('--date-column')}."
            )
        grid = long.with_names(grid, timeline, ticker, notes)
        uses[ticker] = "asset names"
    other_dates = [p for p in positions if p != ticker and holds_dates(grid, p)]
    positions = [p for p in positions if p != ticker and p not in other_dates]
    positions = [p for p in positions if not columns.is_remarks(grid, p)] or positions
    if not positions:
        raise DataError("There is no column of prices beside the dates.")
    if other_dates and not dated:
        raise ReadingOptionError(
            t"'{grid.heading(other_dates[0])}' looks like dates. Name them with {Flag('--date-column')}."
        )
    headings = list(map(grid.heading, positions))
    pairs = None if ticker is not None or any(map(options.names, headings)) else split_header(grid, positions)
    if pairs is None and (ticker is not None or columns.are_fields(headings, options)):
        pairs = [(name, heading) for heading in headings]
    elif pairs is None:
        positions = columns.wide_assets(grid, positions, options)
        if not positions:
            raise columns.which_column("No column is clearly one of prices", headings)
        if not options.date_column and (own := [p for p in other_dates if positions[0] < p < positions[-1]]):
            raise ReadingOptionError(
                t"'{grid.heading(own[0])}' is a second column of dates. Name the one that dates every asset "
                t"with {Flag('--date-column')}."
            )
        lone = len(positions) == 1 and not grid.header[positions[0]]
        pairs = [(name if lone else grid.heading(position), "") for position in positions]
    layout = Layout(grid, options, timeline, notes, uses, ticker)
    for position, (asset, heading) in zip(positions, pairs, strict=True):
        layout.fields.setdefault(asset, {})[position] = heading
    return layout
