"""From a list of tickers to one table of prices, with every ticker in it or an error."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from portfolio import limits, progress
from portfolio.data.quotes import Quotes, label
from portfolio.data.yahoo import currency as currencies
from portfolio.data.yahoo.download import UnknownTickerError
from portfolio.data.yahoo.history import History
from portfolio.data.yahoo.source import Source
from portfolio.errors import DataError, SettingError, listing


def fetch_quotes(
    tickers: Sequence[str],
    *,
    start: pd.Timestamp | None = None,
    end: pd.Timestamp | None = None,
    currency: str | None = None,
    refresh: bool = False,
    offline: bool = False,
    session: Any = None,
) -> Quotes:
    """Each ticker's whole history of adjusted daily closes, in the order given and in one currency.

    `start` and `end` (inclusive) cut nothing: they say which dates must have prices and exchange rates.
    """
    if refresh and offline:
        raise SettingError("--refresh downloads and --offline forbids that. Use one of them.")
    symbols, window = _symbols(tickers), slice(start, end)
    asked_currency = None if currency is None else currencies.parse(currency)
    source = Source(end, refresh, offline, session)
    histories = _gather(symbols, source)
    _require_prices(histories, window)
    histories, end_notes = _end_together(histories, window)
    target = currencies.choose(histories, asked_currency)
    with progress.task("Converting currencies"):
        columns, currency_notes = currencies.in_one_currency(histories, target, window, source.get)
    notes = [f"Adjusted daily closes from Yahoo, in {currencies.describe(target)}."]
    if unadjusted := [history.symbol for history in histories if history.lacks_dividends]:
        notes.append(f"Yahoo did not adjust {listing(unadjusted)} for dividends, so returns are understated.")
    table = pd.concat(columns, axis=1, sort=True)
    return Quotes(table, "prices", (*notes, *source.notes(), *end_notes, *currency_notes))


def _symbols(tickers: Sequence[str]) -> list[str]:
    # A bare "AAPL" is a sequence too, and A, P and L are all real tickers.
    names = tickers.split(",") if isinstance(tickers, str) else tickers
    symbols = [name.strip().upper() for name in names]
    if not symbols or not all(symbols):
        raise SettingError("A ticker is empty. Write them like --tickers AAPL,MSFT.")
    if repeated := [symbol for symbol, count in Counter(symbols).items() if count > 1]:
        raise SettingError(f"The tickers name {listing(repeated)} more than once. Give each one once.")
    limits.require_within(len(symbols), limits.ASSETS, "tickers", "Use fewer tickers.")
    return symbols


def _gather(symbols: Sequence[str], source: Source) -> list[History]:
    """Go on past an unknown ticker, so that one message names them all."""
    histories, unknown = [], {}
    with progress.task("Fetching from Yahoo", len(symbols)) as advance:
        for symbol in symbols:
            try:
                histories.append(source.get(symbol))
            except UnknownTickerError as error:
                unknown[symbol] = error
            advance(1)
    if len(unknown) > 1:
        raise UnknownTickerError.naming(*unknown)
    if unknown:
        raise unknown.popitem()[1]  # as it is, since it may point to a cached copy
    return histories


def _require_prices(histories: Sequence[History], window: slice) -> None:
    for history in histories:
        if history.closes.loc[window].empty:
            bounds = {"from": window.start, "up to": window.stop}
            asked = " ".join(f"{word} {label(date)}" for word, date in bounds.items() if date is not None)
            first, last = history.closes.index[[0, -1]]
            raise DataError(
                f"{history.symbol} has no price {asked}: its prices run from {label(first)} to "
                f"{label(last)}. Change --start or --end, or leave it out."
            )


def _end_together(histories: list[History], window: slice) -> tuple[list[History], list[str]]:
    """Stop at the last date known for every ticker, or one whose close is still to come looks delisted."""
    laggard = min(histories, key=lambda history: history.complete_to)
    last = laggard.complete_to
    ahead = [history for history in histories if history.closes.loc[: window.stop].index[-1] > last]
    if not ahead:
        return histories, []
    reason = f"{laggard.symbol} had no later finished close when it was fetched"
    for history in ahead:
        if history.closes.loc[window].index[0] > last:
            raise DataError(
                f"{history.symbol} has no price to use up to {label(last)}, and {reason}. "
                "Use --refresh after the close, or an earlier --start."
            )
    cut = [replace(history, closes=history.closes.loc[:last]) for history in histories]
    return cut, [f"Prices after {label(last)} are left out, because {reason}."]
