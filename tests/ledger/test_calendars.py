"""The exact closes at which each calendar trades."""

import numpy as np
import pandas as pd
import pytest

import portfolio

DATES = [
    "2022-12-28",  # the first purchase
    *("2022-12-29", "2022-12-30"),
    *("2023-01-03", "2023-01-08"),  # Tuesday and Sunday of one week
    *("2023-01-09", "2023-01-31"),
    *("2023-02-01", "2023-02-27"),  # a month opens in the middle of a week
    *("2023-03-01", "2023-03-31"),
    *("2023-04-03", "2023-06-30"),
    "2024-06-28",  # the same month and quarter, a year on
    "2024-12-30",
    "2025-01-02",  # a year opens in the middle of a week
    "2025-04-01",  # the last close, at which nothing trades
]
TRADES = {
    "every": DATES[1:-1],
    "daily": DATES[1:-1],
    "weekly": [
        *("2023-01-03", "2023-01-09", "2023-01-31", "2023-02-27", "2023-03-31"),
        *("2023-04-03", "2023-06-30", "2024-06-28", "2024-12-30"),
    ],
    "monthly": [
        *("2023-01-03", "2023-02-01", "2023-03-01", "2023-04-03"),
        *("2023-06-30", "2024-06-28", "2024-12-30", "2025-01-02"),
    ],
    "quarterly": ["2023-01-03", "2023-04-03", "2024-06-28", "2024-12-30", "2025-01-02"],
    "yearly": ["2023-01-03", "2024-06-28", "2025-01-02"],
    "month-end": [
        *("2022-12-30", "2023-01-31", "2023-02-27", "2023-03-31"),
        *("2023-04-03", "2023-06-30", "2024-06-28", "2024-12-30", "2025-01-02"),
    ],
    "quarter-end": ["2022-12-30", "2023-03-31", "2023-06-30", "2024-06-28", "2024-12-30", "2025-01-02"],
    "year-end": ["2022-12-30", "2023-06-30", "2024-12-30"],
    "never": [],
    4: ["2023-01-08", "2023-02-27", "2023-06-30"],
}


def market(dates, rising):
    prices = pd.DataFrame({"A": 100.0, "B": rising}, pd.to_datetime(dates))
    return portfolio.Market.from_prices(prices)


def trade_dates(dates, **terms):
    """After the first purchase. B always rises, so only a trade brings it back to a half."""
    result = portfolio.backtest(market(dates, 100 * 1.1 ** np.arange(len(dates))), "crp", **terms)
    first, *later = result.wealth.index[:-1][np.isclose(result.weights["B"], 0.5)]
    assert first == result.wealth.index[0]
    return [date for date in dates if pd.Timestamp(date) in later]


@pytest.mark.parametrize("calendar", TRADES)
def test_each_calendar_trades_on_its_dates(calendar):
    assert trade_dates(DATES, rebalance=calendar) == TRADES[calendar]


def test_daily_trades_at_the_first_close_of_each_day():
    hours = ["02 10", "02 16", "03 10", "03 13", "03 16", "04 09", "04 23", "05 00", "05 10", "08 10"]
    dates = [f"2024-01-{hour}:00" for hour in hours]
    assert trade_dates(dates, rebalance="daily") == [
        "2024-01-03 10:00",
        "2024-01-04 09:00",
        "2024-01-05 00:00",
    ]


def test_a_number_counts_from_the_first_purchase():
    assert trade_dates(DATES, rebalance=5, trade_from="2023-01-01") == ["2023-02-27", "2024-06-28"]


def test_a_later_start_and_a_lag_leave_the_calendar_in_place():
    assert trade_dates(DATES, rebalance="yearly", trade_from="2023-02", lag=2) == ["2024-06-28", "2025-01-02"]


@pytest.mark.parametrize(
    ("calendar", "turnover"),
    [
        ("every", 1 / 4 + 1 / 6 + 1 / 10),  # B drifts to 3/4, 1/3 and 3/5 of the wealth
        ("yearly", 1 / 10 + 1 / 10),  # to 3/5 twice
        ("never", 0),
    ],
)
def test_annual_turnover_is_the_one_way_total_over_the_years(calendar, turnover):
    dates = ["2021-01-01", "2021-07-01", "2022-01-01", "2023-01-01", "2029-01-01"]  # 2,922 days: eight years
    summary = portfolio.backtest(
        market(dates, [100, 300, 150, 225, 450]), "crp", rebalance=calendar
    ).summary()
    assert summary["annual_turnover"] == pytest.approx(turnover / 8, abs=1e-14)
    assert summary["turnover"] == pytest.approx(turnover / 4, abs=1e-14)
