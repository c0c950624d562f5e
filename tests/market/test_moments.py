"""Joins go by when a row was known, however it is labelled."""

import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio import DataError, Market
from portfolio.data.tables import read_deposits
from portfolio.market.aligning import NEVER, deposit_closes
from portfolio.market.benchmark import align
from portfolio.market.listings import GAP, QUOTED, UNLISTED
from tests.markets import walk_prices

MONTHS = pd.period_range("2019-01", periods=30, freq="M")
LABELS = {
    "last day": MONTHS.strftime("%Y-%m-%d"),
    "first day": MONTHS.strftime("%Y-%m-01"),
    "month": MONTHS.strftime("%Y-%m"),
    "digits": MONTHS.strftime("%Y%m"),
}


def saved(table, path):
    table.rename_axis("date").to_csv(path)
    return path


@pytest.mark.parametrize("label", ["2024-02", "202402", "Feb 2024", "2024Q1", "2024"])
def test_a_period_closes_at_its_end_and_keeps_its_label(label, tmp_path):
    earlier = label.replace("2024", "2023")
    (tmp_path / "p.csv").write_text(f"date,close\n{earlier},10\n{label},11\n")
    market = portfolio.load(tmp_path / "p.csv")
    period = pd.Period({"2024Q1": "2024Q1", "2024": "2024"}.get(label, "2024-02"))
    assert (market.index[-1], market.moments[-1]) == (period.start_time, period.end_time.normalize())


def test_first_days_are_bars_only_if_some_fall_on_a_weekend():
    def market(*dates):
        return Market.from_prices(pd.Series(10.0, pd.to_datetime(dates)))

    weekdays = market("2024-01-01", "2024-02-01", "2024-03-01")
    assert weekdays.moments.equals(weekdays.index)
    bars = market("2024-05-01", "2024-06-01", "2024-07-01", "2024-07-12")
    assert list(bars.moments.strftime("%m-%d")) == ["05-31", "06-30", "07-12", "07-12"]
    assert bars.until(2).since(1).moments.equals(bars.moments[1:3])
    assert "that month's last close" in bars.notes[0]
    assert str(market("2023-01-01", "2023-04-01").moments[-1].date()) == "2023-06-30"


@pytest.mark.parametrize("seed", range(2))
def test_relabelling_changes_no_figure_that_depends_on_a_join(seed, tmp_path):
    random = np.random.default_rng(seed)
    days = pd.date_range("2018-12-01", "2021-07-31")
    daily = walk_prices(len(days) - 1, 4, seed, volatility=0.01).set_axis(days)
    monthly = daily.loc[pd.to_datetime(LABELS["last day"])]

    def some_days(count):
        return days[np.sort(random.choice(np.arange(70, len(days) - 70), count, replace=False))]

    weights = pd.DataFrame(random.dirichlet([1, 1], 8), some_days(8), ["S0", "S1"])
    terms = {
        "benchmark": saved(daily[["S0"]].set_axis(["index"], axis=1), tmp_path / "index.csv"),
        "risk_free": pd.Series(random.uniform(1, 9, len(days)), days),
        "cash": pd.Series(random.uniform(1, 9, len(days)), days),
        "universe": pd.DataFrame({"asset": list(daily), "start": None, "end": [None, None, *some_days(2)]}),
        "signals": pd.DataFrame({"state": random.integers(2, size=len(days))}, days),
        "deposit": pd.Series(random.uniform(100, 900, 12), some_days(12)),
        "capital": 1000,
        "trade_from": str(days[random.integers(70, 200)].date()),
    }
    other = saved(monthly[["S3"]], tmp_path / "other.csv")
    figures = []
    for labels in LABELS.values():
        market = portfolio.load([saved(monthly.iloc[:, :3].set_axis(labels), tmp_path / "p.csv"), other])
        alone = portfolio.load(saved(monthly.set_axis(labels), tmp_path / "p.csv"))
        assert market.moments.equals(alone.moments)
        np.testing.assert_array_equal(market.table, alone.table)
        figures.append([])
        for strategy in (weights, "by-state"):
            result = portfolio.backtest(alone, strategy, **terms)
            versus = result.versus
            figures[-1] += [
                *result.wealth,
                *result.value,
                versus["beta"],
                versus["alpha"],
                result.summary()["sharpe"],
            ]
    for relabelled in figures[1:]:
        assert relabelled == pytest.approx(figures[0], rel=1e-12)


def test_a_benchmarks_missing_days_do_not_bend_beta():
    fund = walk_prices(60, 1)
    index = fund["S0"].drop(fund.index[[5, 6, 20, 41]]).rename("index")
    versus = portfolio.backtest(Market.from_prices(fund), "bah", benchmark=index).versus
    assert [versus["beta"], versus["alpha"], versus["tracking_error"]] == pytest.approx([1, 0, 0], abs=1e-9)


@pytest.mark.parametrize(("shift", "word"), [(1, "earlier"), (-1, "later")])
def test_a_benchmark_that_is_one_row_off_stops_the_run(shift, word):
    prices = walk_prices(40, 3)
    index = prices.mean(axis=1).shift(shift).rename("index")
    with pytest.raises(DataError, match=f"one row {word}"):
        portfolio.backtest(Market.from_prices(prices[1:-1]), "bah", benchmark=index.dropna())


def test_one_asset_among_many_shows_that_a_benchmark_is_one_row_off():
    prices = walk_prices(48, 30)
    index = Market.from_prices(prices["S0"].shift().dropna())
    with pytest.raises(DataError, match="one row earlier"):
        align(index, Market.from_prices(prices[1:]))


@pytest.mark.parametrize("periods", [8, 12, 24])
def test_many_assets_and_few_rows_raise_no_false_alarm(periods):
    prices = walk_prices(periods, 520)
    market = Market.from_prices(prices.iloc[:, 20:])
    for name in prices.columns[:20]:
        assert len(align(Market.from_prices(prices[name]), market).growth) == periods


def test_true_closes_on_the_first_are_said_in_a_heading(tmp_path):
    daily = walk_prices(1200, 1, volatility=0.01).set_axis(pd.date_range("2020-01-01", periods=1201))
    index = daily["S0"].rename("index")
    fund = daily[daily.index.day == 1][:-1]
    with pytest.raises(DataError, match="'close date'"):
        portfolio.backtest(Market.from_prices(fund), "bah", benchmark=index)
    fund = fund.rename_axis("close date")
    fund.to_csv(tmp_path / "p.csv")
    for market in (Market.from_prices(fund), portfolio.load(tmp_path / "p.csv")):
        result = portfolio.backtest(market, "bah", benchmark=index)
        assert result.versus["beta"] == pytest.approx(1)
    assert portfolio.load(result.save(tmp_path / "run") / "prices.parquet").moments.equals(fund.index)


def test_an_old_rate_is_not_carried_for_years():
    market = Market.from_prices(walk_prices(20))
    old = pd.Series([15.0, 14.0], pd.to_datetime(["1981-01-02", "1981-01-05"]))
    with pytest.raises(DataError, match="from 1981-01-05"):
        portfolio.backtest(market, "bah", risk_free=old)


def test_a_halt_survives_resampling_and_a_saved_run(tmp_path):
    prices = pd.DataFrame(100.0, pd.bdate_range("2021-04-01", "2021-10-29"), ["A", "halted", "dead"])
    prices.loc["2021-06-10":, ["halted", "dead"]] = 80.0
    prices.loc["2021-06-15":"2021-07-09", "halted"] = np.nan
    prices.loc["2021-06-15":, "dead"] = np.nan
    market = portfolio.load(saved(prices, tmp_path / "p.csv"), kind="prices", resample="monthly")
    assert market.status[2:4, 1:].tolist() == [[GAP, GAP], [QUOTED, UNLISTED]]
    assert market.table[1].tolist() == [1, 0.8, 0.8]  # the fall before the halt is not lost
    folder = portfolio.backtest(market, "crp").save(tmp_path / "run")
    np.testing.assert_array_equal(portfolio.load(folder / "prices.parquet").status, market.status)

    june = portfolio.load(tmp_path / "p.csv", kind="prices", resample="monthly", end="2021-06")
    orders = portfolio.orders(june, "crp", deposit=900).table
    assert orders["shares"].tolist()[1:] in ([0, 0], [])


def test_a_deposit_arrives_with_a_purchase_that_its_label_covers():
    moments = pd.to_datetime(["2024-01-15", "2024-02-15", "2024-03-15", "2024-04-15"])

    def closes(*labels, since=1):
        return deposit_closes(read_deposits(pd.Series(1, list(labels))), moments, 1, since).tolist()

    assert closes("2024-01", "2024-02", "2024-03", "2024-04") == [NEVER, 1, 2, NEVER]
    assert closes("2023", "2024") == [NEVER, 1]
    assert closes("2024-02-14", "2024-02-15", "2024-02-16") == [NEVER, 1, 2]
    assert closes("2024-01-15", "2024-01-16", since=0) == [NEVER, 1]


@pytest.mark.parametrize(
    ("header", "b_starts", "status_of_a"),
    [
        ("ticker,date_added,date_removed", "2024-01-04", UNLISTED),
        ("asset,start,end", "2024-01-04", QUOTED),
        ("asset,start,end", "2024-01-03", UNLISTED),
    ],
)
def test_the_first_day_out_of_a_universe(header, b_starts, status_of_a, tmp_path):
    (tmp_path / "u.csv").write_text(f"{header}\nA,2024-01-02,2024-01-03\nB,{b_starts},\nC,2024-01-02,\n")
    market = Market.from_prices(pd.DataFrame(10.0, pd.bdate_range("2024-01-02", periods=4), list("ABC")))
    traded = portfolio.backtest(market, "crp", universe=tmp_path / "u.csv").market
    assert traded.status[1, 0] == status_of_a
    assert any("steady" in note for note in traded.notes) == (b_starts == "2024-01-03")
