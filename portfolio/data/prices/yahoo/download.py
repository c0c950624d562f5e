"""Download one ticker through yfinance, and name the cause when that fails."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from json import JSONDecodeError
from time import sleep
from typing import Any

import numpy as np
import pandas as pd

from portfolio import progress
from portfolio.data.prices.yahoo import history
from portfolio.data.prices.yahoo.history import History, Unadjusted
from portfolio.data.yahoo import OutageError, RateLimitError, UnknownTickerError
from portfolio.errors import DataError

RATE_LIMIT_WAITS = (2, 8, 30)  # seconds
OUTAGE_WAITS = (1, 2, 4)  # short, since the cause may be that there is no network
TIMEOUT_SECONDS = 20
CHART_URL = "https://query2.finance.yahoo.com/v8/finance/chart/"
CLOSING_MARGIN = pd.Timedelta(minutes=30)  # closing auctions and delayed quotes
FRESH_FOR = pd.Timedelta(hours=6)
DAY = pd.Timedelta(days=1)
LONGEST_DELAY = 14 * DAY  # a ticker with only blank bars for longer has stopped trading


def download(symbol: str) -> History:
    """Every finished daily close that Yahoo has for `symbol`."""
    # yfinance puts the symbol into a URL unescaped, where "AAPL#2" would fetch AAPL.
    if re.search(r"[/\\?#%\s]|^\.*$", symbol):
        raise UnknownTickerError.naming(symbol)
    rate_limit_waits = list(RATE_LIMIT_WAITS)
    outage_waits = list(OUTAGE_WAITS)
    with _raising_yfinance():
        while True:
            try:
                return _attempt(symbol)
            except (RateLimitError, OutageError) as error:
                if isinstance(error, RateLimitError):
                    waits = rate_limit_waits
                    problem = "is limiting requests"
                else:
                    waits = outage_waits
                    problem = "gave no usable answer"
                if not waits:
                    raise
                progress.say(f"Yahoo {problem}; asking for {symbol} again in {waits[0]} s.")
                sleep(waits.pop(0))


@contextmanager
def _raising_yfinance() -> Iterator[None]:
    """Make yfinance raise instead of log. Its settings are process-wide, so restore them."""
    import yfinance

    debug = yfinance.config.debug
    hid_exceptions = debug.hide_exceptions
    debug.hide_exceptions = False
    try:
        with progress.quiet_log("yfinance"):
            yield
    finally:
        debug.hide_exceptions = hid_exceptions


def _attempt(symbol: str) -> History:
    import yfinance

    asked_at = history.now()
    try:
        ticker = yfinance.Ticker(symbol)
        bars = ticker.history(
            period="max", interval="1d", auto_adjust=False, keepna=True, timeout=TIMEOUT_SECONDS
        )
        metadata = ticker.history_metadata
    except Exception as error:  # a bad answer surfaces as almost any type, from KeyError to HTTPError
        # yfinance remembers error responses, and would give the next attempt the same one.
        yfinance.data.YfData.cache_get.cache_clear()
        raise _explain(symbol, error) from error
    return _to_history(symbol, bars, metadata, asked_at)


def _explain(symbol: str, error: Exception) -> DataError:
    from yfinance.exceptions import YFRateLimitError

    # Both transports raise OSErrors. One that follows an answer has its status, or is about its JSON.
    status = getattr(getattr(error, "response", None), "status_code", None)
    unreachable = isinstance(error, OSError) and not status and not isinstance(error, JSONDecodeError)
    if not unreachable and not isinstance(error, YFRateLimitError):
        try:
            answer = _ask_directly(symbol)
            status = answer.status_code
            if status < 500 and _has_no_prices(answer.json()["chart"]):
                return UnknownTickerError.naming(symbol)
        except Exception as second_error:
            error = second_error
    if isinstance(error, YFRateLimitError):
        return RateLimitError(
            f"Yahoo is limiting requests (HTTP 429) and refused {symbol} {len(RATE_LIMIT_WAITS) + 1} times. "
            "Wait some minutes and run again; the tickers downloaded so far are cached."
        )
    cause = f"HTTP {status}" if status else type(error).__name__
    return OutageError(
        f"Yahoo could not be reached or gave no usable answer for {symbol} ({cause}). "
        "Check the connection, or try again later."
    )


def _ask_directly(symbol: str) -> Any:
    """yfinance's public errors carry no HTTP status, and call some server errors "possibly delisted"."""
    from yfinance.data import YfData

    everything = {"period1": 0, "period2": int(history.now().timestamp()), "interval": "1d"}
    return YfData().get(CHART_URL + symbol, params=everything, timeout=TIMEOUT_SECONDS)


def _has_no_prices(chart: Mapping[str, Any]) -> bool:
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
    finished = bars[bars.index <= finished_to]
    quoted = finished[np.isfinite(finished["Adj Close"])]
    closes = quoted["Adj Close"]
    if not closes.any():
        raise DataError(f"Yahoo has no finished daily close for {symbol}. Leave it out.")
    # Where Yahoo omits the adjusted series, yfinance passes the plain close off as one.
    lacks_dividends = bool(quoted["Dividends"].iloc[1:].any()) and closes.equals(quoted["Close"])
    # A dead ticker's latest trading period can be years old, and no close after it is awaited.
    complete_to = finished_to if today - finished_to <= 7 * DAY else today - DAY
    last_close = closes[closes != 0].index[-1]
    late = finished.index[finished.index > last_close]
    if len(late) and today - last_close <= LONGEST_DELAY:
        complete_to = late[0] - DAY
        expires = fetched
    # From all the bars, because a split in today's unfinished one has already rescaled the closes.
    events = bars.reindex(columns=["Dividends", "Capital Gains", "Stock Splits"])
    unadjusted = Unadjusted(quoted["Close"].dropna(), *(column[column > 0] for _, column in events.items()))
    currency = metadata.get("currency") or ""
    volumes = _money_traded(quoted, metadata.get("instrumentType"))
    return History(
        symbol, closes, currency, lacks_dividends, complete_to, fetched, expires, unadjusted, volumes
    )


def _money_traded(bars: pd.DataFrame, instrument: str | None) -> pd.Series:
    """Empty where the volume counts something else, such as contracts or the shares in an index."""
    volumes = bars["Volume"].astype(float)
    if instrument in ("EQUITY", "ETF"):
        return (volumes * bars["Close"]).dropna()  # both allow for splits, and neither for dividends
    return volumes if instrument == "CRYPTOCURRENCY" else volumes.iloc[:0]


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
