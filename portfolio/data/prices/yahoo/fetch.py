"""From a list of tickers to one table of prices, with every ticker in it or an error."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from portfolio import limits, progress
from portfolio.data.prices.yahoo import currency as currencies
from portfolio.data.prices.yahoo.audit import audit
from portfolio.data.prices.yahoo.history import History
from portfolio.data.prices.yahoo.source import Source
from portfolio.data.quotes import Mismatch, Quotes, label
from portfolio.data.yahoo import UnknownTickerError
from portfolio.errors import DataError, SettingError, listing
from portfolio.messages import Caution, Flag, Kind


def fetch_quotes(
    tickers: Sequence[str],
    *,
    start: pd.Timestamp | None = None,
    end: pd.Timestamp | None = None,
    currency: str | None = None,
    refresh: bool = False,
    offline: bool = False,
) -> Quotes:
    """Each ticker's whole history of adjusted daily closes, in the order given and in one currency.

    `start` and `end` (inclusive) cut nothing: they say which dates must have prices and exchange rates.
    """
    if refresh and offline:
        raise SettingError(
            t"{Flag('--refresh', True)} downloads and {Flag('--offline', True)} forbids that. Use one of "
            t"them."
        )
    symbols = _symbols(tickers)
    window = slice(start, end)
    asked_currency = None if currency is None else currencies.parse(currency)
    source = Source(end, refresh, offline)
    whole, zero_notes = _positive(_gather(symbols, source), window)
    _require_prices(whole, window)
    histories, end_notes = _end_together(whole, window)
    target = currencies.choose(histories, asked_currency)
    with progress.task("Converting currencies"):
        columns, currency_notes = currencies.in_one_currency(histories, target, window, source.get)
    notes = [f"Adjusted daily closes from Yahoo, in {currencies.describe(target)}."]
    if unadjusted := [history.symbol for history in histories if history.lacks_dividends]:
        note = f"Yahoo did not adjust {listing(unadjusted)} for dividends, which understates returns."
        notes.append(Caution(Kind.UNADJUSTED, note))
    if unchecked := [history.symbol for history in histories if history.unadjusted is None]:
        notes.append(
            f"The cached prices of {listing(unchecked)} come without dividends and splits, so their "
            "adjustment is not checked. --refresh downloads those too."
        )
    if lacking := [history.symbol for history in histories if history.volumes is None]:
        notes.append(f"The cached prices of {listing(lacking)} come without volumes. --refresh adds them.")
    table = pd.concat(columns, axis=1, sort=True)
    traded, mismatches = _audited(whole, table)
    return Quotes(
        table,
        "prices",
        (*notes, *source.notes(), *zero_notes, *end_notes, *currency_notes),
        adjusted=frozenset(symbols),
        splits_listed=frozenset(symbols) - frozenset(unchecked),
        currencies=dict.fromkeys(symbols, target) if target else {},
        traded=traded,
        volumes=_volumes(whole, table),
        mismatches=mismatches,
    )


def _symbols(tickers: Sequence[str]) -> list[str]:
    # A bare "AAPL" is a sequence too, and A, P and L are all real tickers.
    names = tickers.split(",") if isinstance(tickers, str) else tickers
    symbols = [name.strip().upper() for name in names]
    if not symbols or not all(symbols):
        raise SettingError(t"A ticker is empty. Write them like {Flag('--tickers', 'AAPL,MSFT')}.")
    if repeated := [symbol for symbol, count in Counter(symbols).items() if count > 1]:
        raise SettingError(f"The tickers name {listing(repeated)} more than once. Give each one once.")
    limits.require_within(len(symbols), limits.ASSETS, "tickers", "Use fewer tickers.")
    return symbols


def _gather(symbols: Sequence[str], source: Source) -> list[History]:
    """Go on past an unknown ticker, so that one message names them all."""
    histories = []
    unknown = {}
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


def _positive(histories: Sequence[History], window: slice) -> tuple[list[History], list[str]]:
    """Drop the closes that cannot be prices. Zero is Yahoo's blank; a negative one in `window` is refused."""
    with_zeros = []
    for history in histories:
        closes = history.closes.loc[window]
        negative = closes.index[closes < 0]
        zero = closes.index[closes == 0]
        if len(negative):
            raise DataError(
                t"Yahoo's adjusted close of {history.symbol} is negative on "
                t"{listing(map(label, negative), 3)}, so it has no returns there. Use a {Flag('--start')} "
                t"after {label(negative[-1])} or an {Flag('--end')} before {label(negative[0])}, or leave it "
                t"out."
            )
        if not (history.closes > 0).any():
            raise DataError(f"Yahoo has no close above zero for {history.symbol}. Leave it out.")
        if len(zero):
            with_zeros.append(f"{history.symbol} (first on {label(zero[0])})")
    notes = [f"Yahoo's closes of zero are taken as no quote: {listing(with_zeros)}."] if with_zeros else []
    return [replace(history, closes=history.closes[history.closes > 0]) for history in histories], notes


def _audited(
    histories: Sequence[History], table: pd.DataFrame
) -> tuple[pd.DataFrame | None, tuple[Mismatch, ...]]:
    """The closes as traded, on the dates and in the currency of `table`, and the mismatches in it."""
    traded: dict[str, pd.Series] = {}
    mismatches: list[Mismatch] = []
    for history in histories:
        if history.unadjusted is not None:
            found = audit(history.symbol, history.closes, history.unadjusted, history.currency)
            converted = table[history.symbol].dropna()
            traded[history.symbol] = found.traded * (converted / history.closes)
            first, last = converted.index[[0, -1]]
            mismatches += [mismatch for mismatch in found.mismatches if first < mismatch.date <= last]
    return pd.DataFrame(traded, index=table.index) if traded else None, tuple(mismatches)


def _volumes(histories: Sequence[History], table: pd.DataFrame) -> pd.DataFrame | None:
    """The money traded, on the dates and in the currency of `table`."""
    volumes = {
        history.symbol: history.volumes * (table[history.symbol] / history.closes)
        for history in histories
        if history.volumes is not None and len(history.volumes)
    }
    return pd.DataFrame(volumes, index=table.index) if volumes else None


def _require_prices(histories: Sequence[History], window: slice) -> None:
    for history in histories:
        if history.closes.loc[window].empty:
            bounds = {"from": window.start, "up to": window.stop}
            asked = " ".join(f"{word} {label(date)}" for word, date in bounds.items() if date is not None)
            first, last = history.closes.index[[0, -1]]
            raise DataError(
                t"{history.symbol} has no price {asked}: its prices run from {label(first)} to "
                t"{label(last)}. Change {Flag('--start')} or {Flag('--end')}, or leave it out."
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
                t"{history.symbol} has no price to use up to {label(last)}, and {reason}. Use "
                t"{Flag('--refresh', True)} after the close, or an earlier {Flag('--start')}."
            )
    cut = [replace(history, closes=history.closes.loc[:last]) for history in histories]
    return cut, [f"Prices after {label(last)} are left out, because {reason}."]
