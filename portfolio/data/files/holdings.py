"""Reading the shares that someone holds."""

from pathlib import Path

from portfolio import limits
from portfolio.data import text
from portfolio.data.files import words
from portfolio.data.files.headers import Rows
from portfolio.data.files.numbers import read_numbers
from portfolio.data.files.sources import read_grid
from portfolio.errors import DataError


def read_holdings(path: Path, *, decimal: str | None = None) -> dict[str, float]:
    """The number of shares of each asset, from a table with the columns `asset` and `shares`."""
    with text.reading(path):
        grid = read_grid(path, _find_header, limits.SMALL_FILE_BYTES)
        _find_header([grid.header])  # Parquet brings its own
        assets, shares = (words.preferred(grid.header, role)[0] for role in ("asset", "shares"))
        counts, percent_signs = read_numbers(grid, [shares], decimal)
        holdings: dict[str, float] = {}
        for row, count in enumerate(counts[:, 0]):
            asset = words.as_name(grid.cell(row, assets))
            if not asset:
                raise grid.refusal(row, assets, "is not an asset's name. Fill it in.")
            if percent_signs or not count >= 0:
                raise grid.refusal(row, shares, f"is not a number of shares of {asset}. Give 0 or more.")
            if asset in holdings:
                raise grid.refusal(row, assets, "is listed twice. Give its total on one line.")
            holdings[asset] = float(count)
        return holdings


def _find_header(rows: Rows) -> tuple[int, int]:
    for number, row in enumerate(rows):
        if {"asset", "shares"} <= set(map(words.role, row)):
            return number, number + 1
    raise DataError("The columns asset and shares were not found. Start the file with the line asset,shares.")
