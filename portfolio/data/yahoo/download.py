"""Download one ticker through yfinance, and name the cause when that fails."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from time import sleep
from typing import Any

import numpy as np
import pandas as pd

from portfolio import progress
from portfolio.data.yahoo import history
from portfolio.data.yahoo.history import History
from portfolio.errors import DataError, listing

BACKOFF_SECONDS = (2, 8, 30)
TIMEOUT_SECONDS = 20
CHART_URL = "https://query2.finance.yahoo.com/v8/finance/chart/"
CLOSING_MARGIN = pd.Timedelta(minutes=30)  # closing auctions and delayed quotes
FRESH_FOR = pd.Timedelta(hours=6)
DAY = pd.Timedelta(days=1)


class UnknownTickerError(DataError):
    """Yahoo has no prices under this symbol."""

    @classmethod
    def naming(cls, *symbols: str) -> "UnknownTickerError":
        return cls(
            f"Yahoo has no prices for {listing(symbols)}: unknown or delisted. Check the spelling on "
            "finance.yahoo.com; share classes take a dash (BRK-B) and most exchanges a suffix (SAP.DE)."
        )


class RateLimitError(DataError):
    """Yahoo kept refusing requests because there were too many."""


class OutageError(DataError):
    """Yahoo cannot be reached, or its answer cannot be used."""


def download(symbol: str, session: Any = None) -> History:
    """Every finished daily close that Yahoo has for `symbol`."""
    # yfinance puts the symbol into a URL unescaped, where "AAPL#2" would fetch AAPL.
    if re.search(r"[/\\?#%\s]|^\.*$", symbol):
        raise UnknownTickerError.naming(symbol)
    with _configured_yfinance(session):
        for wait in BACKOFF_SECONDS:
            try:
                return _attempt(symbol)
            except RateLimitError:
                progress.say(f"Yahoo is limiting requests; asking for {symbol} again in {wait} s.")
                sleep(wait)
        return _attempt(symbol)


@contextmanager
def _configured_yfinance(session: Any) -> Iterator[None]:
    """Make yfinance raise instead of log. Its settings and session are process-wide, so restore them."""
    import yfinance

    debug, client, logger = yfinance.config.debug, yfinance.data.YfData(), logging.getLogger("yfinance")
    hid_exceptions, own_session, level = debug.hide_exceptions, client._session, logger.level
    try:
        debug.hide_exceptions = False
        logger.setLevel(level or logging.CRITICAL)
        yfinance.data.YfData(session=session)
        yield
    finally:
        debug.hide_exceptions = hid_exceptions
        logger.setLevel(level)
        yfinance.data.YfData(session=own_session)


def _attempt(symbol: str) -> History:
    import yfinance

    asked_at = history.now()
    try:
        ticker = yfinance.Ticker(symbol)
        bars = ticker.history(period="max", interval="1d", auto_adjust=False, timeout=TIMEOUT_SECONDS)
        metadata = ticker.history_metadata
    except Exception as error:  # a bad answer surfaces as almost any type, from KeyError to HTTPError
        # yfinance remembers error responses, and would give the next attempt the same one.
        yfinance.data.YfData.cache_get.cache_clear()
        raise _explain(symbol, error) from error
    return _to_history(symbol, bars, metadata, asked_at)


def _explain(symbol: str, error: Exception) -> DataError:
    from yfinance.exceptions import YFRateLimitError

    # Both transports raise OSErrors, and only those that follow an answer carry its status.
    status = getattr(getattr(error, "response", None), "status_code", None)
    unreachable = isinstance(error, OSError) and not status
    if not unreachable and not isinstance(error, YFRateLimitError):
        try:
            if _has_no_prices(symbol):
                return UnknownTickerError.naming(symbol)
        except Exception as second_error:
            error = second_error
    if isinstance(error, YFRateLimitError):
        return RateLimitError(
            f"Yahoo is limiting requests and refused {symbol} {len(BACKOFF_SECONDS) + 1} times. "
            "Wait some minutes and run again; the tickers downloaded so far are cached."
        )
    return OutageError(
        f"Yahoo could not be reached or gave no usable answer for {symbol} ({type(error).__name__}). "
        "Check the connection, or try again later."
    )


def _has_no_prices(symbol: str) -> bool:
    """Ask Yahoo directly, because yfinance reports some server errors as "possibly delisted" too."""
    from yfinance.data import YfData

    everything = {"period1": 0, "period2": int(history.now().timestamp()), "interval": "1d"}
    chart = YfData().get(CHART_URL + symbol, params=everything, timeout=TIMEOUT_SECONDS).json()["chart"]
    if chart.get("error"):
        return chart["error"]["code"] in ("Not Found", "Bad Request")
    return not chart["result"][0].get("timestamp")


def _to_history(
    symbol: str, bars: pd.DataFrame, metadata: Mapping[str, Any], fetched: pd.Timestamp
) -> History:
    if (bar_size := metadata.get("dataGranularity")) != "1d":
        raise DataError(f"Yahoo sent {bar_size} bars for {symbol} instead of daily ones. Try again later.")
    today = _date(fetched.tz_convert(metadata["exchangeTimezoneName"]))
    finished_to, expires = _finished_to(metadata, fetched, today)
    # Dropping the zone keeps the exchange's date; converting to UTC would move Berlin back a day.
    bars = bars.tz_localize(None)
    bars = bars.set_axis(bars.index.normalize().as_unit("ns").rename(None))
    bars = bars[np.isfinite(bars["Adj Close"]) & (bars.index <= finished_to)]
    if bars.empty:
        raise DataError(f"Yahoo has no finished daily close for {symbol}. Leave it out.")
    # Where Yahoo omits the adjusted series, yfinance passes the plain close off as one.
    lacks_dividends = bool(bars["Dividends"].iloc[1:].any()) and bars["Adj Close"].equals(bars["Close"])
    # A dead ticker's latest trading period can be years old, and no close after it is awaited.
    complete_to = finished_to if today - finished_to <= 7 * DAY else today - DAY
    currency = metadata.get("currency") or ""
    return History(symbol, bars["Adj Close"], currency, lacks_dividends, complete_to, fetched, expires)


def _finished_to(
    metadata: Mapping[str, Any], fetched: pd.Timestamp, today: pd.Timestamp
) -> tuple[pd.Timestamp, pd.Timestamp]:
    """The last date whose bar is final, and the time at which that may change."""
    expires = fetched + FRESH_FOR
    bell = metadata.get("currentTradingPeriod", {}).get("regular", {}).get("end")
    last_trade = metadata.get("regularMarketTime")
    if bell is None or last_trade is None:
        return today - DAY, expires
    if fetched < bell + CLOSING_MARGIN:
        expires = min(expires, (bell + CLOSING_MARGIN).tz_convert("UTC"))
    elif last_trade >= bell - CLOSING_MARGIN:  # otherwise the feed lags, or a fund has not published yet
        return max(_date(bell), today - DAY), expires
    return min(_date(bell) - DAY, today), expires


def _date(moment: pd.Timestamp) -> pd.Timestamp:
    return pd.Timestamp(moment.date())
