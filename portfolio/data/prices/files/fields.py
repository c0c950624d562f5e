"""Headers that say more than a name: an asset and a field, such as AAPL and Close, or a currency."""

import re

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.headings import CURRENCY_SIGNS, FIELD_ROLES, PRICE_ROLES


def split_header(grid: Grid, positions: list[int]) -> list[tuple[str, str]] | None:
    """The asset and the field of each of these columns, if the header has both."""
    full = [row for row in [grid.header, *reversed(grid.above)] if len(row) > positions[-1]]
    rows = [[words.as_name(row[position]) for position in positions] for row in full]
    fields = next(filter(_are_fields, rows), None)
    if fields is None:
        pairs = [pair for heading in rows[0] if (pair := split_heading(heading))]
        has_price = any(words.role(field) in PRICE_ROLES for _, field in pairs)
        return pairs if has_price and len(pairs) == len(positions) else None
    for whole, row in zip(full, rows, strict=True):
        assets = row.copy()
        for number in range(1, len(row)):  # merged cells name an asset once
            assets[number] = assets[number] or assets[number - 1]
        pairs = list(zip(assets, fields, strict=True))
        if not row[0] or _are_fields(row) or words.role(whole[0]) == "currency":
            continue
        tells_apart = len(set(fields)) < len(set(pairs))
        if tells_apart or (words.role(whole[0]) == "asset" and len(set(assets)) == 1):
            return pairs
    return None


def split_heading(heading: str) -> tuple[str, str] | None:
    """The asset and the field in AAPL.Close, Close_AAPL or ('AAPL', 'Close')."""
    if words.role(heading):
        return None
    heading = re.sub(r"^\('(.+)', '(.+)'\)$", r"\1|\2", heading[:200])
    parts = [(heading[: gap.start()], heading[gap.end() :]) for gap in re.finditer("[ ._:|-]+", heading)]
    pairs = parts + [(asset, field) for field, asset in reversed(parts)]
    return next(
        ((asset, field) for asset, field in pairs if asset and words.role(field) in FIELD_ROLES), None
    )


def plain_bars(headings: list[str]) -> list[str]:
    """Headings without what open, high, low and close all have added, as in OpenFixed and CloseFixed."""
    if words.preferred(headings, *PRICE_ROLES):
        return headings
    lower = [heading.casefold() for heading in headings]
    for close in (heading for heading in lower if "close" in heading):
        bar = {close.replace("close", field): field for field in ("open", "high", "low", "close")}
        if set(bar) <= set(lower):
            return [bar.get(heading.casefold(), heading) for heading in headings]
    return headings


def stated_currency(grid: Grid, position: int) -> str | None:
    """The currency that a column's first value, its heading or a row of units gives."""
    first = grid.cell(0, position) or "".join(grid.sample(position)[:1])
    stated = re.findall(words.CURRENCY, first)
    stated += re.findall(rf"[(\[]({words.CURRENCY})[)\]]$", grid.header[position])
    for row in grid.above:
        cell = "".join(row[position : position + 1])
        if cell and (words.role(row[0]) == "currency" or re.fullmatch(words.CURRENCY, cell)):
            stated.append(cell)
    return CURRENCY_SIGNS.get(stated[0], stated[0]) if stated else None


def with_unit(grid: Grid, position: int) -> str:
    """A heading, with the % or bp that a row of units gives it."""
    cells = ("".join(row[position : position + 1]).strip("()") for row in grid.above)
    units = [f"({cell})" for cell in cells if cell in ("%", "percent", "bp", "bps")]
    return " ".join([grid.header[position], *units])


def _are_fields(row: list[str]) -> bool:
    roles = [words.role(cell) for cell in row]
    has_price = any(role in PRICE_ROLES for role in roles)
    return all(row) and has_price and 2 * sum(role in FIELD_ROLES for role in roles) > len(row)
