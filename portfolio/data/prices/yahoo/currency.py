"""Bring prices into one currency with Yahoo's own exchange rates."""

import re
from collections.abc import Callable, Sequence

import pandas as pd

from portfolio.data.prices.yahoo.history import History
from portfolio.data.quotes import label
from portfolio.data.yahoo import UnknownTickerError
from portfolio.errors import DataError, SettingError, listing
from portfolio.messages import Flag

SUBUNITS = {"GBp": ("GBP", 100), "ZAc": ("ZAR", 100), "ILA": ("ILS", 100), "KWF": ("KWD", 1000)}
USUAL_RATE_AGE_DAYS = 7
LONGEST_RATE_AGE_DAYS = 31


def parse(code: str) -> str:
    """Yahoo's spelling of a currency. Letter case matters only in a subunit: GBp is not GBP."""
    if not re.fullmatch(r"[A-Za-z]{3}", code):
        raise SettingError(
            t"{Flag('--currency')} takes a three-letter code such as USD or EUR, not '{code}'."
        )
    return code if code in SUBUNITS else code.upper()


def describe(code: str) -> str:
    if code in SUBUNITS:
        whole, parts = SUBUNITS[code]
        return f"{code} (1/{parts} {whole})"
    return code or "a currency that Yahoo does not name"


def in_one_currency(
    histories: Sequence[History], target: str, window: slice, get: Callable[[str], History]
) -> tuple[dict[str, pd.Series], list[str]]:
    """Each ticker's closes in `target`, and notes. Every close inside `window` has a rate, or this raises."""
    columns = {}
    notes = []
    converted: dict[str, list[str]] = {}
    wanted, wanted_parts = split_unit(target)
    for history in histories:
        closes = history.closes
        if history.currency != target:
            quoted, parts = split_unit(history.currency)
            closes = closes * wanted_parts / parts
            how = f"from {describe(history.currency)} to {target}"
            if quoted != wanted:
                pair = f"{quoted}{wanted}=X"
                closes, remarks = _exchange(history.symbol, closes, pair, window, get)
                notes += remarks
                how += f" at Yahoo's daily {pair} rate"
            converted.setdefault(how, []).append(history.symbol)
        columns[history.symbol] = closes
    summary = [f"Converted {listing(symbols)} {how}." for how, symbols in converted.items()]
    return columns, [*summary, *dict.fromkeys(notes)]


def choose(histories: Sequence[History], asked: str | None) -> str:
    """The currency of the table: the one asked for, or else the first ticker's."""
    unnamed = [history.symbol for history in histories if not history.currency]
    if unnamed and (asked or len(unnamed) < len(histories)):
        raise DataError(
            t"Yahoo names no currency for {listing(unnamed)}, so no conversion is possible. Leave that out, "
            t"or use it alone and without {Flag('--currency')}."
        )
    return asked or histories[0].currency


def split_unit(code: str) -> tuple[str, int]:
    """The whole currency, and how many of `code` make one of it."""
    return SUBUNITS.get(code, (code, 1))


def _exchange(
    symbol: str, closes: pd.Series, pair: str, window: slice, get: Callable[[str], History]
) -> tuple[pd.Series, list[str]]:
    """Multiply each close by its own day's rate, or else the latest earlier one."""
    try:
        rates = get(pair).closes
    except UnknownTickerError as error:
        raise DataError(
            t"Yahoo has no exchange rate {pair}, which {symbol} needs. Choose another {Flag('--currency')}."
        ) from error
    rates = rates[rates > 0]
    notes = _check_coverage(symbol, closes.loc[window].index, pair, rates.index)
    if closes.index[0] < rates.index[0]:
        notes.append(f"Prices that need {pair} are left out before its first rate, {label(rates.index[0])}.")
    return (closes * rates.reindex(closes.index, method="ffill")).dropna(), notes


def _check_coverage(symbol: str, needed: pd.DatetimeIndex, pair: str, rated: pd.DatetimeIndex) -> list[str]:
    if rated.empty or needed[0] < rated[0]:
        remedy = t"Use {Flag('--start', label(rated[0]))} or later, or" if len(rated) else "Use"
        raise DataError(
            t"{symbol} has prices from {label(needed[0])}, before Yahoo has the exchange rate {pair}. "
            t"{remedy} tickers in one currency."
        )
    ages = (needed - rated[rated.searchsorted(needed, side="right") - 1]).days
    age = ages.max()
    date = label(needed[ages.argmax()])
    problem = f"On {date} the latest {pair} rate is {age} days old"
    if age > LONGEST_RATE_AGE_DAYS:
        raise DataError(
            t"{problem}, too old to convert {symbol}. Avoid that stretch with {Flag('--start')} or "
            t"{Flag('--end')}, or choose another {Flag('--currency')}."
        )
    return [f"{problem}; it was used all the same."] if age > USUAL_RATE_AGE_DAYS else []
