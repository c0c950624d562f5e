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
LEVEL = (
    r"\b(balance|saldo|solde|kontostand|cumulative|running total|so far|to date|price|shares|units)\b"
    r"(?! change)|(portfolio|account|market|current|total) value"
)
STATUS = r"\b(status|state|statut|estado)\b"
# What a remark may say of a row: that its money went out, never moved, or came from the account itself.
SAYS_OUTFLOW = (
    r"\b(withdr[ae]w|outflow|outgoing|redemption|redeem|auszahlung|entnahme|retrait|retiro)"
    r"|\b(transfer(red)?|paid|money|cash|taken|took)[- ]out\b|\bto (my )?(bank|checking)\b"
)
SAYS_VOID = (
    r"\b(cancel|fail|reject|declin|revers|void|pending|bounced|returned|unpaid|not paid"
    r"|storn|abgelehnt|an+ul)"
)
SAYS_INTERNAL = r"^(cash )?(dividend|interest|fee|buy|sell)\b"


def read_deposits(given: object) -> SideTable:
    """The `amount` by date, negative for a withdrawal, and how many further `days` its label covers."""
    return read_table(given, "deposits", _deposits, dated_csv)


def _deposits(file: TableFile) -> pd.DataFrame:
    dated = read_dated(file.grid())
    grid = dated.grid
    numeric, _ = dated.apart_from_words()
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
    if not file.is_saved:
        for position in dated.positions:
            if position in positions:
                _require_flow(grid.header[position])
            else:
                _require_no_bearing(grid.rows(amounts != 0), position, amounts[amounts != 0])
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


def _require_flow(heading: str) -> None:
    if re.search(LEVEL, words.plain(heading)):
        raise DataError(
            f"'{heading}' may not be the money paid in on each date. Give that under the heading amount, "
            "with withdrawals negative."
        )


def _require_no_bearing(grid: Grid, position: int, amounts: Floats) -> None:
    """Another column is passed over only if it cannot change what the amounts mean."""
    cells = pd.Series(grid.texts(position), dtype=object)
    heading = grid.header[position]
    kinds = cells[cells != ""].str.casefold()
    is_currency = words.role(heading) == "currency" or cells.str.fullmatch(f"(?:{words.CURRENCY})?").all()
    if is_currency and kinds.nunique() > 1:
        raise DataError(f"'{heading}' has several currencies. Convert the amounts to that of the prices.")
    remarks = cells.str.casefold()
    for row, remark in enumerate(remarks):
        if re.search(f"{SAYS_VOID}|{SAYS_INTERNAL}", remark):
            complaint = (
                "may mean that no money was paid in or out. Delete the line if so, or else that column."
            )
            raise grid.refusal(row, position, complaint)
    is_status = re.search(f"{STATUS}|{SAYS_VOID}", words.plain(heading)) and remarks.nunique() > 1
    says_outflow = [bool(re.fullmatch(OUTFLOW, c) or re.search(SAYS_OUTFLOW, c)) for c in remarks]
    unsigned = (amounts[says_outflow] > 0).any()
    kinds_of_one_sign = kinds.groupby(amounts[kinds.index] < 0).nunique().max()
    if unsigned or is_status or (re.fullmatch(KIND, words.plain(heading)) and kinds_of_one_sign > 1):
        raise DataError(
            f"'{heading}' ({listing(kinds.unique(), 4)}) may say which amounts are paid in. Keep only the "
            "deposits and withdrawals, make the withdrawals negative, and delete that column."
        )
