"""Choose between the cache and a download, and keep account of which was used."""

from dataclasses import dataclass, field

import pandas as pd

from portfolio.data.prices.yahoo import cache
from portfolio.data.prices.yahoo.download import download
from portfolio.data.prices.yahoo.history import History
from portfolio.errors import DataError, listing
from portfolio.messages import Flag


@dataclass
class Source:
    end: pd.Timestamp | None
    refresh: bool
    offline: bool
    _seen: dict[str, History] = field(default_factory=dict)
    _from_cache: list[History] = field(default_factory=list)
    _write_error: OSError | None = None

    def get(self, symbol: str) -> History:
        if symbol not in self._seen:
            self._seen[symbol] = self._read_or_download(symbol)
        return self._seen[symbol]

    def _read_or_download(self, symbol: str) -> History:
        cached = cache.read(symbol)
        if cached and not self.refresh and (self.offline or cached.suffices(self.end)):
            self._from_cache.append(cached)
            return cached
        if self.offline:
            raise DataError(
                t"{symbol} has no usable copy in {cache.folder()}. Run once without "
                t"{Flag('--offline', True)}."
            )
        try:
            history = download(symbol)
        except DataError as error:
            if cached is None:
                raise
            hint = t"{Flag('--offline', True)} uses the copy of {symbol} fetched {_minute(cached.fetched)}."
            raise type(error)(t"{error} {hint}") from error
        try:
            cache.write(history)
        except OSError as error:
            self._write_error = error
        return history

    def notes(self) -> list[str]:
        notes = []
        if self._from_cache:
            times = [history.fetched for history in self._from_cache]
            when = " to ".join(dict.fromkeys([_minute(min(times)), _minute(max(times))]))
            symbols = listing(history.symbol for history in self._from_cache)
            notes.append(f"{symbols} came from the cache, fetched {when}; --refresh downloads again.")
        if self._write_error:
            notes.append(
                f"Downloads could not be cached in {cache.folder()} ({self._write_error.strerror}). "
                "Set PORTFOLIO_CACHE to a folder that can be written."
            )
        return notes


def _minute(moment: pd.Timestamp) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC"
