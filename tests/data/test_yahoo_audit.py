"""Adjusted closes against Yahoo's own dividends, capital gains and splits."""

import numpy as np
import pandas as pd
import pytest

from portfolio.data.prices.yahoo import fetch_quotes

ROW = 40
DATES = pd.bdate_range("2020-01-01", periods=80)
BEFORE = np.arange(80) < ROW


def serve(yahoo, *, move=1.008, paid=0.0, applied=0.0, currency="USD", **events):
    """A close of 100 is followed by a true `move`, of which `paid` goes out. Yahoo adjusts for `applied`."""
    walk = np.exp(np.random.default_rng(1).normal(0, 0.01, 80).cumsum())
    plain = np.where(BEFORE, 100 * walk / walk[ROW - 1], (100 - paid) * move * walk / walk[ROW])
    yahoo.add("AAA", plain * np.where(BEFORE, 1 - applied / 100, 1), plain=plain, currency=currency)
    for kind, size in events.items():
        yahoo.add_event("AAA", kind, ROW, size)
    return plain


@pytest.mark.parametrize(
    "case",
    [
        {"paid": 2, "applied": 2, "dividends": 2},
        {"paid": 0.834, "applied": 0.834, "dividends": 0.83},
        {"paid": 6, "applied": 6, "dividends": 1, "capitalGains": 5},
        {"paid": 9, "applied": 9, "dividends": 5, "capitalGains": 4},
        {"paid": 5, "applied": 5, "dividends": 5, "capitalGains": 4},
        {"paid": 0.8, "applied": 0.8, "dividends": 0.5, "capitalGains": 0.3, "move": 1.03},
        {"paid": 2, "applied": 2, "dividends": 2, "currency": "GBp"},
        {"paid": 2, "applied": 2, "dividends": 0.02, "currency": "GBp"},
        {"paid": 2, "applied": 2, "dividends": 200, "currency": "GBp"},
        {"move": 0.5},
        {"splits": 2},
        {"paid": 1.3, "applied": 1.3, "dividends": 6.5, "splits": 5},  # listed for an old share
        {"splits": 1.02, "move": 0.98},
        {"splits": 0.1, "move": 0.6},
    ],
    ids=str,
)
def test_sound_prices_raise_no_alarm(yahoo, case):
    serve(yahoo, **case)
    quotes = fetch_quotes(["AAA"])
    assert (quotes.mismatches, quotes.adjusted) == ((), {"AAA"})


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"paid": 2, "dividends": 2}, "0.00% of the price"),
        ({"paid": 2, "applied": 4, "dividends": 2}, "bear out 2.00%"),
        ({"paid": 1.3, "applied": 6.5, "dividends": 6.5, "splits": 5}, "bear out 1.30%"),
        ({"applied": 3}, "bear out 0.00%"),
        ({"paid": 5, "applied": 1, "dividends": 1, "capitalGains": 4}, "bear out 5.00%"),
        ({"paid": 3.2, "applied": 5.7, "dividends": 3.2, "capitalGains": 2.5}, "bear out 3.20%"),
        ({"paid": 0.5, "applied": 1, "dividends": 0.5, "capitalGains": 0.5}, "bear out 0.50%"),
        ({"paid": 2, "applied": 0.02, "dividends": 2, "currency": "GBp"}, "bear out 2.00%"),
        ({"paid": 0.5, "applied": 50, "dividends": 50, "currency": "GBp"}, "bear out 0.50%"),
        ({"paid": 50, "splits": 2}, "not adjusted for the 2-for-1"),
        ({"paid": -100, "splits": 2}, "adjusted twice"),
        ({"paid": -900, "splits": 0.1}, "not adjusted"),
    ],
    ids=str,
)
def test_a_mismatchs_factor_restores_the_true_move(yahoo, case, reason):
    serve(yahoo, **case)
    for offline in (False, True):
        quotes = fetch_quotes(["AAA"], offline=offline)
        (mismatch,), closes = quotes.mismatches, quotes.table["AAA"]
        assert (mismatch.asset, mismatch.date) == ("AAA", DATES[ROW])
        assert closes.iloc[ROW] / closes.iloc[ROW - 1] / mismatch.factor == pytest.approx(1.008)
        assert reason in mismatch.reason


@pytest.mark.parametrize("days", [-2, 2])
def test_a_split_listed_some_days_off_its_jump_is_found(yahoo, days):
    serve(yahoo, paid=50)
    yahoo.add_event("AAA", "splits", ROW + days, 2)
    (mismatch,) = fetch_quotes(["AAA"]).mismatches
    assert (mismatch.date, mismatch.factor) == (DATES[ROW], pytest.approx(0.5))


@pytest.mark.parametrize(
    ("case", "undone", "mismatches"),
    [({}, 2, 0), ({"paid": 50}, 1, 1), ({"paid": -100}, 4, 1), ({"paid": 50, "applied": 50}, 1, 0)],
)
def test_traded_closes_undo_a_split_as_often_as_yahoo_applied_it(yahoo, case, undone, mismatches):
    plain = serve(yahoo, splits=2, **case)
    quotes = fetch_quotes(["AAA"])
    assert quotes.traded["AAA"].tolist() == pytest.approx(plain * np.where(BEFORE, undone, 1))
    assert len(quotes.mismatches) == mismatches


def test_a_split_in_todays_open_session_is_undone_too(yahoo):
    yahoo.now = pd.Timestamp("2020-01-03 18:00", tz="UTC")
    yahoo.add("AAA", [50, 51, 52], plain=[50, 51, 52])
    yahoo.add_event("AAA", "splits", 2, 2)
    assert fetch_quotes(["AAA"]).traded["AAA"].tolist() == [100, 102]


def test_a_dividend_on_a_blank_day_belongs_to_the_next_close(yahoo):
    yahoo.add("AAA", [98, np.nan, 99], plain=[100, np.nan, 99])
    yahoo.add_event("AAA", "dividends", 1, 2)
    assert not fetch_quotes(["AAA"]).mismatches


def test_the_rounding_of_tiny_prices_is_no_mismatch(yahoo):
    plain = np.linspace(0.0002, 0.0003, 30).round(6)
    yahoo.add("AAA", (0.37 * plain).round(6), plain=plain)
    assert not fetch_quotes(["AAA"]).mismatches
