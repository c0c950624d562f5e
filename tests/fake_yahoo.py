"""A stand-in for Yahoo on 127.0.0.1 that the real yfinance code talks to, and the `yahoo` fixture.

def test_something(yahoo):
    closes = yahoo.add("AAA")  # a random walk over the weekdays of 2020
    yahoo.add("BBB.DE", [10, 11, 12], start="2020-03-02", currency="EUR", zone="Europe/Berlin")
"""

import json
import socket
import threading
import zlib
from collections.abc import Iterator, Sequence
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import numpy as np
import pandas as pd
import pytest
import requests

from portfolio.data.prices.yahoo import download, history

OPENING = pd.Timedelta(hours=9, minutes=30)
BELL = pd.Timedelta(hours=16)
Answer = tuple[int, str]  # status and body


def chart_error(status: int, code: str, description: str) -> Answer:
    error = {"code": code, "description": description}
    return status, json.dumps({"chart": {"result": None, "error": error}})


NOT_FOUND = chart_error(404, "Not Found", "No data found, symbol may be delisted")
RATE_LIMIT = (429, "Too Many Requests")
SERVER_ERROR = (500, "<html>Internal Server Error</html>")
DROPPED = (0, "")  # the server hangs up without an answer


class FakeYahoo(requests.Session):
    """The server's data, and a session that sends it every request meant for Yahoo."""

    def __init__(self) -> None:
        super().__init__()
        self.trust_env = False  # no proxy
        self.server = HTTPServer(("127.0.0.1", 0), _Handler)
        self.server.answer = lambda path, params: self._answer(path, params)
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
        plain: Sequence[float] | None = None,
    ) -> pd.Series:
        """Serve these adjusted closes on weekdays from `start`, or a walk seeded by the symbol up to `end`.

        A Series keeps its own dates. The exchange trades from 9:30 to 16:00, and its state is that at `now`.
        `plain` is Yahoo's Close; by default it is twice the adjusted, so that reading the wrong one shows.
        """
        if closes is None:
            generator = np.random.default_rng(zlib.crc32(symbol.encode()))
            closes = 100 * np.exp(generator.normal(0.0003, 0.01, len(pd.bdate_range(start, end))).cumsum())
        if not isinstance(closes, pd.Series):
            closes = pd.Series(closes, pd.bdate_range(start, periods=len(closes)), dtype=float)
        adjusted, plain = _nullable(closes), _nullable(2 * closes if plain is None else plain)
        quote = dict.fromkeys(("open", "high", "low", "close"), plain) | {
            "volume": [close and 1000 for close in plain]
        }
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

    def add_event(self, symbol: str, kind: str, row: int, size: float) -> None:
        """List one of "dividends", "capitalGains" or "splits" on the bar at `row`."""
        chart = self.charts[symbol]
        time = chart["timestamp"][row]
        event = {"numerator": size, "denominator": 1} if kind == "splits" else {"amount": size}
        chart.setdefault("events", {}).setdefault(kind, {})[str(time)] = event | {"date": time}
        if kind == "capitalGains":
            chart["meta"]["instrumentType"] = "MUTUALFUND"

    def add_recording(self, path: Path) -> str:
        """Serve a recorded chart response under the symbol that it names, and return that."""
        chart = json.loads(path.read_text(encoding="utf-8"))["chart"]["result"][0]
        self.charts[chart["meta"]["symbol"]] = chart
        return chart["meta"]["symbol"]

    def request(self, method: str, url: str, params: Any = None, **_: Any) -> requests.Response:
        if isinstance(self.failure, Exception):
            raise self.failure
        local = f"http://127.0.0.1:{self.server.server_port}{urlsplit(url).path}"
        return super().request(method, local, params=dict(params or {}), timeout=30)

    def _answer(self, url: str, params: dict[str, Any]) -> Answer:
        if "/v7/finance/quote" in url:
            return 200, json.dumps({"quoteResponse": {"result": [], "error": None}})
        if "/v8/finance/chart/" not in url:
            return 200, "crumb"
        symbol = url.partition("/chart/")[2]
        self.asked.append(symbol)
        if self.failure or symbol not in self.charts:
            return self.failure or NOT_FOUND
        first, last = float(params.get("period1", "-inf")), float(params.get("period2", "inf"))
        chart = _cut(self.charts[symbol], first, last)
        return 200, json.dumps({"chart": {"result": [chart], "error": None}})


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        url = urlsplit(self.path)
        status, body = self.server.answer(unquote(url.path), dict(parse_qsl(url.query)))
        if (status, body) != DROPPED:
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_: Any) -> None:
        pass


def _nullable(closes: Sequence[float] | pd.Series) -> list[float | None]:
    return [None if np.isnan(close) else float(close) for close in closes]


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


def _allow_only(monkeypatch: pytest.MonkeyPatch, address: tuple[str, int]) -> None:
    connect, look_up = socket.socket.connect, socket.getaddrinfo
    monkeypatch.setattr(
        socket.socket, "connect", lambda self, to: connect(self, to) if to == address else _refuse_network()
    )
    monkeypatch.setattr(
        socket,
        "getaddrinfo",
        lambda *to, **how: look_up(*to, **how) if to[:2] == address else _refuse_network(),
    )


@pytest.fixture
def yahoo(monkeypatch: pytest.MonkeyPatch, tmp_path_factory: pytest.TempPathFactory) -> Iterator[FakeYahoo]:
    """A FakeYahoo that yfinance uses by default, with empty caches, no waits and no other network."""
    import curl_cffi
    import yfinance

    fake = FakeYahoo()
    monkeypatch.setenv("PORTFOLIO_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setattr(download, "sleep", fake.waits.append)
    monkeypatch.setattr(history, "now", lambda: fake.now)
    monkeypatch.setattr(curl_cffi.Curl, "perform", _refuse_network)
    _allow_only(monkeypatch, fake.server.server_address)
    for module in (yfinance.base, yfinance.data, yfinance.multi, yfinance.scrapers.history):
        monkeypatch.setattr(module, "new_session", lambda: fake)
    # yfinance keeps state for the whole process, and on disk in the user's own cache folder.
    monkeypatch.setattr(yfinance.data.SingletonMeta, "_instances", {})
    monkeypatch.setattr(yfinance.base, "_tz_info_fetch_ctr", 0)
    for getter in ("get_tz_cache", "get_cookie_cache", "get_isin_cache"):
        stored: dict[str, Any] = {}
        in_memory = SimpleNamespace(lookup=stored.get, store=stored.__setitem__)
        monkeypatch.setattr(yfinance.cache, getter, lambda in_memory=in_memory: in_memory)
    threading.Thread(target=fake.server.serve_forever, args=(0.01,), daemon=True).start()
    yield fake
    fake.server.shutdown()
    fake.server.server_close()
    yfinance.data.YfData.cache_get.cache_clear()
