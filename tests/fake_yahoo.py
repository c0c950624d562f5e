"""A stand-in for Yahoo's servers that the real yfinance code talks to, and the `yahoo` fixture.

def test_something(yahoo):
    closes = yahoo.add("AAA")  # a random walk over the weekdays of 2020
    yahoo.add("BBB.DE", [10, 11, 12], start="2020-03-02", currency="EUR", zone="Europe/Berlin")
"""

import json
import socket
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pytest
import requests

from portfolio.data.yahoo import download, history

OPENING = pd.Timedelta(hours=9, minutes=30)
BELL = pd.Timedelta(hours=16)
Answer = tuple[int, str]  # status and body


def chart_error(status: int, code: str, description: str) -> Answer:
    error = {"code": code, "description": description}
    return status, json.dumps({"chart": {"result": None, "error": error}})


NOT_FOUND = chart_error(404, "Not Found", "No data found, symbol may be delisted")
RATE_LIMIT = (429, "Too Many Requests")
SERVER_ERROR = (500, "<html>Internal Server Error</html>")


class FakeYahoo(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.now = pd.Timestamp.now("UTC")  # the package's clock too, under the fixture
        self.charts: dict[str, dict[str, Any]] = {}
        self.failure: Answer | Exception | None = None  # while set, every chart request meets it
        self.asked: list[str] = []  # the symbol of each chart request
        self.waits: list[float] = []  # the backoff sleeps that were skipped

    def add(
        self,
        symbol: str,
        closes: Sequence[float] | pd.Series | None = None,
        *,
        start: str = "2020-01-01",
        end: str = "2020-12-31",
        currency: str | None = "USD",
        zone: str = "America/New_York",
    ) -> pd.Series:
        """Serve these adjusted closes on weekdays from `start`, or a walk seeded by the symbol up to `end`.

        A Series keeps its own dates. The exchange trades from 9:30 to 16:00, and its state is that at `now`.
        """
        if closes is None:
            generator = np.random.default_rng(zlib.crc32(symbol.encode()))
            closes = 100 * np.exp(generator.normal(0.0003, 0.01, len(pd.bdate_range(start, end))).cumsum())
        if not isinstance(closes, pd.Series):
            closes = pd.Series(closes, pd.bdate_range(start, periods=len(closes)), dtype=float)
        adjusted = [None if np.isnan(close) else close for close in closes.tolist()]
        # The plain close differs, so that reading the wrong column shows.
        plain = [None if close is None else close + 1 for close in adjusted]
        quote = dict.fromkeys(("open", "high", "low", "close"), plain) | {"volume": [1000] * len(plain)}
        today = pd.Timestamp(self.now.tz_convert(zone).date())
        opening, bell = (int((today + time).tz_localize(zone).timestamp()) for time in (OPENING, BELL))
        period = {"start": opening, "end": bell, "timezone": zone, "gmtoffset": 0}
        self.charts[symbol] = {
            "meta": {
                "symbol": symbol,
                "currency": currency,
                "instrumentType": "EQUITY",
                "exchangeTimezoneName": zone,
                "regularMarketTime": min(int(self.now.timestamp()), bell),
                "currentTradingPeriod": {"regular": period},
                "dataGranularity": "1d",
                "validRanges": ["1d", "5d", "1mo", "max"],
            },
            "timestamp": (closes.index + OPENING).tz_localize(zone).as_unit("s").astype("int64").tolist(),
            "indicators": {"quote": [quote], "adjclose": [{"adjclose": adjusted}]},
        }
        return closes

    def add_recording(self, path: Path) -> str:
        """Serve a recorded chart response under the symbol that it names, and return that."""
        chart = json.loads(path.read_text(encoding="utf-8"))["chart"]["result"][0]
        self.charts[chart["meta"]["symbol"]] = chart
        return chart["meta"]["symbol"]

    def request(self, method: str, url: str, params: Any = None, **_: Any) -> requests.Response:
        response = requests.Response()
        response.status_code, body = self._answer(url, params or {})
        response.url, response.encoding, response._content = url, "utf-8", body.encode()
        return response

    def _answer(self, url: str, params: dict[str, Any]) -> Answer:
        if "/v7/finance/quote" in url:
            return 200, json.dumps({"quoteResponse": {"result": [], "error": None}})
        if "/v8/finance/chart/" not in url:
            return 200, "crumb"
        symbol = url.partition("/chart/")[2]
        self.asked.append(symbol)
        if isinstance(self.failure, Exception):
            raise self.failure
        if self.failure or symbol not in self.charts:
            return self.failure or NOT_FOUND
        chart = _cut(self.charts[symbol], params.get("period1", -np.inf), params.get("period2", np.inf))
        return 200, json.dumps({"chart": {"result": [chart], "error": None}})


def _cut(chart: dict[str, Any], first: float, last: float) -> dict[str, Any]:
    """yfinance leaves it to the server to keep to the period asked for."""
    rows = [row for row, time in enumerate(chart["timestamp"]) if first <= time < last]
    if not rows:
        return {"meta": chart["meta"], "indicators": {"quote": [{}], "adjclose": [{}]}}
    kept = slice(rows[0], rows[-1] + 1)
    indicators = {
        group: [{name: values[kept] for name, values in columns.items()}]
        for group, (columns,) in chart["indicators"].items()
    }
    return chart | {"timestamp": chart["timestamp"][kept], "indicators": indicators}


def _refuse_network(*_: Any, **__: Any) -> None:
    pytest.fail("A test tried to reach the network.")  # not an Exception, so nothing swallows it


@pytest.fixture
def yahoo(monkeypatch: pytest.MonkeyPatch, tmp_path_factory: pytest.TempPathFactory) -> Iterator[FakeYahoo]:
    """A FakeYahoo that yfinance uses by default, with empty caches, no waits and no network."""
    import curl_cffi
    import yfinance

    fake = FakeYahoo()
    monkeypatch.setenv("PORTFOLIO_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr(download, "sleep", fake.waits.append)
    monkeypatch.setattr(history, "now", lambda: fake.now)
    for owner, name in [(socket.socket, "connect"), (socket, "getaddrinfo"), (curl_cffi.Curl, "perform")]:
        monkeypatch.setattr(owner, name, _refuse_network)
    for module in (yfinance.base, yfinance.data, yfinance.multi, yfinance.scrapers.history):
        monkeypatch.setattr(module, "new_session", lambda: fake)
    # yfinance keeps state for the whole process, and on disk in the user's own cache folder.
    monkeypatch.setattr(yfinance.data.SingletonMeta, "_instances", {})
    monkeypatch.setattr(yfinance.base, "_tz_info_fetch_ctr", 0)
    for getter in ("get_tz_cache", "get_cookie_cache", "get_isin_cache"):
        stored: dict[str, Any] = {}
        in_memory = SimpleNamespace(lookup=stored.get, store=stored.__setitem__)
        monkeypatch.setattr(yfinance.cache, getter, lambda in_memory=in_memory: in_memory)
    yield fake
    yfinance.data.YfData.cache_get.cache_clear()
