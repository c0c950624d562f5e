"""Money paid in and taken out, by date."""

import re
from itertools import permutations

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.numbers import read_numbers
from portfolio.data.cells.timeline import holds_dates
from portfolio.data.tables.dated import read_dated
from portfolio.data.tables.frames import dated_csv
from portfolio.data.tables.reading import TableFile, read_table
from portfolio.errors import DataError, listing
from portfolio.settings import SideTable

OUTFLOW = (
    r"(?i)withdraw\w*|((paid|money|cash) )?out|outflows?|debit|redemption|auszahlung|entnahme|retrait|retiro"
)
KIND = r"(transaction |trans )?(type|kind|code)|action|activity|direction|transaction|typ|art|tipo"
NO_FLOW = (
    r"\b(id|no|nr|number|ref|reference|year|account|notes?|balance|saldo|price|shares|units)$"
    r"|(portfolio|account|market|current) value"
)


def read_deposits(given: object) -> SideTable:
    """The `amount` by date, negative for a withdrawal, and how many further `days` its label covers."""
    return read_table(given, "deposits", _deposits, dated_csv)


def _deposits(file: TableFile) -> pd.DataFrame:
    dated = read_dated(file.grid())
    grid = dated.grid
    numeric, wordy = dated.apart_from_words()
    positions = _amount_columns(grid, numeric)
    values, percent_signs = read_numbers(grid, positions, None)
    if percent_signs:
        raise DataError("The amounts have % signs. Give them in money, such as 400.")
    filled = np.array([grid.texts(position) for position in positions]).T != ""
    if not filled.any():
        raise DataError("Every amount is blank. Give them in money, such as 400.")
    if len(unknown := np.argwhere(np.isnan(values) & filled)):
        row, column = unknown[0]
        raise grid.refusal(row, positions[column], "is no amount. Fill it in, or delete the line.")
    is_outflow = [_is_outflow(grid, position) for position in positions]
    amounts = np.nansum(np.where(is_outflow, -np.abs(values), values), axis=1)
    for other in wordy:
        _require_no_bearing(grid.rows(amounts != 0), other, amounts[amounts != 0])
    rows = pd.DataFrame(
        {"amount": amounts, "days": (dated.lasts - dated.firsts).days.astype(float)}, dated.firsts
    )
    return rows.groupby([rows.index, "days"]).sum().reset_index("days")[["amount", "days"]]


def _amount_columns(grid: Grid, numeric: list[int]) -> list[int]:
    """The one column of money that moved; or two, if one is headed as withdrawals."""
    found = [
        position for position in numeric if any(grid.texts(position)) and not holds_dates(grid, position)
    ]
    found = [p for p in found if not re.search(NO_FLOW, words.plain(grid.header[p]))] or found
    if len(found) > 1 and all(map(grid.is_numeric, found)):
        columns = {
            position: np.nan_to_num(read_numbers(grid, [position], None)[0][:, 0]) for position in found
        }
        totals = {
            one for one, other in permutations(found, 2) if _is_running_total(columns[one], columns[other])
        }
        found = [position for position in found if position not in totals] or found
    if len(found) > 2 or len({_is_outflow(grid, position) for position in found}) < len(found):
        raise DataError(
            f"There are {len(found)} columns of numbers ({listing(map(grid.heading, found))}). Keep one, of "
            "amounts, with withdrawals negative."
        )
    return found or numeric[:1]


def _is_outflow(grid: Grid, position: int) -> bool:
    return re.fullmatch(OUTFLOW, words.plain(grid.header[position])) is not None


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
