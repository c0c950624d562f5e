"""Money paid in and taken out, by date."""

import re

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.tables.dated import read_dated
from portfolio.data.tables.frames import dated_csv
from portfolio.data.tables.reading import TableFile, read_table
from portfolio.errors import DataError, listing
from portfolio.settings import SideTable

OUTFLOW = r"(?i)withdraw\w*|out|outflow|debit|redemption|auszahlung|entnahme|retrait|retiro"
KIND = r"(transaction |trans )?(type|kind|code)|action|activity|direction|transaction|typ|art|tipo"
IDENTIFIER = r"(.* )?(id|no|nr|number|ref|reference|year)|account"


def read_deposits(given: object) -> SideTable:
    """The `amount` by date, negative for a withdrawal, and how many further `days` its label covers."""
    return read_table(given, "deposits", _deposits, dated_csv)


def _deposits(file: TableFile) -> pd.DataFrame:
    dated = read_dated(file.grid())
    grid = dated.grid
    numeric, wordy = dated.apart_from_words()
    position = _amount_column(grid, numeric)
    values, percent_signs = read_numbers(grid, [position], None)
    amounts = values[:, 0]
    if percent_signs:
        raise DataError("The amounts have % signs. Give them in money, such as 400.")
    filled = np.array(grid.texts(position)) != ""
    if not filled.any():
        raise DataError("Every amount is blank. Give them in money, such as 400.")
    if (unknown := np.isnan(amounts) & filled).any():
        raise grid.refusal(int(unknown.argmax()), position, "is no amount. Fill it in, or delete the line.")
    for other in wordy:
        _require_no_bearing(grid.rows(filled), other, amounts[filled])
    rows = pd.DataFrame(
        {"amount": amounts, "days": (dated.lasts - dated.firsts).days.astype(float)}, dated.firsts
    )
    return rows.groupby([rows.index, "days"]).sum().reset_index("days")[["amount", "days"]]


def _amount_column(grid: Grid, numeric: list[int]) -> int:
    """The one column of numbers that is neither blank, an identifier, nor a running total of another."""
    found = [
        p for p in numeric if any(grid.texts(p)) and not re.fullmatch(IDENTIFIER, words.plain(grid.header[p]))
    ]
    if len(found) > 1 and all(map(grid.is_numeric, found)):
        columns = {
            position: np.nan_to_num(read_numbers(grid, [position], None)[0][:, 0]) for position in found
        }
        found = [
            p for p in found if not any(_is_running_total(columns[p], columns[o]) for o in found if o != p)
        ]
    if len(found) > 1:
        raise DataError(
            f"There are {len(found)} columns of numbers ({listing(map(grid.heading, found))}). Keep one, of "
            "amounts, with withdrawals negative."
        )
    return (found or numeric)[0]


def _is_running_total(totals: Floats, amounts: Floats) -> bool:
    steps = np.diff(totals)
    return bool(steps.any()) and (np.allclose(steps, amounts[1:]) or np.allclose(-steps, amounts[:-1]))


def _require_no_bearing(grid: Grid, position: int, amounts: Floats) -> None:
    """A column of words is passed over only if it cannot change what the amounts mean."""
    cells = pd.Series(grid.texts(position))
    heading = grid.header[position]
    kinds = cells[cells != ""].str.casefold()
    is_currency = words.role(heading) == "currency" or cells.str.fullmatch(f"(?:{words.CURRENCY})?").all()
    if is_currency and kinds.nunique() > 1:
        raise DataError(f"'{heading}' has several currencies. Convert the amounts to that of the prices.")
    unsigned = cells.str.fullmatch(OUTFLOW) & (amounts > 0)
    kinds_of_one_sign = kinds.groupby(amounts[kinds.index] < 0).nunique().max()
    if unsigned.any() or (re.fullmatch(KIND, words.plain(heading)) and kinds_of_one_sign > 1):
        raise DataError(
            f"'{heading}' ({listing(kinds.unique(), 4)}) may say which amounts are paid in. Keep only the "
            "deposits and withdrawals, make the withdrawals negative, and delete that column."
        )
