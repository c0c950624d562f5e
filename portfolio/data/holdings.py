"""Reading the shares that someone holds, from a plain table or a broker's export."""

import csv
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from portfolio import limits
from portfolio.data import text
from portfolio.data.cells import words
from portfolio.data.cells.delimited import HEAD_LINES, sniff
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.cells.sources import open_content
from portfolio.errors import DataError, listing

# Within a role, the heading that comes first is preferred.
HEADINGS = {
    "asset": "ticker, symbol, tic, asset, tickers, symbols, ticker symbol, financial instrument, slice, "
    "permno, symbol cusip, symbol isin, symbool isin, isin, code, instrument, security, stock, pair, fund, "
    "name, fund name",
    "shares": "shares, quantity, qty, units, owned quantity, no of shares, position, aantal, anzahl, "
    "cantidad, quantite, quantita, amount",
    "account": "account, account number, account name, account name number, account id, clientaccountid",
    "type": "type, security type, asset type, asset category, asset class, assetclass, side, long short, "
    "direction, position, position type",
    "option": "put call, call put, option type, strike, strike price",
    "trade": "trade date, transaction type, transaction date, action, buy sell",
}
CASH = r"(?i)cash (&|and) .*|[A-Z0-9]+\*\*|pending activity|(usd|eur|gbp) cash|cash balance"
MONEY_FUND = "[A-Z]{3}XX"  # Nasdaq keeps this ending for them
TOTAL = r"(?i:(account |positions |grand |sub)?totals?)|Sum|Summe|Gesamt"
NO_POSITION = rf"{CASH}|{TOTAL}|cash|futures (cash|positions market value)"
DERIVATIVE = r"(?i)\b(short(?![- ]term)|options?|opt|futures?|fut|warrants?|cfds?)\b"
Row = tuple[int, list[str]]  # a line's number and its cells


class Holdings(NamedTuple):
    shares: dict[str, float]
    notes: tuple[str, ...] = ()


def read_holdings(path: Path, *, decimal: str | None = None, encoding: str | None = None) -> Holdings:
    """The number of shares of each asset over all accounts, and notes of what was skipped or summed."""
    with text.reading(path):
        rows, delimiter, notes = read_rows(path, encoding)
        positions = list(_positions(_open_positions(rows, notes), notes))
        if not decimal and any(re.fullmatch(r"\$[0-9,]+\.[0-9]{2}", c) for _, row in rows for c in row):
            decimal = "."
        lines = np.array([line for line, _, _ in positions], dtype=np.int32)
        numbers = [count if words.is_number(count) else "" for _, _, count in positions]
        grid = Grid(["shares"], [pa.chunked_array([numbers], pa.string())], lines, delimiter=delimiter)
        counts, percent_signs = read_numbers(grid, [0], decimal)
        shares: dict[str, float] = {}
        for row, (line, asset, count) in enumerate(positions):
            if percent_signs or not counts[row, 0] >= 0:
                raise DataError(
                    f"Line {line}: '{count[:60]}' is not a number of shares of {asset}. "
                    "Give 0 or more, or delete the line."
                )
            if asset in shares:
                notes.append(f"The shares of {asset} on line {line} were added to those above.")
            shares[asset] = shares.get(asset, 0.0) + float(counts[row, 0])
        return Holdings(shares, tuple(f"{path.name}: {note}" for note in notes))


def read_rows(path: Path, encoding: str | None) -> tuple[list[Row], str, list[str]]:
    """The rows that are not blank, the delimiter and the notes."""
    limit = limits.SMALL_FILE_BYTES
    content = text.read_bytes(path, limit)
    try:  # --encoding is given for the prices, so it is only a fallback here
        opened = open_content(content, limit, None, "utf-8")
    except DataError:
        opened = open_content(content, limit, None, encoding)
    if isinstance(opened, Grid):
        return list(enumerate([opened.header, *map(opened.row, range(len(opened.lines)))])), ",", []
    lines = io.StringIO(opened.content.decode(), newline=None).readlines()
    try:
        delimiter = opened.delimiter or sniff(lines[:HEAD_LINES])
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        rows = [(reader.line_num, list(map(words.as_name, row))) for row in reader]
    except csv.Error as error:
        raise DataError(t"This cannot be read as a table ({error}). Check its quotes.") from None
    return [row for row in rows if any(row[1])], delimiter, list(opened.notes)


def _open_positions(rows: list[Row], notes: list[str]) -> list[Row]:
    """An Interactive Brokers statement starts each line with its section, and lists lots under their sum."""
    if not any(cells[1:2] == ["Header"] for _, cells in rows):
        return rows
    notes.append("Only the section Open Positions was read.")
    section = [(line, cells) for line, cells in rows if cells[0].lower().endswith("open positions")]
    return [(line, cells) for line, cells in section if not {"Lot", "Total", "SubTotal"} & set(cells[1:3])]


def _roles(cells: list[str]) -> dict[str, list[int]] | None:
    """The columns that have each role, if this row is a header."""
    plain = list(map(words.plain, cells))
    if "symbol isin" not in plain:  # only Degiro's "Amount" counts shares, not money
        plain = ["" if heading == "amount" else heading for heading in plain]
    roles = {
        role: [plain.index(n) for n in names.split(", ") if n in plain] for role, names in HEADINGS.items()
    }
    return roles if roles["asset"] and roles["shares"] else None


def _positions(rows: list[Row], notes: list[str]) -> Iterator[tuple[int, str, str]]:
    """Each position's line, asset and shares, under whichever header is above it."""
    headers = {line: roles for line, cells in rows if (roles := _roles(cells))}
    if all(found["trade"] for found in headers.values()):
        raise DataError(
            "No table of positions was found. Export one, or start the file with the line asset,shares."
        )
    roles, width, skipped = None, 0, []
    seen: set[tuple[str, ...]] = set()
    for line, cells in rows:
        if line in headers:
            roles, width, seen = headers[line], len(cells), set()
            if roles["trade"]:
                notes.append(f"The transactions from line {line} on were skipped.")
        elif roles is None:
            skipped.append(f"line {line}")
        elif not roles["trade"]:
            cells = cells + [""] * (width - len(cells))
            asset, count = cells[roles["asset"][0]], cells[roles["shares"][0]]
            kinds = [cells[column] for column in roles["type"] if column != roles["shares"][0]]
            key = (asset, *kinds, *(cells[column] for column in roles["account"]))
            if _is_no_position(cells, asset, count, line + 1 in headers):
                skipped.append(f"{(asset or next(filter(None, cells)))[:30]} (line {line})")
                continue
            if any(cells[width:]) or "\n" in asset + count:
                raise DataError(f"Line {line} does not fit the header. Check its quotes and thousands marks.")
            if asset in ("", "--", "null"):
                raise DataError(
                    f"Line {line}: '{asset}' is not an asset's name. Fill it in, or delete the line."
                )
            is_option = any(not words.is_missing(cells[column].strip("0.")) for column in roles["option"])
            if is_option or re.search(DERIVATIVE, " ".join(kinds)):
                raise DataError(
                    f"Line {line}: {asset} is short or a derivative. Delete the line to leave it out."
                )
            if key in seen:
                raise DataError(
                    f"Line {line}: '{asset}' is listed twice in one account. Give its total on one line."
                )
            seen.add(key)
            yield line, asset, count
    if skipped:
        notes.append(f"Cash, totals and titles were skipped: {listing(skipped, 20)}. --deposit invests cash.")


def _is_no_position(cells: list[str], asset: str, count: str, above_header: bool) -> bool:
    """Whether a row is cash, a total or a title."""
    filled = [cell for cell in cells if cell]
    if re.fullmatch(CASH, asset) or re.fullmatch(TOTAL, asset or filled[0]):
        return True
    if words.is_number(count):  # CASH with a number of shares is a ticker, or the market's own cash
        return len(filled) > 2 and bool(re.fullmatch(MONEY_FUND, asset))
    if filled[0].startswith("# "):
        return True
    if not asset:
        return len(filled) == 1 or any(re.fullmatch(NO_POSITION, cell) for cell in filled[:4])
    is_title = len(filled) == 1 and above_header and not re.fullmatch("[A-Z0-9.^=-]+", asset)
    is_prose = len(filled) < 3 and re.search(r"^(Generated|Exported|Source)\b|: |©|( \S+){5}", filled[0])
    return bool(is_title or is_prose or re.fullmatch(NO_POSITION, asset))
