"""Reading the shares that someone holds, from a plain table or a broker's export."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from portfolio.arrays import Flags, Floats
from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.tables.dated import A_DATE, spans
from portfolio.data.tables.reading import Row, table_file
from portfolio.errors import DataError, listing
from portfolio.messages import Flag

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
    "action": "transaction type, action, buy sell",
    "lot": "trade date, purchase date, date acquired, acquired, open date",
    "purchase": "purchase price",
    "price": "current price, last price, market price, close price, markprice, share price, price, closing",
    "value": "current value, market value, mkt val, total value, positionvalue, value",
    "date": "date, report date, reportdate, as of date",
}
CASH = r"(?i:cash (&|and) .*|[A-Z0-9]+\*\*|pending activity|(usd|eur|gbp) cash|cash balance)"
MONEY_FUND = "[A-Z]{3}XX"  # Nasdaq keeps this ending for them
TOTAL = r"(?i:(account |positions |grand |sub)?totals?)|Sum|Summe|Gesamt"
NO_POSITION = rf"{CASH}|{TOTAL}|(?i:cash|futures (cash|positions market value))"
DERIVATIVE = r"(?i)\b(short(?![- ]term)|options?|opt|futures?|fut|warrants?|cfds?)\b"
LOT_NAME = rf"|-+|(?i:(tax )?lot\b.*)|{words.DATE}"
DATE_LINE = rf"(?i:as of|generated|downloaded|exported)\b.*?\b({words.DATE})"

type Roles = dict[str, list[int]]


@dataclass(frozen=True)
class Holdings:
    """The shares of each asset over all accounts, and whatever else an export says of them."""

    shares: dict[str, float]
    notes: tuple[str, ...] = ()
    prices: dict[str, float] = field(default_factory=dict)
    values: dict[str, float] = field(default_factory=dict)
    date: pd.Timestamp | None = None
    cash: float | None = None


class _Entry(NamedTuple):
    """The cells of a position, a lot or a sum of cash."""

    line: int
    asset: str
    shares: str
    price: str
    value: str
    date: str
    account: tuple[object, ...] = ()
    is_lot: bool = False  # it has a date of purchase, or its table lists nothing but lots
    is_cash: bool = False


def read_holdings(path: Path, *, decimal: str | None = None, encoding: str | None = None) -> Holdings:
    """With notes of what was skipped or summed."""
    with table_file(path, encoding) as file:
        rows, delimiter, opening_notes = file.lines()
        _refuse_our_own(rows)
        notes = list(opening_notes)
        entries = list(_entries(_open_positions(rows, notes), notes))
        if not decimal and any(re.fullmatch(r"\$[0-9,]+\.[0-9]{2}", c) for _, row in rows for c in row):
            decimal = "."
        is_cash = np.array([entry.is_cash for entry in entries], dtype=bool)
        grid = _as_grid(entries, delimiter)
        counts, percent_signs = read_numbers(grid.rows(~is_cash), [0], decimal)
        table = pd.DataFrame(entries, columns=_Entry._fields)
        table = table.assign(price=_money(grid, 1, decimal), value=_money(grid, 2, decimal))
        positions = table[~is_cash].assign(count=np.nan if percent_signs else counts[:, 0])
        positions = positions[~_included_lots(positions)]
        shares = _summed(positions, notes)
    by_asset = positions.groupby("asset")
    cash = table["value"][is_cash].dropna()
    return Holdings(
        shares,
        tuple(f"{path.name}: {note}" for note in notes),
        prices=by_asset["price"].first().dropna().to_dict(),
        values=by_asset["value"].sum(skipna=False).dropna().to_dict(),
        date=_export_date(rows, entries),
        cash=float(cash.sum()) if len(cash) else None,
    )


def _included_lots(positions: pd.DataFrame) -> Flags:
    """Marks the rows that only break down the position above them, as their shares add up to it."""
    rows = list(positions.itertuples())
    included = np.zeros(len(rows), dtype=bool)
    for number, position in enumerate(rows):
        if included[number] or position.is_lot:
            continue
        end = number + 1
        while end < len(rows) and _may_be_lot_of(position.asset, rows[end].asset, rows[end].is_lot):
            end += 1
        counts = positions["count"].to_numpy()[number:end]
        included[number + 1 : end] = np.isclose(counts[1:].sum(), counts[0])
    return included


def _may_be_lot_of(asset: str, name: str, is_lot: bool) -> bool:
    return re.fullmatch(LOT_NAME, name[:100]) is not None or (is_lot and name == asset)


def _summed(positions: pd.DataFrame, notes: list[str]) -> dict[str, float]:
    shares: dict[str, float] = {}
    only_lots: dict[tuple[object, ...], bool] = {}
    for row, count in zip(positions.itertuples(), positions["count"].tolist(), strict=True):
        if row.asset in ("", "--", "null") or words.is_date(row.asset):
            raise DataError(
                f"Line {row.line}: '{row.asset}' is not an asset's name. Fill it in, or delete the line."
            )
        if not count >= 0:
            raise DataError(
                f"Line {row.line}: '{row.shares[:60]}' is not a number of shares of {row.asset}. "
                "Give 0 or more, or delete the line."
            )
        key = (row.asset, *row.account)
        if key in only_lots and not (only_lots[key] and row.is_lot):
            raise DataError(
                f"Line {row.line}: '{row.asset}' is listed twice in one account. Add the lines up."
            )
        only_lots[key] = row.is_lot
        if row.asset in shares:
            notes.append(f"The shares of {row.asset} on line {row.line} were added to those above.")
        shares[row.asset] = shares.get(row.asset, 0.0) + count
    return shares


def _refuse_our_own(rows: list[Row]) -> None:
    """The shares in a list of orders are trades, and would pass for positions."""
    journal = Flag("--journal")
    for _, cells in rows[:20]:
        headings = set(map(words.plain, cells))
        if {"held", "target weight", "shares"} <= headings:
            raise DataError(
                t"These are orders, not holdings. To carry holdings from run to run, give {journal} a new "
                t"file."
            )
        if {"held", "ordered", "version"} <= headings:
            raise DataError(t"This is a journal, not holdings. Pass it with {journal}.")


def _as_grid(entries: list[_Entry], delimiter: str) -> Grid:
    """The shares, prices and values, with a blank for whatever is no number."""
    header = ["shares", "price", "value"]
    cells = ([getattr(entry, name) for entry in entries] for name in header)
    columns = [
        pa.chunked_array([[c if words.is_number(c) else "" for c in column]], pa.string()) for column in cells
    ]
    return Grid(
        header, columns, np.array([entry.line for entry in entries], dtype=np.int32), delimiter=delimiter
    )


def _money(grid: Grid, position: int, decimal: str | None) -> Floats:
    """Orders need only the shares, so a column of money that cannot be read stops nothing."""
    try:
        return read_numbers(grid, [position], decimal)[0][:, 0]
    except DataError:
        return np.full(len(grid.lines), np.nan)


def _export_date(rows: list[Row], entries: list[_Entry]) -> pd.Timestamp | None:
    """From a column of dates, or else a title or footer; None if the day and the month could be swapped."""
    stated = [entry.date for entry in entries if not words.is_missing(entry.date)]
    lines = (", ".join(filter(None, cells))[:200] for _, cells in rows if sum(map(bool, cells)) < 3)
    stated = stated or [found[1] for line in lines if (found := re.search(DATE_LINE, line))][:1]
    if not stated:
        return None
    try:
        days, _ = spans(
            Grid(["date"], [pa.chunked_array([stated])], np.zeros(len(stated), dtype=np.int32)), 0
        )
    except DataError:
        return None
    return days.max().normalize()


def _open_positions(rows: list[Row], notes: list[str]) -> list[Row]:
    """An Interactive Brokers statement starts each line with its section, and lists lots under their sum."""
    if not any(cells[1:2] == ["Header"] for _, cells in rows):
        return rows
    notes.append("Only the section Open Positions was read.")
    section = [(line, cells) for line, cells in rows if cells[0].lower().endswith("open positions")]
    return [(line, cells) for line, cells in section if not {"Lot", "Total", "SubTotal"} & set(cells[1:3])]


def _roles(cells: list[str]) -> Roles | None:
    """The columns that have each role, if this row is a header."""
    plain = list(map(words.plain, cells))
    if "symbol isin" not in plain:  # only Degiro's "Amount" counts shares, not money
        plain = ["" if heading == "amount" else heading for heading in plain]
    roles = {
        role: [plain.index(n) for n in names.split(", ") if n in plain] for role, names in HEADINGS.items()
    }
    roles["value"] += [p for p, heading in enumerate(plain) if heading.startswith("value in ")]
    # Yahoo's export lists the lots that are still held by their trade dates, with the price paid.
    trade_dates = [position for position in roles["lot"] if plain[position] == "trade date"]
    if not trade_dates:
        roles["purchase"] = []
    roles["trade"] = [] if roles["purchase"] else roles["action"] + trade_dates
    roles["trade"] += [p for p, heading in enumerate(plain) if heading == "transaction date"]
    return roles if roles["asset"] and roles["shares"] else None


def _entries(rows: list[Row], notes: list[str]) -> Iterator[_Entry]:
    """Each position and each sum of cash, under whichever header is above it."""
    headers = {line: roles for line, cells in rows if (roles := _roles(cells))}
    if all(found["trade"] for found in headers.values()):
        raise DataError(
            "No table of positions was found. Export one, or start the file with the line asset,shares."
        )
    header = None
    width = 0
    skipped = []
    for line, cells in rows:
        if line in headers:
            header = line
            width = len(cells)
            if headers[header]["trade"]:
                notes.append(f"The transactions from line {line} on were skipped.")
        elif header is None:
            skipped.append(f"line {line}")
        elif not (roles := headers[header])["trade"]:
            cells = cells + [""] * (width - len(cells))
            first = defaultdict(str, {role: cells[columns[0]] for role, columns in roles.items() if columns})
            entry = _Entry(
                line, first["asset"], first["shares"], first["price"], first["value"], first["date"]
            )
            is_watched = bool(roles["purchase"]) and not (entry.shares or first["lot"] or first["purchase"])
            if is_watched or _is_no_position(cells, entry.asset, entry.shares, line + 1 in headers):
                name = entry.asset or next(filter(None, cells))
                skipped.append(f"{name[:30]} (line {line})")
                if re.fullmatch(f"{CASH}|{MONEY_FUND}|(?i:cash)", name):
                    yield entry._replace(is_cash=True)
            else:
                _require_plain_position(entry, cells, roles, width)
                account = (header, *_kinds(cells, roles), *(cells[column] for column in roles["account"]))
                is_lot = bool(roles["purchase"]) or re.fullmatch(A_DATE, first["lot"][:100]) is not None
                yield entry._replace(account=account, is_lot=is_lot)
    if skipped:
        notes.append(
            f"Rows that are no position were skipped: {listing(skipped, 20)}. --deposit invests cash."
        )


def _kinds(cells: list[str], roles: Roles) -> list[str]:
    return [cells[column] for column in roles["type"] if column != roles["shares"][0]]


def _require_plain_position(entry: _Entry, cells: list[str], roles: Roles, width: int) -> None:
    line = entry.line
    asset = entry.asset
    if any(cells[width:]) or "\n" in asset + entry.shares:
        raise DataError(f"Line {line} does not fit the header. Check its quotes and thousands marks.")
    is_option = any(not words.is_missing(cells[column].strip("0.")) for column in roles["option"])
    if is_option or re.search(DERIVATIVE, " ".join(_kinds(cells, roles))):
        raise DataError(f"Line {line}: {asset} is short or a derivative. Delete the line to leave it out.")
    if any(cells[column].casefold() not in ("", "buy") for column in roles["action"]):
        raise DataError(
            f"Line {line} is not a purchase of {asset}. Take it off the lots above or below, and delete it."
        )


def _is_no_position(cells: list[str], asset: str, count: str, above_header: bool) -> bool:
    """Whether a row is cash, a total or a title."""
    filled = [cell for cell in cells if cell]
    if re.fullmatch(CASH, asset) or re.fullmatch(TOTAL, asset or filled[0]):
        return True
    if words.is_number(count):  # CASH with a number of shares is a ticker, or the market's own cash
        return len(filled) > 2 and bool(re.fullmatch(MONEY_FUND, asset))
    if filled[0].startswith(("# ", "```")):
        return True
    if not asset:
        return len(filled) == 1 or any(re.fullmatch(NO_POSITION, cell) for cell in filled[:4])
    is_title = len(filled) == 1 and above_header and not re.fullmatch("[A-Z0-9.^=-]+", asset)
    is_prose = len(filled) < 3 and re.search(r"^(Generated|Exported|Source)\b|: |©|( \S+){5}", filled[0])
    return bool(is_title or is_prose or re.fullmatch(NO_POSITION, asset))
