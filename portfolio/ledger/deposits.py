"""The money that is due to come in, or go out, at each close."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.ledger.schedule import SCHEDULED, schedule
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import SideTable
from portfolio.settings.values import DEPOSIT_CALENDARS, Deposit


def deposit_schedule(market: Market, deposit: Deposit | SideTable | None, first: int) -> Floats:
    """For an account that opens at close `first`. Nothing arrives at the last close."""
    amounts = np.zeros(market.periods + 1)
    if deposit is None:
        return amounts
    if not market.dated:
        raise SettingError(
            t"{Flag('--deposit')} needs dates, and this data has none. Add them, or leave it out."
        )
    if isinstance(deposit, SideTable):
        closes, used = _closes(market, deposit, first)
        np.add.at(amounts, closes[used], np.nan_to_num(deposit.table.to_numpy()[used, 0]))
    elif deposit.every is None:
        raise SettingError(
            t"In a backtest, say how often the money comes, as in {Flag('--deposit', f'{deposit}/month')}."
        )
    else:
        due = schedule(market, DEPOSIT_CALENDARS[deposit.every], first, 0) == SCHEDULED
        amounts[first:-1] = deposit.amount * due[first:-1]
    return amounts


def unused_deposits(market: Market, deposit: Deposit | SideTable | None, first: int) -> int:
    """How many rows of a table fall before the account opens, or too late to be invested."""
    return int((~_closes(market, deposit, first)[1]).sum()) if isinstance(deposit, SideTable) else 0


def _closes(market: Market, source: SideTable, first: int) -> tuple[np.ndarray, np.ndarray]:
    closes = market.first_closes(source.table.index)
    return closes, (source.table.index >= market.index[first].normalize()) & (closes >= first) & (
        closes < market.periods
    )
