"""The groups that assets belong to, such as sectors."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.tables import listed
from portfolio.data.tables.frames import listed_csv
from portfolio.data.tables.reading import TableFile, read_table
from portfolio.errors import DataError
from portfolio.settings import SideTable

HEADINGS = ("group", "groups", "sector", "gics sector", "industry")  # the best first
SHARE = r"(?i)weight|fraction|exposure|allocation|\bshare\b"
MANY_ASSETS = 10


def read_groups(given: object) -> SideTable:
    """Every cell as text, the first row too: only the data can tell whether that is a header.

    `given` is a path, a DataFrame, or a Series or dict by asset.
    """
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(list(given.items()), columns=["asset", "group"], dtype=object).explode("group")
    return read_table(given, "groups", _groups, listed_csv)


def _groups(file: TableFile) -> pd.DataFrame:
    grid = listed.read_listed(file, "asset,group")
    positions = [position for position in range(len(grid.header)) if any(grid.texts(position))]
    has_header = words.preferred(grid.header, "asset") and set(map(words.plain, grid.header)) & set(HEADINGS)
    if has_header or len(grid.lines) > 1:
        body = listed.below_header(grid)
        for position in positions:
            if len(positions) == 2 or words.plain(grid.header[position]) == "group":
                listed.require_names(body, position)
            if len(positions) > 2 and not file.is_saved and _may_be_fractions(body, position):
                raise DataError(
                    f"'{grid.heading(position)}' may give the part of each asset that is in a group, but an "
                    "asset counts in full in each of its groups. Delete that column to accept this."
                )
    table = pd.DataFrame({position: grid.texts(position) for position in positions})
    table.attrs["is_saved"] = file.is_saved  # some questions arise only once the limits are known
    return table


def _may_be_fractions(grid: Grid, position: int) -> bool:
    if not grid.sample(position) or not grid.is_numeric(position):
        return False
    try:
        values, percent_signs = read_numbers(grid, [position], None)
    except DataError:
        return bool(re.search(SHARE, grid.header[position]))
    numbers = pd.Series(values[:, 0])
    if numbers.tolist() == list(range(len(numbers))):
        return False  # it counts the rows
    whole = 100 if percent_signs or numbers.max() > 1 else 1
    if not numbers.dropna().between(0, whole).all() or (numbers == whole).all():
        return False
    if len(numbers) >= MANY_ASSETS and np.isclose(numbers.sum(), whole, rtol=0.02):
        return False  # the weights of an index
    if percent_signs or whole == 1 or re.search(SHARE, grid.header[position]):
        return True
    sums = (numbers.groupby(np.array(grid.texts(other))).sum() for other in range(len(grid.header)))
    return any(np.allclose(by_name, whole) for by_name in sums)
