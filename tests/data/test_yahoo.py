"""Downloads: the prices that come back, and the error when none do."""

import logging
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import requests

import portfolio
from portfolio.data.prices.yahoo import download, fetch_quotes
from portfolio.data.yahoo import OutageError, RateLimitError, UnknownTickerError
from portfolio.errors import DataError, SettingError
from tests.fake_yahoo import DROPPED, RATE_LIMIT, SERVER_ERROR, chart_error

day = pd.Timestamp


def test_whole_adjusted_histories_come_in_the_order_asked(yahoo):
    old, young = (
        yahoo.add("ZZZ", start="1965-01-04", end="1972-12-29"),
        yahoo.add("AAA", start="1972-06-01", end="1973-02-01"),
    )
    quotes = fetch_quotes(["zzz", " AAA"], start=day("1972-07-03"), end=day("1972-08-01"))
    assert (quotes.kind, list(quotes.table)) == ("prices", ["ZZZ", "AAA"])
    assert quotes.table["ZZZ"].dropna().to_dict() == old.to_dict()
    assert quotes.table["AAA"].dropna().to_dict() == young.to_dict()


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "Europe/Berlin", "America/Los_Angeles"])
def test_dates_are_the_exchanges_own_and_blank_closes_are_dropped(yahoo, zone):
    yahoo.add("AAA", [1, np.nan, 3], start="2020-03-02", zone=zone)
    assert fetch_quotes("AAA").table["AAA"].to_dict() == {day("2020-03-02"): 1, day("2020-03-04"): 3}


@pytest.mark.parametrize(("time", "last"), [("08:00", 2), ("13:00", 2), ("16:10", 2), ("16:31", 3)])
def test_todays_bar_counts_only_after_the_close(yahoo, time, last):
    yahoo.now = day(f"2020-03-04 {time}", tz="America/New_York").tz_convert("UTC")
    yahoo.add("AAA", [1, 2, 3], start="2020-03-02")
    assert fetch_quotes(["AAA"]).table["AAA"].iloc[-1] == last


def test_an_exchange_that_is_still_open_does_not_look_delisted(yahoo):
    yahoo.now = day("2020-03-04 18:00", tz="UTC")
    yahoo.add("OPEN", [1, 2, 3], start="2020-03-02")
    yahoo.add("SHUT", [4, 5, 6], start="2020-03-02", zone="Europe/Berlin")
    quotes = fetch_quotes(["SHUT", "OPEN"])
    assert quotes.table.to_numpy().tolist() == [[4, 1], [5, 2]]
    assert "after 2020-03-03 are left out, because OPEN" in quotes.notes[-1]
    assert fetch_quotes(["SHUT", "OPEN"], end=day("2020-03-03")).table["SHUT"].iloc[-1] == 6
    yahoo.add("NEW", [7], start="2020-03-04", zone="Europe/Berlin")
    with pytest.raises(DataError, match="NEW has no price to use up to 2020-03-03"):
        fetch_quotes(["NEW", "OPEN"])


def test_a_dead_ticker_does_not_cut_the_others(yahoo):
    yahoo.now = day("2020-02-03 15:00", tz="UTC")
    yahoo.add("DEAD", end="2020-01-31")
    yahoo.now = day("2021-01-01 15:00", tz="UTC")
    yahoo.add("LIVE")
    assert fetch_quotes(["DEAD", "LIVE"]).table.index[-1] == day("2020-12-31")


def test_a_ticker_needs_a_price_in_the_window_and_its_end_is_inclusive(yahoo):
    yahoo.add("AAA", [1, 2], start="2020-03-02")
    assert len(fetch_quotes(["AAA"], end=day("2020-03-02")).table) == 2
    with pytest.raises(DataError, match=r"AAA has no price up to 2020-03-01.*2020-03-02 to 2020-03-03"):
        fetch_quotes(["AAA"], end=day("2020-03-01"))
    with pytest.raises(DataError, match="AAA has no price from 2020-03-04"):
        fetch_quotes(["AAA"], start=day("2020-03-04"))


def test_other_bar_sizes_are_refused(yahoo):
    yahoo.add("AAA")
    yahoo.charts["AAA"]["meta"]["dataGranularity"] = "1mo"
    with pytest.raises(DataError, match="1mo bars for AAA"):
        fetch_quotes(["AAA"])


def test_a_missing_dividend_adjustment_is_noted(yahoo):
    yahoo.add("AAA", [1, 2, 3])
    chart = yahoo.charts["AAA"]
    yahoo.add_event("AAA", "dividends", 1, 0.1)
    assert "dividends" not in " ".join(fetch_quotes(["AAA"]).notes)
    del chart["indicators"]["adjclose"]
    for refresh in (True, False):
        assert "did not adjust AAA" in " ".join(fetch_quotes(["AAA"], refresh=refresh).notes)


def test_every_unknown_ticker_is_named(yahoo):
    yahoo.add("AAA")
    yahoo.add("EMPTY", [])
    with pytest.raises(UnknownTickerError, match="no prices for NOPE, EMPTY, NIX, NADA:"):
        fetch_quotes(["NOPE", "AAA", "EMPTY", "NIX", "NADA"])
    assert not yahoo.waits


def test_an_unknown_ticker_is_recognised_when_the_quote_service_refuses(yahoo, monkeypatch):
    answer = yahoo._answer
    monkeypatch.setattr(
        yahoo, "_answer", lambda url, params: (401, "{}") if "/v7/" in url else answer(url, params)
    )
    with pytest.raises(UnknownTickerError):
        fetch_quotes(["NOPE"])


@pytest.mark.parametrize("text", ["../x", "AAA#2", "AAA?range=1d", "AAA BBB", ".."])
def test_text_that_would_change_the_url_is_never_sent(yahoo, text):
    with pytest.raises(UnknownTickerError):
        fetch_quotes([text])
    assert not yahoo.asked


def test_a_rate_limit_is_retried_with_growing_waits_and_then_stops_the_run(yahoo):
    yahoo.failure = RATE_LIMIT
    with pytest.raises(RateLimitError, match="refused AAA 4 times"):
        fetch_quotes(["AAA", "BBB"])
    assert yahoo.waits == [2, 8, 30]
    assert set(yahoo.asked) == {"AAA"}


def test_a_rate_limit_that_passes_is_survived(yahoo, monkeypatch, capsys):
    yahoo.add("AAA", [1, 2])
    yahoo.failure = RATE_LIMIT
    monkeypatch.setattr(download, "sleep", lambda seconds: setattr(yahoo, "failure", None))
    assert fetch_quotes(["AAA"]).table["AAA"].tolist() == [1, 2]
    assert "AAA again in 2 s" in capsys.readouterr().err


@pytest.mark.parametrize(
    "failure",
    [
        requests.ConnectionError("no route"),
        requests.Timeout("slow"),
        SERVER_ERROR,
        (200, "<html>Will be right back</html>"),
        (404, "<html>A proxy's own page</html>"),
        (200, "{}"),
        chart_error(500, "Internal Server Error", "Try later"),
    ],
)
def test_an_outage_is_not_an_unknown_ticker_and_is_not_remembered(yahoo, failure):
    yahoo.add("AAA", [1, 2])
    for _ in range(2):  # yfinance takes another path once it knows the time zone
        yahoo.failure = failure
        with pytest.raises(OutageError, match="no usable answer for AAA"):
            fetch_quotes(["AAA"], refresh=True)
        yahoo.failure = None
        assert fetch_quotes(["AAA"]).table["AAA"].tolist() == [1, 2]


@pytest.mark.parametrize(
    ("tickers", "options", "message"),
    [
        ([], {}, "empty"),
        (["AAA", " "], {}, "empty"),
        (["AAA", "aaa"], {}, "AAA more than once"),
        (["AAA"], {"refresh": True, "offline": True}, "one of them"),
        (["AAA"], {"currency": "euro"}, "three-letter"),
    ],
)
def test_bad_settings_are_refused_before_any_request(yahoo, tickers, options, message):
    with pytest.raises(SettingError, match=message):
        fetch_quotes(tickers, **options)
    assert not yahoo.asked


def test_yfinance_is_left_as_found(yahoo):
    import yfinance

    with pytest.raises(UnknownTickerError, match="for NOPE:"):
        fetch_quotes(["NOPE"])
    assert yfinance.config.debug.hide_exceptions is True
    assert logging.getLogger("yfinance").level == logging.NOTSET


@pytest.mark.parametrize("blank", [np.nan, 0])
@pytest.mark.parametrize("count", [1, 3])
def test_blank_latest_bars_are_late_data_and_are_asked_for_again(yahoo, blank, count):
    yahoo.now = day("2020-03-06 23:00", tz="UTC")
    closes = [10, 10.1, 10.2, 10.3, 10.4]
    yahoo.add("LIVE", closes, start="2020-03-02")
    yahoo.add("LATE", closes[:-count] + [blank] * count, start="2020-03-02")
    for offline in (False, True):
        quotes = fetch_quotes(["LIVE", "LATE"], offline=offline)
        assert quotes.table.to_dict("list") == {"LIVE": closes[:-count], "LATE": closes[:-count]}
        assert "left out, because LATE" in quotes.notes[-1]
    yahoo.add("LATE", closes, start="2020-03-02")
    assert fetch_quotes(["LIVE", "LATE"]).table["LATE"].tolist() == closes


def test_months_of_blank_bars_do_not_cut_the_others(yahoo):
    yahoo.now = day("2020-12-31 23:00", tz="UTC")
    closes = yahoo.add("LIVE")
    yahoo.add("DEAD", closes.where(closes.index < "2020-06-01"))
    assert fetch_quotes(["DEAD", "LIVE"]).table.index[-1] == day("2020-12-31")


def test_a_zero_is_no_quote(yahoo):
    yahoo.add("AAA", [10, 0, 11, 12.1])
    assert "no quote: AAA (first on 2020-01-02)" in fetch_quotes(["AAA"]).notes[-1]
    assert portfolio.load(tickers=["AAA"]).table[:, 0] == pytest.approx([1.1, 1.1])


def test_the_remedies_for_a_negative_close_work(yahoo):
    yahoo.add("AAA", [10, 11, -3, 10, 12], start="2020-03-02")
    with pytest.raises(DataError, match="--start after 2020-03-04 or an --end before 2020-03-04"):
        portfolio.load(tickers=["AAA"])
    assert portfolio.load(tickers=["AAA"], start="2020-03-05").table[:, 0] == pytest.approx([1.2])
    assert portfolio.load(tickers=["AAA"], end="2020-03-03").table[:, 0] == pytest.approx([1.1])


def test_a_long_list_of_unknown_tickers_is_not_cut_short(yahoo):
    symbols = [f"NO{number}" for number in range(10)]
    with pytest.raises(UnknownTickerError, match=", ".join(symbols)):
        fetch_quotes(symbols)


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (SERVER_ERROR, "HTTP 500"),
        (chart_error(503, "Not Found", ""), "HTTP 503"),
        (DROPPED, "ConnectionError"),
    ],
)
def test_an_outage_is_retried_and_its_cause_is_given(yahoo, monkeypatch, failure, cause):
    yahoo.add("AAA", [1, 2])
    yahoo.failure = failure
    with pytest.raises(OutageError, match=cause):
        fetch_quotes(["AAA"])
    assert yahoo.waits == [1, 2, 4]
    monkeypatch.setattr(download, "sleep", lambda seconds: setattr(yahoo, "failure", None))
    assert fetch_quotes(["AAA"]).table["AAA"].tolist() == [1, 2]


def test_a_cached_run_does_not_import_yfinance(yahoo):
    yahoo.add("AAA")
    fetch_quotes(["AAA"])
    script = (
        "import sys; from portfolio.data.prices.yahoo import fetch_quotes;"
        "print(len(fetch_quotes(['AAA'], offline=True).table), 'yfinance' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["262", "False"]


def test_a_download_leaves_the_callers_yfinance_session_in_place(yahoo):
    import yfinance

    own = requests.Session()
    own.request = yahoo.request
    yahoo.add("AAA", [10, 11, 12])
    yfinance.Ticker("AAA", session=own)
    download.download("AAA")
    assert yfinance.data.YfData()._session is own
