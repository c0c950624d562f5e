"""Conversion into one currency."""

import numpy as np
import pandas as pd
import pytest

from portfolio.data.prices.yahoo import fetch_quotes
from portfolio.errors import DataError


@pytest.fixture
def mixed(yahoo):
    yahoo.add("US", [10, 10, 10])
    yahoo.add("UK", [200, 300, 400], currency="GBp", zone="Europe/London")
    yahoo.add("GBPUSD=X", [2, 3, 4], zone="Europe/London")
    yahoo.add("USDGBP=X", [0.5, 0.25, 0.125], currency="GBP", zone="Europe/London")
    return yahoo


@pytest.mark.parametrize(
    ("tickers", "currency", "expected"),
    [
        (["US", "UK"], None, {"US": [10, 10, 10], "UK": [4, 9, 16]}),
        (["UK", "US"], None, {"UK": [200, 300, 400], "US": [500, 250, 125]}),
        (["US", "UK"], "gbp", {"US": [5, 2.5, 1.25], "UK": [2, 3, 4]}),
        (["US"], "GBp", {"US": [500, 250, 125]}),
    ],
)
def test_prices_go_into_the_first_tickers_currency_or_the_one_asked(mixed, tickers, currency, expected):
    for offline in (False, True):
        assert fetch_quotes(tickers, currency=currency, offline=offline).table.to_dict("list") == expected


def test_traded_closes_are_in_the_tables_currency(mixed):
    quotes = fetch_quotes(["US", "UK"])
    assert quotes.currencies == {"US": "USD", "UK": "USD"}
    assert quotes.traded["UK"].tolist() == pytest.approx([8, 18, 32])


def test_the_conversion_is_noted(mixed):
    assert fetch_quotes(["US", "UK"]).notes == (
        "Adjusted daily closes from Yahoo, in USD.",
        "Converted UK from GBp (1/100 GBP) to USD at Yahoo's daily GBPUSD=X rate.",
    )


@pytest.mark.parametrize(("part", "whole"), [("GBp", "GBP"), ("ZAc", "ZAR"), ("ILA", "ILS")])
def test_hundredths_need_no_rate(yahoo, part, whole):
    yahoo.add("AAA", [250], currency=part)
    assert fetch_quotes(["AAA"], currency=whole).table["AAA"].tolist() == [2.5]


@pytest.mark.parametrize("missing", [np.nan, 0])
def test_a_day_with_no_rate_takes_the_one_before(mixed, missing):
    mixed.add("GBPUSD=X", [2, missing, 4])
    assert fetch_quotes(["US", "UK"]).table["UK"].tolist() == [4, 6, 16]


def test_prices_older_than_the_rates_need_a_later_start(mixed):
    mixed.add("GBPUSD=X", [3, 4], start="2020-01-02")
    with pytest.raises(DataError, match=r"UK has prices from 2020-01-01.*--start 2020-01-02"):
        fetch_quotes(["US", "UK"])
    quotes = fetch_quotes(["US", "UK"], start=pd.Timestamp("2020-01-02"))
    np.testing.assert_array_equal(quotes.table["UK"], [np.nan, 9, 16])
    assert "left out before its first rate, 2020-01-02" in quotes.notes[-1]


def test_old_rates_are_noted_and_then_refused(mixed):
    mixed.add("UK", currency="GBp")
    quotes = fetch_quotes(["US", "UK"], end=pd.Timestamp("2020-01-15"))
    assert "On 2020-01-15 the latest GBPUSD=X rate is 12 days old" in quotes.notes[-1]
    assert quotes.table["UK"].last_valid_index() == pd.Timestamp("2020-12-31")
    with pytest.raises(DataError, match="too old to convert UK"):
        fetch_quotes(["US", "UK"])


def test_a_pair_that_yahoo_lacks_is_named(mixed):
    with pytest.raises(DataError, match="no exchange rate USDXYZ=X, which US needs"):
        fetch_quotes(["US"], currency="XYZ")


def test_an_unnamed_currency_is_not_guessed(mixed):
    mixed.add("ODD", [1, 2], currency=None)
    assert fetch_quotes(["ODD"]).table["ODD"].tolist() == [1, 2]
    with pytest.raises(DataError, match="no currency for ODD"):
        fetch_quotes(["US", "ODD"])
