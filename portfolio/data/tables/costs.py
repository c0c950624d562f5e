"""What it costs to trade each asset."""

import re
from collections.abc import Mapping

import pandas as pd

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.quotes import loose_name
from portfolio.data.tables import listed
from portfolio.data.tables.frames import listed_csv
from portfolio.data.tables.reading import TableFile, read_table
from portfolio.errors import DataError, listing
from portfolio.settings import SideTable
from portfolio.settings.values import COST

UNITS = {"bp": r"(?<![a-z])(bps?|basis points)(?![a-z])", "%": r"%|pct|percent"}
WITH_UNIT = r"(?i)[-+.,0-9e]+ *(%|bps?)"


def read_costs(given: object) -> SideTable:
    """Each `asset` once, with its `cost` as a fraction, from a path, a DataFrame, a Series or a dict."""
    if isinstance(given, Mapping | pd.Series):
        unit = _unit(str(given.name)) if isinstance(given, pd.Series) else ""
        heading = f"cost ({unit})" if unit else "cost"
        given = pd.DataFrame(list(given.items()), columns=["asset", heading], dtype=object)
    return read_table(given, "costs", _costs, listed_csv)


def _costs(file: TableFile) -> pd.DataFrame:
    grid = listed.read_listed(file, "asset,cost")
    position = _cost_column(grid)
    first = grid.header[position]
    is_data = words.is_number(first) or re.fullmatch(WITH_UNIT, first)
    grid = listed.without_header(grid) if is_data else listed.below_header(grid)
    table = listed.name_columns(grid, [position])
    if (twice := table["asset"].map(loose_name).duplicated()).any():
        row = int(twice.argmax())
        raise DataError(
            f"Line {grid.lines[row]}: '{table['asset'][row]}' is listed twice. Keep one cost for each asset."
        )
    unit = _unit(grid.header[position])
    costs = []
    for line, cell in zip(grid.lines, grid.texts(position), strict=True):
        if grid.delimiter != "," and not re.search(r"[1-9],[0-9]{3}\b", cell):
            cell = cell.replace(",", ".")
        try:
            costs.append(COST.parse(cell + unit if cell[-1:].isdigit() else cell))
        except ValueError as error:
            raise DataError(t"Line {line}, {grid.heading(position)}: {error}") from None
    table.insert(1, "cost", costs)
    return table


def _cost_column(grid: Grid) -> int:
    """The one that says it holds costs, or else the one that has a unit, or else the one of numbers."""
    positions = range(len(grid.header))
    headed = [
        p for p in positions if re.fullmatch(r"costs?( bps?| pct| percent)?", words.plain(grid.header[p]))
    ]
    numeric = [p for p in positions if any(map(words.is_number, grid.texts(p)[1:]))]
    with_unit = [
        p
        for p in positions
        if (p in numeric and _unit(grid.header[p]))
        or any(re.fullmatch(WITH_UNIT, cell) for cell in grid.texts(p))
    ]
    found = headed[:1] or with_unit or numeric
    if len(found) != 1:
        candidates = f" among {listing(map(grid.heading, found))}" if found else ""
        raise DataError(f"No one column of costs was found{candidates}. Head it cost, as in asset,cost.")
    return found[0]


def _unit(heading: str) -> str:
    """The unit of cost that a heading names, or ''."""
    return next((unit for unit, pattern in UNITS.items() if re.search(pattern, heading.lower())), "")
