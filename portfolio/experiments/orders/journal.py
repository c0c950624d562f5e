"""The journal as a file: a stored format, which docs/reference/journal.md describes."""

import csv
import datetime
import io
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from portfolio import limits, storage
from portfolio.data import text
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.numbers import decimal_mark, read_numbers
from portfolio.data.cells.words import as_name
from portfolio.data.quotes import label
from portfolio.errors import DataError, listing
from portfolio.experiments.orders.entry import Date, Entry, Positions
from portfolio.ledger import schedule
from portfolio.messages import Flag

VERSION = 1

# An entry is a row for each asset, and then one for the account, which has no asset.
_OF_AN_ASSET = ("price", "held", "ordered", "cost", "target", "earmarked")
_OF_THE_ACCOUNT = ("money", "deposit", "left", "wealth", "peak", "revision")
_NUMBERS = (*_OF_AN_ASSET, *_OF_THE_ACCOUNT, "assets", "version")
_COLUMNS = (
    *("date", "asset", *_OF_AN_ASSET, "postponed", *_OF_THE_ACCOUNT),
    *("due", "assets", "close", "settings", "written", "version"),
)
_POSTPONED = {
    "": schedule.NO_TRADE,
    "invest": schedule.PLACE_MONEY,
    "scheduled": schedule.SCHEDULED,
    "forced": schedule.FORCED,
    "first purchase": schedule.FIRST_PURCHASE,
}
_CLOSE = "close of "  # before a date, so that no spreadsheet respells it
_CENT = 0.011  # with room for a spreadsheet's rounding


@dataclass(frozen=True)
class Journal:
    path: Path
    entries: list[Entry]  # oldest first
    _rows: pd.DataFrame  # as they will be written again, with any columns that the user added

    def record(self, entry: Entry) -> None:
        """Write the file anew with this entry, in the place of any of the same date."""
        kept = self._rows[self._rows["date"] != label(entry.date)]
        rows = pd.concat([kept, _as_rows(entry)], ignore_index=True)
        path = self.path.resolve()  # a link stays a link
        with storage.replacing(path) as scratch, scratch.open("wb") as file:
            if path.exists():
                shutil.copymode(path, scratch)
            pyarrow.csv.write_csv(_as_table(rows), file)
            file.flush()
            os.fsync(file.fileno())
        _sync_folder(path.parent)


@contextmanager
def open_journal(path: Path) -> Iterator[Journal]:
    """The journal, for this run alone. The system frees the lock of a run that is killed."""
    real = path.resolve()
    lock = filelock.FileLock(real.with_name(f".{real.name}.lock"), blocking=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise DataError(
            f"{path}: Another run is using this journal. Its orders are the ones to place."
        ) from None
    try:
        with text.reading(path):
            journal = _read(path)
        yield journal
    finally:
        lock.release()


def _sync_folder(folder: Path) -> None:
    """So that the new file outlasts a power cut. Windows cannot open a folder."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _as_rows(entry: Entry) -> pd.DataFrame:
    positions = entry.positions
    has_row = np.any([column != 0 for column in positions[1:]], axis=0)
    words = {code: word for word, code in _POSTPONED.items()}
    assets = pd.DataFrame(
        {
            "asset": [_protected(name) for name in entry.assets],
            **{column: getattr(positions, column) for column in _OF_AN_ASSET},
            "postponed": [words[code] for code in positions.postponed.tolist()],
        }
    )[has_row]
    account = {
        **{column: getattr(entry, column) for column in _OF_THE_ACCOUNT},
        "due": "yes" if entry.due else "no",
        "assets": len(assets),
        "close": _CLOSE + label(entry.date),
        "settings": _protected(entry.settings),
        "written": datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
        "version": VERSION,
    }
    rows = pd.concat([assets.round({"cost": 8, "target": 10}), pd.DataFrame([account])])
    return rows.assign(date=label(entry.date))


def _as_table(rows: pd.DataFrame) -> pa.Table:
    def cells(column: str) -> pa.Array:
        if column in _NUMBERS:
            return pa.array(rows[column].astype(float), from_pandas=True)
        return _texts(rows[column])

    added = [column for column in rows if column not in _COLUMNS]
    return pa.table({column: cells(column) for column in (*_COLUMNS, *added)})


def _texts(cells: pd.Series) -> pa.Array:
    """With null for a blank."""
    return pa.array(cells.mask(cells == ""), pa.string(), from_pandas=True)


def _protected(name: str) -> str:
    """With a quote before whatever a spreadsheet might run, or take for a number or a date."""
    first_word = re.split("[ :]", name)[0]
    is_safe = first_word.replace(".", "").replace("-", "").isalpha() and name[0].isalpha()
    is_value = re.fullmatch(r"(?i)true|false|[a-z]+\W+[0-9][0-9\W]*", name)
    return name if is_safe and not is_value else f"'{name}"


def _read(path: Path) -> Journal:
    content = text.as_utf8(text.read_bytes(path, limits.FILE_BYTES)).decode() if path.exists() else ""
    if not content.strip():
        return Journal(path, [], pd.DataFrame(columns=_COLUMNS))
    rows = _rows_of(content)
    entries = []
    dates = np.empty(len(rows), dtype=object)
    cells = _Cells(rows)
    for members in rows.groupby("date", sort=False).indices.values():
        entries.append(cells.entry(members))
        dates[members] = label(entries[-1].date)
    _require_one_a_close(entries)
    entries.sort(key=lambda entry: entry.date)
    if entries:
        cells.require_whole(entries[-1], np.flatnonzero(dates == label(entries[-1].date)))
    return Journal(path, entries, rows.assign(date=dates))


def _rows_of(content: str) -> pd.DataFrame:
    """The rows under the header by their line, with numbers in the columns that hold them."""
    lines = io.StringIO(content, newline=None)
    line, delimiter, header = _find_header(lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        found = [(line + reader.line_num, row) for row in reader if "".join(row).strip()]
    except csv.Error as error:
        raise DataError(f"This cannot be read as a table ({error}). Check its quotes.") from None
    rows = pd.DataFrame([row for _, row in found], [number for number, _ in found], dtype=str)
    rows = rows.reindex(columns=range(max(len(header), rows.shape[1]))).fillna("").astype(str)
    rows.columns = _headings(header, rows.shape[1])
    is_padding = [name.startswith("column ") and not rows[name].str.strip().any() for name in rows]
    rows = rows.loc[:, np.logical_not(is_padding)]
    for column in set(_COLUMNS) & set(rows):
        rows[column] = rows[column].str.strip()

    if newer := [cell for cell in rows["version"].unique() if re.match(r"[2-9]|1[0-9]", cell)]:
        raise DataError(f"This journal is of version {newer[0]}, which needs a later portfolio. Upgrade it.")
    if missing := [column for column in _COLUMNS if column not in rows]:
        raise DataError(f"The journal has lost the columns {listing(missing)}. Put them back.")
    return rows.assign(**_numbers(rows, delimiter))


def _find_header(lines: io.StringIO) -> tuple[int, str, list[str]]:
    """Its line, its delimiter and its cells. Titles may stand above it."""
    for line, written in enumerate(islice(lines, 20), start=1):
        for delimiter in ",;\t|":
            cells = [cell.strip(' "\n') for cell in written.split(delimiter)]
            if {"ordered", "version"} <= {cell.lower() for cell in cells}:
                return (
                    line,
                    delimiter,
                    next(csv.reader([written], delimiter=delimiter, skipinitialspace=True)),
                )
    raise DataError(t"This is not a journal. To start one, give {Flag('--journal')} the name of a new file.")


def _headings(header: list[str], width: int) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header + [""] * (width - len(header)), start=1):
        name = cell.strip().lower() if cell.strip().lower() in _COLUMNS else cell.strip()
        if name in names:
            raise DataError(f"Two columns are headed '{name}'. Rename the one that was added.")
        names.append(name or f"column {position}")
    return names


def _numbers(rows: pd.DataFrame, delimiter: str) -> dict[str, np.ndarray]:
    """NaN where a cell is blank."""
    columns = [pa.chunked_array([_texts(rows[name])]) for name in _NUMBERS]
    grid = Grid(
        list(_NUMBERS), columns, rows.index.to_numpy(np.int32), delimiter=delimiter, takes_options=False
    )
    decimal = decimal_mark(grid, list(range(len(columns))))
    numbers = {}
    for position, name in enumerate(_NUMBERS):
        values, is_percent = read_numbers(grid, [position], decimal)
        numbers[name] = values[:, 0] / (100 if is_percent else 1)
    return numbers


class _Cells:
    """The rows as arrays, from which entries are cut."""

    def __init__(self, rows: pd.DataFrame) -> None:
        self.lines = rows.index.to_numpy()
        self.columns = {name: rows[name].to_numpy() for name in _COLUMNS}
        self.names = rows["asset"].str.removeprefix("'").to_numpy()
        self.is_account = self.names == ""
        self.postponed = rows["postponed"].str.lower().map(_POSTPONED).to_numpy(float)
        self._refuse(
            np.isnan(self.postponed), f"'postponed' must be blank, or {listing(filter(None, _POSTPONED))}"
        )
        for name in ("price", "held", "ordered"):
            self._refuse(~self.is_account & np.isnan(self.columns[name]), f"'{name}' is blank")
        for name in ("close", "due"):
            self._refuse(self.is_account & (self.columns[name] == ""), f"there is no asset, and no '{name}'")
        for name in (*_OF_THE_ACCOUNT, "assets"):
            self._refuse(self.is_account & np.isnan(self.columns[name]), f"'{name}' is blank")
        for name in ("price", "held", "cost", "earmarked", "wealth", "peak"):
            self._refuse(self.columns[name] < 0, f"'{name}' is below 0")
        is_word = rows["due"].str.lower().isin(["yes", "no"]).to_numpy()
        self._refuse(self.is_account & ~is_word, "'due' must be yes or no")

    def _refuse(self, wrong: np.ndarray, complaint: str) -> None:
        if wrong.any():
            raise DataError(
                f"Line {self.lines[wrong.argmax()]}: {complaint}. Correct it, or delete an added line."
            )

    def entry(self, members: np.ndarray) -> Entry:
        """From the rows that have one date, however that is spelled."""
        columns = self.columns
        accounts = members[self.is_account[members]]
        assets = members[~self.is_account[members]]
        where = f"Line {self.lines[members[0]]}: the entry dated '{columns['date'][members[0]]}'"
        if len(accounts) != 1:
            raise DataError(
                f"{where} has {len(accounts)} rows for the account (with no asset), and needs one. "
                "Restore its rows as they were written."
            )
        names = tuple(self.names[assets])
        if len(set(names)) < len(names):
            raise DataError(f"{where} lists {max(names, key=names.count)} twice. Keep one row.")
        account = accounts[0]
        numbers = [np.nan_to_num(columns[name][assets]) for name in _OF_AN_ASSET]
        return Entry(
            date=_date(as_name(columns["close"][account]), self.lines[account]),
            assets=names,
            positions=Positions._make([*numbers, self.postponed[assets].astype(np.int8)]),
            due=columns["due"][account].lower() == "yes",
            settings=as_name(columns["settings"][account].removeprefix("'")),
            written=columns["written"][account],
            **{name: float(columns[name][account]) for name in _OF_THE_ACCOUNT},
        )

    def require_whole(self, entry: Entry, members: np.ndarray) -> None:
        """The next orders start from this entry, so an edit of it must add up."""
        account = members[self.is_account[members]][0]
        where = f"Line {self.lines[account]}: the entry of {label(entry.date)}"
        counted = self.columns["assets"][account]
        if counted != len(entry.assets):
            raise DataError(
                f"{where} has rows for {len(entry.assets)} assets, and its 'assets' says {counted:g}. "
                "Put the rows back, or correct that number."
            )
        positions = entry.positions
        if (short := positions.held + positions.ordered < -1e-6 * positions.held).any():
            raise DataError(f"{where} sells more {entry.assets[short.argmax()]} than it holds. Correct it.")
        left = entry.money + entry.deposit - positions.spent
        if abs(left - entry.left) > _CENT + 1e-7 * (np.abs(positions.ordered) @ positions.price):
            raise DataError(
                f"{where} does not add up: its orders leave {left:z.2f}, and its 'left' says "
                f"{entry.left:z.2f}. If its orders are as they were filled, write {left:z.2f} there."
            )


def _date(cell: str, line: int) -> Date:
    found = re.fullmatch(rf"(?i){_CLOSE}(?:period ([0-9]+)|([0-9]{{4}}-[0-9-]{{5}}(?: [0-9:.]+)?))", cell)
    if found:
        with suppress(ValueError):
            return int(found[1]) if found[1] else pd.Timestamp(found[2])
    raise DataError(f"Line {line}: '{cell[:60]}' is not a close. Write it as '{_CLOSE}2024-01-31'.")


def _require_one_a_close(entries: list[Entry]) -> None:
    if len({isinstance(entry.date, int) for entry in entries}) > 1:
        raise DataError("Some entries have dates and some have none. Keep those of one account.")
    dates = pd.Index([entry.date for entry in entries])
    if dates.has_duplicates:
        raise DataError(f"Two entries are of {label(dates[dates.duplicated()][0])}. Keep one.")
