"""The closes at which a trade is due, and the target that it goes to."""

from typing import Any

import numpy as np

from portfolio.arrays import Codes, Ints
from portfolio.errors import SettingError
from portfolio.market.closes import parse_moment
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.numerics.compiler import kernel

PLACE_MONEY = -1  # no rebalance, but the money that was left over is invested
NO_TRADE = 0
SCHEDULED = 1
FORCED = 2  # whatever the band says
FIRST_PURCHASE = 3  # from cash, whatever was held on paper before

_OPENINGS = {"daily": "D", "weekly": "W", "monthly": "M", "quarterly": "Q", "yearly": "Y"}
_ENDINGS = {"month-end": "M", "quarter-end": "Q", "year-end": "Y"}


def first_close(market: Market, trade_from: str | None) -> int:
    """The close at which the money goes in."""
    if trade_from is None:
        return 0
    if market.dated:
        close = int((market.moments < parse_moment(trade_from, "trade-from")).sum())
    elif trade_from.isdecimal():
        close = int(trade_from)
    else:
        raise SettingError(
            t"This data has no dates, so give a number of periods, as in {Flag('--trade-from', '250')}."
        )
    if close >= market.periods:
        raise SettingError(
            f"Trading from {trade_from} leaves no period to trade: the data ends on {market.label(-1)}. "
            "Trade from an earlier date, or add later prices."
        )
    return close


def schedule(market: Market, rebalance: str | int | Ints, first: int, lag: int) -> Codes:
    """What is due at each close, and at `lag` closes after the last as far as that is known.

    `rebalance` is a calendar, or the closes at which a new target is set.
    """
    due = np.zeros(market.periods + 1 + min(lag, market.periods), dtype=np.int8)
    if isinstance(rebalance, np.ndarray):
        trades = np.maximum(rebalance + min(lag, len(due)), first)
        trades = trades[trades < len(due)]
        due[trades] = SCHEDULED
        due[trades[:1]] = FIRST_PURCHASE
        return due
    if isinstance(rebalance, int):
        due[first % rebalance :: rebalance] = SCHEDULED
    elif rebalance == "every":
        due[:] = SCHEDULED
    elif rebalance in _OPENINGS:
        due[_turns(market, rebalance, _OPENINGS[rebalance]) + 1] = SCHEDULED
    elif rebalance in _ENDINGS:
        due[_turns(market, rebalance, _ENDINGS[rebalance])] = SCHEDULED
    due[0] = due[first] = FIRST_PURCHASE
    return due


def on_days(due: Codes, days: Ints) -> Codes:
    """The same first purchase, with trades at these closes instead."""
    moved = np.zeros_like(due)
    moved[days[days < len(due)]] = SCHEDULED
    moved[due == FIRST_PURCHASE] = FIRST_PURCHASE
    return moved


@kernel
def target_row(close: Any, lag: int, rows: int) -> Any:
    """Which of so many rows of targets is traded at a close, or at each of an array of closes."""
    return np.minimum(np.maximum(close - lag, 0), rows - 1)


def _turns(market: Market, calendar: str, unit: str) -> Ints:
    """The periods in which a new day, week, month, quarter or year begins."""
    if not market.dated:
        raise SettingError(
            t"{Flag('--rebalance', calendar)} needs dates, and this data has none. Give a number of periods, "
            t"as in {Flag('--rebalance', '21')}."
        )
    return np.flatnonzero(np.diff(market.moments.to_period(unit).asi8))
