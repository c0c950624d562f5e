"""From a grid to one column for each asset: wide, long, one asset's bars, or assets by fields."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from portfolio import limits
from portfolio.errors import DataError, listing, suggestion
from portfolio.market.files import words
from portfolio.market.files.bars import look_like_bars
from portfolio.market.files.fields import split_header
from portfolio.market.files.grid import Grid, as_text, matches
from portfolio.market.files.numbers import read_numbers
from portfolio.market.files.timeline import read_timeline
from portfolio.market.quotes import label


@dataclass(frozen=True, eq=False)
class Sheet:
    """A file's numbers by date and asset, with what the file says about their kind."""

    table: pd.DataFrame
    field: str  # the heading of the column that was chosen, if one was
    title: str
    percent_signs: bool
    offsets: frozenset[pd.Timedelta]  # from UTC
    notes: tuple[str, ...]


def read_sheet(
    grid: Grid, name: str, *, column: str | None, date_format: str | None, decimal: str | None
) -> Sheet:
    """The grid's assets. One that the file does not name is called `name`."""
    if not len(grid.lines):
        raise DataError("There is a header but no data.")
    if sum(map(words.is_date, grid.header[:4])) > 1:
        raise DataError("The dates run across the top. Transpose the table, so that each date is a row.")
    notes = list(grid.notes)
    index, used, offsets = read_timeline(grid, date_format, notes)
    positions = [p for p in range(len(grid.header)) if p not in used and not _is_padding(grid, p)]
    if not positions:
        raise DataError("There is no column of prices beside the dates.")
    headings = [grid.header[position] or f"column {position + 1}" for position in positions]
    assets, fields = split_header(grid, positions) or (None, headings)
    ticker = None if assets else _ticker_column(grid, positions)
    if ticker is not None:
        del fields[positions.index(ticker)]
        positions.remove(ticker)
    field = _choose_field(fields, column, required=bool(assets) or ticker is not None)
    if field is None:
        lone = len(positions) == 1 and not grid.header[positions[0]]
        names = [name] if lone else fields
    else:
        chosen = _of_each_asset(assets or [name] * len(fields), fields, field, named=column is not None)
        names, positions = list(chosen), [positions[number] for number in chosen.values()]
        notes += [f"The column '{field}' was used."] * (len(set(fields)) > 1)
    values, percent_signs = read_numbers(grid, positions, decimal)
    if field is None and look_like_bars(values, names):
        raise _needs_column("These look like one asset's open, high, low and close", fields)
    if ticker is not None:
        table = _pivot(grid, index, ticker, values[:, 0])
    else:
        table = pd.DataFrame(values, index=index, columns=names, copy=False)
    title = " ".join(" ".join(row) for row in grid.above)
    sheet = Sheet(table, field or "", title, percent_signs, offsets, tuple(notes))
    return sheet if isinstance(index, pd.DatetimeIndex) else _in_count_order(sheet)


def _in_count_order(sheet: Sheet) -> Sheet:
    index = sheet.table.index
    if index.has_duplicates:
        raise DataError(f"{label(index[index.duplicated()][0])} appears more than once. Keep one row for it.")
    if index.is_monotonic_increasing:
        return sheet
    return replace(
        sheet, table=sheet.table.sort_index(), notes=(*sheet.notes, "The rows were sorted by number.")
    )


def _is_padding(grid: Grid, position: int) -> bool:
    unnamed = re.fullmatch(r"(Unnamed: \d+)?", grid.header[position])
    return bool(unnamed) and bool(matches(as_text(grid.columns[position]), "").all())


def _ticker_column(grid: Grid, positions: list[int]) -> int | None:
    """The column that names each row's asset, in a long table."""

    def is_text(position: int) -> bool:
        cells = grid.sample(position)
        return bool(cells) and not any(words.is_number(cell) or words.is_date(cell) for cell in cells)

    if len(positions) < 2:
        return None
    has_value = bool(words.preferred([grid.header[position] for position in positions], *words.VALUE_ROLES))
    for position in words.preferred(grid.header, "asset"):
        if position in positions and (has_value or is_text(position)):
            return position
    # Under an unknown heading, text names assets only if it changes: a currency or exchange does not.
    if has_value or len(positions) == 2:
        texts = [p for p in positions if words.role(grid.header[p]) in (None, "counter") and is_text(p)]
        repeats = [p for p in texts if 1 < len(grid.distinct(p)[1]) < len(grid.lines)]
        return next((p for p in repeats if p < positions[-1]), None)
    return None


def _choose_field(fields: list[str], column: str | None, *, required: bool) -> str | None:
    """The heading that holds the values, or None if every column is an asset."""
    if column is not None:
        for spelling in (str, words.plain):
            for field in fields:
                if spelling(field) in (spelling(column), spelling(f"column {column}")):
                    return field
        raise DataError(f"There is no column named '{column}'. {suggestion(column, fields)}")
    roles = [words.role(field) for field in fields]
    known = [fields[position] for position in words.preferred(fields, *words.VALUE_ROLES)]
    # OPEN, LOW and NAV are also tickers, so one such heading among others proves nothing.
    closes = "adjusted" in roles or "close" in roles
    evidence = sum(role in (*words.VALUE_ROLES, "bar") for role in roles)
    if known and (required or evidence == len(fields) or (evidence > 1 and (closes or len(fields) < 12))):
        return known[0]
    if required and len(set(fields)) == 1:
        return fields[0]
    if required or closes or roles.count("bar") > 2 or "volume" in map(words.plain, fields):
        raise _needs_column("It is not clear which column holds the prices", fields)
    return None


def _needs_column(reason: str, fields: list[str]) -> DataError:
    return DataError(f"{reason}. Name the closing price with --column: {listing(dict.fromkeys(fields), 12)}.")


def _of_each_asset(assets: list[str], fields: list[str], field: str, *, named: bool) -> dict[str, int]:
    """Where each asset has `field`, or else its own best price, so that no asset is lost."""
    places: dict[str, list[int]] = {}
    for number, asset in enumerate(assets):
        places.setdefault(asset, []).append(number)
    chosen = {}
    for asset, numbers in places.items():
        own = [fields[number] for number in numbers]
        best = [] if named else words.preferred(own, *words.PRICE_ROLES)[:1]
        found = [place for place, heading in enumerate(own) if heading == field] or best
        if len(found) != 1:
            raise DataError(f"{asset} has {len(found)} columns named '{field}'. It needs exactly one.")
        chosen[asset] = numbers[found[0]]
    return chosen


def _pivot(grid: Grid, index: pd.Index, ticker: int, values: np.ndarray) -> pd.DataFrame:
    if isinstance(index, pd.RangeIndex):
        raise DataError(
            f"'{grid.header[ticker]}' names assets, but no column holds dates. Add one named date."
        )
    assets, texts = grid.distinct(ticker)
    rows, closes = index.factorize(sort=True)
    limits.require_table(len(closes), len(texts))
    names = [words.as_name(text) for text in texts.to_pylist()]
    if "" in names:
        raise grid.refusal(
            int((assets == names.index("")).argmax()), ticker, "is not an asset's name. Fill it in."
        )
    table = np.full((len(names), len(closes)), np.nan)
    quoted = np.flatnonzero(~np.isnan(values))
    cells = assets[quoted], rows[quoted]
    table[cells] = values[quoted]
    if len(clashes := quoted[table[cells] != values[quoted]]):
        row = clashes[0]
        raise grid.refusal(
            row,
            ticker,
            f"appears more than once on {label(index[row])} with different values "
            f"({values[row]:.10g} and {table[assets[row], rows[row]]:.10g}). Keep one row for each date.",
        )
    return pd.DataFrame(table.T, index=closes, columns=names, copy=False)
