"""The money that is due to come in, or go out, at each close."""

from dataclasses import replace

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.market.aligning import NEVER, deposit_closes
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import SideTable, Trading
from portfolio.settings.values import Deposit

_UNITS = {"week": "W", "month": "M", "quarter": "Q", "year": "Y"}


def deposit_schedule(market: Market, trading: Trading, first: int) -> Floats:
    """For an account that opens at close `first`. Nothing arrives at the last close."""
    deposit = trading.deposit
    amounts = np.zeros(market.periods + 1)
    if deposit is None:
        return amounts
    if not market.dated:
        raise SettingError(
            t"{Flag('--deposit')} needs dates, and this data has none. Add them, or leave it out."
        )
    since = _counted_since(trading, first)
    if isinstance(deposit, SideTable):
        closes = deposit_closes(deposit, market.moments, first, since)
        used = closes != NEVER
        np.add.at(amounts, closes[used], deposit.table["amount"].to_numpy()[used])
    elif deposit.every is None:
        example = Flag("--deposit", f"{deposit}/month")
        raise SettingError(t"In a backtest, say how often the money comes, as in {example}.")
    else:
        begun = np.diff(market.moments.to_period(_UNITS[deposit.every]).asi8)
        amounts[since + 1 : -1] = deposit.amount * begun[since:-1]
    return amounts


def first_deposit(market: Market, trading: Trading, first: int) -> int:
    """The close, from `first` on, at which an account with no capital gets its first money."""
    paid_in = np.flatnonzero(deposit_schedule(market, trading, first) > 0)
    if not len(paid_in):
        raise SettingError(
            t"With {Flag('--capital', 0)} nothing is ever invested: no deposit arrives before the last "
            t"close. Give some capital, or a deposit such as {Flag('--deposit', '500/month')}."
        )
    return int(paid_in[0])


def scaled_deposit(deposit: Deposit | SideTable | None, factor: float) -> Deposit | SideTable | None:
    if isinstance(deposit, SideTable):
        return replace(deposit, table=deposit.table * factor)
    return deposit and deposit._replace(amount=deposit.amount * factor)


def unused_deposits(market: Market, trading: Trading, first: int) -> int:
    """How many rows of a table fall before the account opens, or too late to be invested."""
    if not isinstance(trading.deposit, SideTable):
        return 0
    closes = deposit_closes(trading.deposit, market.moments, first, _counted_since(trading, first))
    return int((closes == NEVER).sum())


def _counted_since(trading: Trading, first: int) -> int:
    """An account with no capital opens with what has come since the close before."""
    return max(first - 1, 0) if trading.capital == 0 else first
