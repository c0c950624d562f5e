"""Quoting a table less often, and joining files of different frequencies."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_allclose

import portfolio
from portfolio.data.prices.resampling import resampled
from portfolio.data.quotes import Quotes
from portfolio.errors import DataError, SettingError
from portfolio.market.market import Market, Origin

PERIOD_OF = {
    "daily": lambda moment: moment.date(),
    "weekly": lambda moment: moment.isocalendar()[:2],
    "monthly": lambda moment: (moment.year, moment.month),
}


def loaded(paths, **options):
    return portfolio.load(paths, allow_jumps=True, **options).origin.quotes


def ragged(seed):
    """Prices twice a day, with blanks, blank rows, a late listing, a delisting and a total loss."""
    random = np.random.default_rng(seed)
    values = np.exp(random.normal(0, 0.02, (400, 5)).cumsum(axis=0))
    values[: random.integers(50, 150), 1] = 0
    values[random.integers(250, 350) :, 2] = nan
    values[random.integers(250, 350) :, 3] = 0
    values[100:200, 4] = values[random.random(400) < 0.2] = values[random.random((400, 5)) < 0.3] = nan
    values[0] = [1, 0, 1, 1, 1]
    return pd.DataFrame(values, pd.date_range("2023-11-08 09:30", periods=400, freq="12h"), list("ABCDE"))


def literal(table, frequency, combine):
    periods = {}
    for moment, row in table.iterrows():
        if row.notna().any():
            periods.setdefault(PERIOD_OF[frequency](moment), []).append((moment, row))
    result = {}
    for rows in periods.values():
        quotes = [[row[asset] for _, row in rows if not math.isnan(row[asset])] for asset in table]
        result[rows[-1][0].normalize()] = [combine(own) if own else nan for own in quotes]
    return pd.DataFrame.from_dict(result, orient="index", columns=table.columns)


def same(table, expected):
    assert (list(table.index), list(table)) == (list(expected.index), list(expected))
    assert_allclose(table, expected, rtol=1e-13)


@pytest.mark.parametrize("frequency", PERIOD_OF)
@pytest.mark.parametrize("seed", range(3))
def test_against_a_literal_loop(seed, frequency):
    table = ragged(seed)
    for kind, given, combine in [
        ("prices", table, lambda own: own[-1]),
        ("ratios", table[["A", "C", "E"]], math.prod),
    ]:
        once = resampled(Quotes(given.iloc[::-1], kind), frequency)
        same(once.table.dropna(how="all"), literal(given, frequency, combine))
        assert f"resampled {frequency}" in once.notes[-1]
        twice = resampled(once, frequency)
        assert (twice.digest(), twice.notes) == (once.digest(), once.notes)


@pytest.mark.parametrize("frequency", ["weekly", "monthly"])
def test_ratios_give_the_market_that_their_prices_give(frequency):
    prices = ragged(0).interpolate(limit_area="inside").iloc[::2]
    prices["B"] = prices["B"].where(prices["B"] > 0)
    ratios = (prices / prices.shift()).fillna({"B": 0, "D": 1})  # padded before a listing and after a loss
    ratios.iloc[0] = nan
    from_prices, from_ratios = (
        Market.build(Origin(resampled(quotes, frequency)), common_start=False)
        for quotes in (Quotes(prices, "prices"), Quotes(ratios, "ratios"))
    )
    same(from_ratios.ratios, from_prices.ratios)
    assert (from_ratios.status == from_prices.status).all()
    assert from_ratios.table.min() == 0


def test_compounding_does_not_hide_a_zero_that_is_quoted_again():
    table = pd.DataFrame({"A": [1.1, 0, 1.2]}, pd.date_range("2024-01-01", periods=3))
    with pytest.raises(DataError, match="A falls to zero on 2024-01-02"):
        resampled(Quotes(table, "ratios"), "monthly")


def test_a_stated_year_does_not_outlive_its_periods():
    assert resampled(Quotes(ragged(0), "prices", periods_per_year=730), "weekly").periods_per_year is None


def test_refusals():
    quotes = Quotes(pd.DataFrame({"A": [1.0, 2, 3]}, pd.date_range("2024", periods=3, freq="ME")), "prices")
    with pytest.raises(DataError, match=r"is monthly, so it cannot be made weekly\. Pass --resample monthly"):
        resampled(quotes, "weekly")
    with pytest.raises(SettingError, match="Did you mean 'monthly'"):
        resampled(quotes, "month")
    with pytest.raises(DataError, match="needs dates"):
        resampled(replace(quotes, table=quotes.table.reset_index(drop=True)), "daily")


@pytest.fixture
def file(tmp_path):
    def file(name, dates, values, asset=None):
        path = tmp_path / f"{name}.csv"
        pd.DataFrame({asset or name: values}, pd.to_datetime(dates).rename("date")).to_csv(path)
        return path

    return file


DAYS = pd.bdate_range("2024-01-01", "2024-03-31")  # the last is Friday the 29th


@pytest.mark.parametrize(
    "months", [["2024-01-31", "2024-02-29", "2024-03-31"], ["2024-01", "2024-02", "2024-03"]]
)
def test_daily_and_monthly_files_join(file, tmp_path, months):
    pd.DataFrame({"date": months, "M": [5, 6, 7]}).to_csv(tmp_path / "M.csv", index=False)
    paths = [file("D", DAYS, DAYS.day_of_year), tmp_path / "M.csv"]
    with pytest.raises(DataError, match="Pass --resample monthly"):
        loaded(paths, kind="prices")
    with pytest.raises(DataError, match=r"M\.csv: The data is monthly"):
        loaded(paths, kind="prices", resample="daily")
    expected = pd.DataFrame(
        {"D": [31, 60, 89], "M": [5, 6, 7]}, pd.to_datetime(["2024-01-31", "2024-02-29", "2024-03-31"])
    )
    same(loaded(paths, kind="prices", resample="monthly").table, expected)


def test_intraday_and_daily_files_join(file):
    hours = pd.date_range("2024-01-01", periods=48, freq="h")
    paths = [file("H", hours, np.arange(100, 148)), file("D", DAYS[:2], [5, 6])]
    with pytest.raises(DataError, match="Pass --resample daily"):
        loaded(paths, kind="prices")
    expected = pd.DataFrame({"H": [123, 147], "D": [5, 6]}, DAYS[:2])
    same(loaded(paths, kind="prices", resample="daily").table, expected)


def test_returns_that_go_on_in_another_file_are_compounded_once(file):
    months = pd.date_range("2024", periods=3, freq="MS")
    halves = [file("early", DAYS[:30], 1.01, "A"), file("late", DAYS[28:], 1.01, "A")]
    table = loaded(
        [*halves, file("M", months + pd.offsets.MonthEnd(), 1.5)], kind="ratios", resample="monthly"
    ).table
    assert_allclose(table, [[1.01**23, 1.5], [1.01**21, 1.5], [1.01**21, 1.5]])
    with pytest.raises(DataError, match="Both hold returns of A"):
        loaded([halves[0], file("again", months, 1.2, "A")], kind="ratios", resample="monthly")
