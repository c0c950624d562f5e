"""From a grid to one column for each asset: wide, long, one asset's bars, or assets by fields."""

import re
from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa

from portfolio.data.files import words
from portfolio.data.files.bars import look_like_bars
from portfolio.data.files.fields import split_header
from portfolio.data.files.grid import Grid, as_text, matches
from portfolio.data.files.long import pivot, ticker_column
from portfolio.data.files.numbers import read_numbers
from portfolio.data.files.timeline import read_timeline
from portfolio.data.quotes import label
from portfolio.errors import DataError, listing, suggestion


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
    timeline = read_timeline(grid, date_format, notes)
    positions = [p for p in range(len(grid.header)) if p not in timeline.positions and not grid.is_padding(p)]
    if not positions:
        raise DataError("There is no column of prices beside the dates.")
    ticker = ticker_column(grid, timeline, positions)
    positions = [position for position in positions if position != ticker]
    remarks = [position for position in positions if _is_remarks(grid, position)]
    if 0 < len(remarks) < len(positions):
        notes.append(f"Columns of text were skipped: {listing(map(grid.heading, remarks), 3)}.")
        positions = [position for position in positions if position not in remarks]
    split = split_header(grid, positions) if ticker is None else None
    assets, fields = split or (None, [grid.heading(position) for position in positions])
    field = _choose_field(fields, column, required=bool(assets) or ticker is not None)
    if field is None:
        lone = len(positions) == 1 and not grid.header[positions[0]]
        names = [name] if lone else fields
    else:
        chosen = _of_each_asset(assets or [name] * len(fields), fields, field, named=column is not None)
        names, positions = list(chosen), [positions[number] for number in chosen.values()]
        if len(set(fields)) > 1:
            used = " or ".join(dict.fromkeys(f"'{fields[number]}'" for number in chosen.values()))
            notes.append(f"The column {used} was used.")
    values, percent_signs = read_numbers(grid, positions, decimal)
    if field is None and look_like_bars(values, names):
        raise _needs_column("These look like one asset's open, high, low and close", fields)
    if ticker is not None:
        table = pivot(grid, timeline, ticker, values[:, 0])
    else:
        table = pd.DataFrame(values, index=timeline.closes[timeline.rows], columns=names, copy=False)
    title = " ".join(" ".join(row) for row in grid.above)
    sheet = Sheet(table, field or "", title, percent_signs, timeline.offsets, tuple(notes))
    return sheet if isinstance(table.index, pd.DatetimeIndex) else _in_count_order(sheet)


def _in_count_order(sheet: Sheet) -> Sheet:
    index = sheet.table.index
    if index.has_duplicates:
        raise DataError(f"{label(index[index.duplicated()][0])} appears more than once. Keep one row for it.")
    if index.is_monotonic_increasing:
        return sheet
    return replace(
        sheet, table=sheet.table.sort_index(), notes=(*sheet.notes, "The rows were sorted by number.")
    )


def _is_remarks(grid: Grid, position: int) -> bool:
    """Whether a column has words but not one digit, nor a spreadsheet's #ERROR."""
    cells, wordy = grid.columns[position], "[^0-9#]*"
    if not pa.types.is_string(cells.type) or not re.fullmatch(wordy, cells[0].as_py() or ""):
        return False
    cells = as_text(cells.drop_null())
    if not matches(cells.slice(0, 20), wordy).all() or not matches(cells, wordy).all():
        return False
    return not all(map(words.is_missing, cells.unique().to_pylist()))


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
    company = [field for field in fields if words.role(field) in (*words.VALUE_ROLES, "bar")]
    bars = [field for field in company if words.role(field) == "bar" and not field.isupper()]
    if known and (required or bars or company == fields or (closes and len(company) > 1)):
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
