"""Where a grid keeps each asset: wide, long, one asset's bars, or assets by fields."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from portfolio.arrays import Flags, Floats
from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid, as_text, matches
from portfolio.data.cells.headings import CRSP, CRSP_CODES, DATASTREAM_FAILURE
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.cells.options import ReadingOptions
from portfolio.data.cells.pivot import pivot
from portfolio.data.cells.timeline import Timeline, holds_dates, read_timeline, without_live_row
from portfolio.data.errors import ReadingOptionError, RepeatedDateError
from portfolio.data.prices.files import columns, long
from portfolio.data.prices.files.fields import plain_bars, split_header
from portfolio.data.quotes import Quotes, label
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

    @cached_property
    def is_tushare(self) -> bool:
        return "ts code" in map(words.plain, self.grid.header)

    @cached_property
    def field_names(self) -> set[str]:
        return {words.plain(heading) for own in self.fields.values() for heading in own.values()}

    def best(self, *roles: str) -> Choice:
        """The best column in these roles, for each asset that has one."""
        found = {asset: words.preferred(list(own.values()), *roles) for asset, own in self.fields.items()}
        return {asset: list(self.fields[asset])[places[0]] for asset, places in found.items() if places}

    def read(self, choice: Choice, use: str) -> Quotes:
        """These columns by date and asset, in order."""
        values = self.numbers(choice)
        try:
            quotes = self._arranged(values, choice)
        except RepeatedDateError:
            quotes = self._arranged(self._without_repeats_outside_span(values), choice)
        self.uses = dict.fromkeys(choice.values(), use) | self.uses
        return quotes

    def numbers(self, choice: Choice) -> Floats:
        """These columns, row by row as in the file."""
        grid = self.grid
        positions = list(choice.values())
        role = words.role(self.fields[next(iter(choice))][positions[0]])
        for position in positions:
            cells = grid.columns[position]
            if role == "split":
                grid = grid.with_column(position, _split_ratios(cells))
            elif self.is_crsp and role in ("return", "delisting"):
                coded = matches(as_text(cells), CRSP_CODES)
                grid = grid.with_column(position, pc.if_else(coded, None, cells))
                if coded.any():
                    self.notes.append("CRSP's codes, such as C and -66, were read as missing.")
        values, percent_signs = read_numbers(grid, positions, self.options.decimal)
        self.percent_signs |= percent_signs
        if self.is_crsp and role == "price":
            return np.where(values == 0, np.nan, np.abs(values))
        return values

    def _arranged(self, values: Floats, choice: Choice) -> Quotes:
        if self.ticker is not None:
            return _in_order(pivot(self.grid, self.timeline, self.ticker, values[:, 0]))
        closes = self.timeline.closes[self.timeline.rows]
        try:
            return _in_order(pd.DataFrame(values, closes, list(choice), copy=False))
        except RepeatedDateError as error:
            remedy = t"If a column names each row's asset, pass {Flag('--asset-column')}."
            raise RepeatedDateError(t"{error} {remedy}") from None

    def _without_repeats_outside_span(self, values: Floats) -> Floats:
        """Rows that disagree stop only a run that covers them."""
        closes = self.timeline.closes[self.timeline.rows]
        if not isinstance(closes, pd.DatetimeIndex):
            return values
        first, last = self.options.span
        outside = (closes < (first or closes.min())) | (closes > (last or closes.max()))
        self.notes.append("Dates that appear more than once outside the span were left out.")
        return np.where((outside & self._repeated_rows())[:, None], np.nan, values)

    def arranged_without_clashes(self, values: Floats, choice: Choice) -> pd.DataFrame:
        """Numbers by date and asset. If rows that share a date disagree, all such rows are left out."""
        try:
            return self._arranged(values, choice).table
        except RepeatedDateError:
            return self._arranged(np.where(self._repeated_rows()[:, None], np.nan, values), choice).table

    def _repeated_rows(self) -> Flags:
        closes = self.timeline.closes[self.timeline.rows]
        names = 0 if self.ticker is None else self.grid.distinct(self.ticker)[0]
        return np.asarray(pd.DataFrame({"close": closes, "name": names}).duplicated(keep=False))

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
    grid = without_live_row(grid)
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
    positions = [p for p in positions if grid.header[p] != DATASTREAM_FAILURE]
    positions = [p for p in positions if not columns.is_remarks(grid, p)] or positions
    if not positions:
        raise DataError("There is no column of prices beside the dates.")
    if other_dates and not dated:
        raise ReadingOptionError(
            t"'{grid.heading(other_dates[0])}' looks like dates. Name them with {Flag('--date-column')}."
        )
    headings = list(map(grid.heading, positions))
    fields = headings if options.column else plain_bars(headings)
    pairs = None if ticker is not None or any(map(options.names, headings)) else split_header(grid, positions)
    if pairs is None and (ticker is not None or columns.are_fields(fields, options)):
        pairs = [(name, field) for field in fields]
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
        dividends = [p for p in words.preferred(grid.header, "dividend") if p not in positions]
        if len(positions) == len(dividends) == 1:
            pairs.append((pairs[0][0], grid.header[dividends[0]]))
            positions = positions + dividends
    layout = Layout(grid, options, timeline, notes, uses, ticker)
    for position, (asset, heading) in zip(positions, pairs, strict=True):
        layout.fields.setdefault(asset, {})[position] = heading
    return layout


def _in_order(table: pd.DataFrame) -> Quotes:
    """Oldest first, and without times where no asset has two quotes in a day, so that markets line up."""
    index = table.index
    if not isinstance(index, pd.DatetimeIndex):
        if index.has_duplicates:
            twice = label(index[index.duplicated()][0])
            raise RepeatedDateError(f"{twice} appears more than once. Keep one row for it.")
        notes = () if index.is_monotonic_increasing else ("The rows were sorted by number.",)
        return Quotes(table.sort_index(), "prices", notes).in_order()
    quotes = Quotes(table, "prices").in_order()
    table = quotes.table
    days = table.index.normalize()
    if index.is_normalized or len(table) > days.nunique() * table.shape[1]:
        return quotes
    if (table.groupby(days).count() > 1).any(axis=None):
        return quotes
    note = "There is one quote a day, so the time of day was dropped."
    return replace(quotes, table=table.groupby(days).first(), notes=(*quotes.notes, note))


def _split_ratios(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Splits such as 3:2 or 3/2 as numbers."""
    texts = as_text(cells)
    new, old = pc.extract_regex(texts, "^(?P<new>[0-9]+)[:/](?P<old>[1-9][0-9]*)$").flatten()
    return pc.coalesce(pc.divide(new.cast("float64"), old.cast("float64")).cast("string"), texts)
