"""Headers that give each column both an asset and a field, such as AAPL and Close."""

import re
from itertools import takewhile

from portfolio.data.files import words
from portfolio.data.files.grid import Grid

FIELD_ROLES = (*words.PRICE_ROLES, "bar")
FIELD = "|".join(name.replace(" ", "[ ._]") for name, role in words.ROLES.items() if role in FIELD_ROLES)
JOINED = [
    rf"(?P<asset>.+?)[ ._:|-]+(?P<field>{FIELD})",
    rf"(?P<field>{FIELD})[ ._:|-]+(?P<asset>.+)",
    rf"\('(?P<asset>.+)', '(?P<field>{FIELD})\??'\)",
    rf"\('(?P<field>{FIELD})\??', '(?P<asset>.+)'\)",
]


def split_header(grid: Grid, positions: list[int]) -> tuple[list[str], list[str]] | None:
    """The asset and the field of each of these columns, if the header has both."""
    full = [row for row in [grid.header, *reversed(grid.above)] if len(row) > positions[-1]]
    rows = [[words.as_name(row[position]) for position in positions] for row in full]
    fields = next(filter(_are_fields, rows), None)
    if fields is None:
        return _split_joined(rows[0])
    for whole, row in zip(full, rows, strict=True):
        if row is not fields and row[0] and _names_assets(whole[0], row, fields):
            for number in range(1, len(row)):  # merged cells name an asset once
                row[number] = row[number] or row[number - 1]
            return row, fields
    return None


def _are_fields(row: list[str]) -> bool:
    roles = [words.role(cell) for cell in row]
    has_price = any(role in words.PRICE_ROLES for role in roles)
    return all(row) and has_price and 2 * sum(role in FIELD_ROLES for role in roles) > len(row)


def _names_assets(corner: str, row: list[str], fields: list[str]) -> bool:
    """Tell a row of assets from a title or a row of units."""
    repeats = len(set(fields)) < len(fields)
    return repeats or (words.role(corner) == "asset" and len(set(row) - {""}) == 1)


def _split_joined(headings: list[str]) -> tuple[list[str], list[str]] | None:
    if any(words.role(heading) in FIELD_ROLES for heading in headings):
        return None
    for pattern in JOINED:
        attempts = (re.fullmatch(pattern, heading[:200], re.I) for heading in headings)
        parts = [part for part in takewhile(bool, attempts) if part]
        if len(parts) == len(headings) and any(words.role(part["field"]) != "bar" for part in parts):
            return [part["asset"] for part in parts], [part["field"] for part in parts]
    return None
