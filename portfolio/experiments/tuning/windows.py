"""Training and test windows. They depend on the dates alone, never on prices."""

import re
from typing import NamedTuple

import pandas as pd

from portfolio.errors import SettingError
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Windows

_UNITS = {"y": ("years", 1), "m": ("months", 12), "w": ("weeks", 365.25 / 7), "d": ("days", 365.25)}


class Window(NamedTuple):
    """Closes: a pick is made on the growth from `train` to `choice`, and held from `start` to `stop`."""

    train: int
    choice: int
    start: int
    stop: int


def walk_forward_windows(market: Market, lengths: Windows, lag: int, not_before: int) -> list[Window]:
    """Rolling windows whose test parts follow each other, from close `not_before` or later up to the last.

    A pick is a decision like any other, so it is traded `lag` closes after the close that chose it.
    """
    training = _length(market, lengths.train, "--train")
    testing = _length(market, lengths.test, "--test")
    first = max(_shifted(market, 0, training, 1), not_before - lag)
    last = market.periods - lag
    if first >= last:
        with_lag = t" with {Flag('--lag', lag)}" if lag else ""
        raise SettingError(
            t"{Flag('--train', lengths.train)}{with_lag} leaves nothing to test on: the data has "
            t"{market.periods:,} periods. Shorten it."
        )
    windows = []
    steps = 0
    choice = first
    while choice < last:
        steps += 1
        following = min(_shifted(market, first, testing, steps), last)
        if following > choice:
            train = min(_shifted(market, choice, training, -1), choice - 1)
            windows.append(Window(train, choice, choice + lag, following + lag))
            choice = following
    return windows


def _length(market: Market, text: str, flag: str) -> int | pd.DateOffset:
    match = re.fullmatch(r"([1-9][0-9]{0,8})\s*([ymwd]?)", text.strip().lower())
    if not match:
        raise SettingError(
            t"{Flag(flag)} '{text}' is not a length. Write 3y, 6m, 4w, 90d or a number of periods."
        )
    count = int(match[1])
    unit = match[2]
    if not unit:
        return count
    name, in_a_year = _UNITS[unit]
    if count / in_a_year > 200:
        raise SettingError(t"{Flag(flag, text)} is longer than 200 years.")
    if market.dated:
        return pd.DateOffset(**{name: count})
    if market.periods_per_year is None:
        raise SettingError(
            t"{Flag(flag, text)} needs dates or {Flag('--periods-per-year')}. Or give a number of periods."
        )
    return max(round(count / in_a_year * market.periods_per_year), 1)


def _shifted(market: Market, close: int, length: int | pd.DateOffset, times: int) -> int:
    """The first close that is at least `times` lengths after this one."""
    if isinstance(length, int):
        return max(close + times * length, 0)
    offset = pd.DateOffset(**{unit: count * times for unit, count in length.kwds.items()})
    return int(market.index.searchsorted(min(market.index[close] + offset, market.index[-1])))
