"""What each column is for. Where its heading and its values disagree, the user is asked."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid, as_text, matches
from portfolio.data.cells.headings import BAR_ROLES, FIELD_ROLES, VALUE_ROLES
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.cells.options import ReadingOptions
from portfolio.data.errors import ReadingOptionError
from portfolio.data.prices.files.fields import split_heading
from portfolio.errors import listing
from portfolio.messages import Flag

TICKER = "[A-Z]{1,4}"  # in capitals, OPEN, LOW, NAV and TIME are tickers too
WHOLE = "[0-9]{1,15}(,[0-9]{3}){0,4}"


def which_column(reason: str, fields: Sequence[str]) -> ReadingOptionError:
    return ReadingOptionError(
        t"{reason}. Name the closing price with {Flag('--column')}, or, if the columns are assets, name them "
        t"with {Flag('--assets')}: {listing(dict.fromkeys(fields), 12)}."
    )


def are_fields(headings: list[str], options: ReadingOptions) -> bool:
    """Whether the columns describe one asset, rather than being an asset each."""
    if options.column is not None:
        return True
    if any(map(options.names, headings)):
        return False
    roles = [words.role(heading) for heading in headings]
    fields = [role for role in roles if role in FIELD_ROLES]
    spelled = [role for role, name in zip(roles, headings, strict=True) if not re.fullmatch(TICKER, name)]
    closes = "adjusted" in roles or "close" in roles
    has_value = any(role in VALUE_ROLES for role in fields)
    has_bars = any(role in BAR_ROLES for role in spelled)
    if roles == ["value"] or (has_value and (has_bars or fields == roles or (closes and len(fields) > 1))):
        return True
    if closes or sum(role in BAR_ROLES for role in roles) > 2:
        raise which_column("It is not clear which column holds the prices", headings)
    return False


def wide_assets(grid: Grid, positions: list[int], options: ReadingOptions) -> list[int]:
    """The columns of a wide table that are assets."""
    kept: list[int] = []
    doubtful: list[int] = []
    headings = list(map(grid.heading, positions))
    some_named = any(map(options.names, headings))
    stems = Counter(re.split("[ ._:|-]", heading)[0] for heading in headings)
    for position, heading in zip(positions, headings, strict=True):
        owner, field = split_heading(heading) or ("", heading)
        role = words.role(field)
        is_ticker = len(heading) == 1 or re.fullmatch(TICKER, heading)
        counted = not role and not is_ticker and len(positions) > 1 and _looks_counted(grid, position)
        if options.names(heading):
            kept.append(position)
        elif some_named:
            # Plain columns stay, so that a misspelt name can be matched with one.
            if not role and heading.isalnum() and grid.is_numeric(position) and not counted:
                kept.append(position)
        elif owner and role in VALUE_ROLES:  # beside P or P.Mean, P.Close is a field; alone, it is an asset
            is_field = owner in headings or (role != "return" and stems[owner] > 1)
            (doubtful if is_field else kept).append(position)
        elif counted:
            doubtful.append(position)
        elif role in (None, "value", "asset", "currency") or re.fullmatch("[A-Z]", heading):
            kept.append(position)
        elif not _bears_out(grid, position, role, positions, options):
            is_level = len(positions) == 1 and heading.casefold() == "index"  # a stock index, not a row's
            (kept if is_ticker or is_level else doubtful).append(position)
    if doubtful:
        raise ReadingOptionError(
            t"'{grid.heading(doubtful[0])}' may or may not be an asset, by its heading and its values. Name "
            t"the assets with {Flag('--assets')}, or one column with {Flag('--column')}: "
            t"{listing(headings, 12)}."
        )
    return kept


def is_remarks(grid: Grid, position: int) -> bool:
    """Whether a column has words but not one digit, nor a spreadsheet's #ERROR."""
    cells = grid.columns[position]
    wordy = "[^0-9#]*"
    if not pa.types.is_string(cells.type) or not re.fullmatch(wordy, cells[0].as_py() or ""):
        return False
    cells = as_text(cells.drop_null())
    if not matches(cells.slice(0, 20), wordy).all() or not matches(cells, wordy).all():
        return False
    return not all(map(words.is_missing, cells.unique().to_pylist()))


def _looks_counted(grid: Grid, position: int) -> bool:
    """Whether a column starts as row numbers or as volumes do, whatever its heading."""
    if not re.fullmatch(WHOLE, str(grid.columns[position][0])):  # a quick way out, for wide tables
        return False
    cells = grid.sample(position)
    if len(cells) < 10 or not all(re.fullmatch(WHOLE, cell) for cell in cells):
        return False
    counts = np.array([float(cell.replace(",", "")) for cell in cells])
    numbers_rows = counts[0] <= 1 and (np.diff(counts) == 1).all()
    return bool(numbers_rows or (counts.min() > 1000 and _share_of_leaps(counts) > 0.6))


def _share_of_leaps(values: NDArray[np.float64]) -> float:
    """How often a value is more than a tenth away from the one before."""
    return float(np.mean(np.abs(np.diff(values)) > values[1:] / 10))


def _bears_out(
    grid: Grid, position: int, role: str | None, positions: list[int], options: ReadingOptions
) -> bool:
    """Whether a column's values are the counts, sizes or totals that its heading promises."""
    if role in (*VALUE_ROLES, *BAR_ROLES):
        return False
    name = words.plain(grid.header[position])
    top = grid.top()
    if name == "volume" or not grid.is_numeric(position):  # such as 3.3M
        return True
    values, percent_signs = read_numbers(top, [position], options.decimal)
    if name in ("total", "sum"):
        row_sums = np.nansum(read_numbers(top, positions, options.decimal)[0], axis=1)
        return np.allclose(2 * values[:, 0], row_sums, rtol=1e-3)
    if role == "dividend" and re.fullmatch(TICKER, grid.header[position]):
        return not (values > 0).mean() > 0.5
    values = values[~np.isnan(values)]
    if role in ("counter", "date"):
        steps = np.diff(values)
        return not (values % 1).any() and bool((steps >= 0).all() or (steps <= 0).all() or max(values) < 54)
    # Prices may be whole too, as in yen, but they are neither huge nor so different from day to day.
    unlike_prices = len(values) < 2 or max(values) > 1e5 or _share_of_leaps(values) > 0.3
    return role in ("split", "dividend") or percent_signs or bool(unlike_prices and not (values % 1).any())
