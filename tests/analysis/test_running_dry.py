"""An account that runs dry is measured as if the data ended there."""

import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.report.curves import Curves
from tests.markets import walk_prices

TABLE = walk_prices(900, 3, 1, volatility=0.01) * np.exp(np.arange(901)[:, None] * [0.002, 0, -0.002])
MARKET = portfolio.Market.from_prices(TABLE)
DRAINED = {"capital": 1000, "deposit": "-80/month"}
RISING = "crp:S0=0.9,S1=0.1"
FALLING = "crp:S1=0.1,S2=0.9"
METRICS = ["wealth", "cagr", "volatility", "sharpe", "sortino", "calmar", "max_drawdown", "net_regret"]


def up_to(date):
    return portfolio.Market.from_prices(TABLE[:date])


def dry_date(result):
    date = result.summary()["account"]["ran_dry"]
    assert "2020-06" < date < "2023"
    return date


def test_metrics_and_returns_end_there():
    result = portfolio.backtest(MARKET, RISING, **DRAINED)
    date = dry_date(result)
    short = portfolio.backtest(up_to(date), RISING)
    found = result.summary()
    assert [found[name] for name in METRICS] == pytest.approx([short.summary()[name] for name in METRICS])
    assert found["until"] == date
    assert f"The account ran dry on {date}, and its metrics end there." in result.notes
    pd.testing.assert_series_equal(result.returns, short.returns)


@pytest.mark.parametrize(
    ("strategy", "benchmark", "whose"), [(RISING, "S1", "its"), (RISING, FALLING, "the benchmark's")]
)
def test_the_figures_against_the_benchmark_end_there(strategy, benchmark, whose):
    result = portfolio.backtest(MARKET, strategy, benchmark=benchmark, **DRAINED)
    date = dry_date(result if whose == "its" else portfolio.backtest(MARKET, benchmark, **DRAINED))
    expected = portfolio.backtest(up_to(date), strategy, benchmark=benchmark).versus
    for name in ("excess_growth", "interval", "p_value", "p_adjusted", "tracking_error", "beta", "alpha"):
        assert result.versus[name] == pytest.approx(expected[name]), name
    assert f"up to {date}, when {whose} account ran dry." in result.verdict


def test_years_and_lines_end_there(tmp_path):
    runs = portfolio.compare(MARKET, [FALLING], benchmark="S1", **DRAINED)
    date = dry_date(runs[0])
    years = runs.details()["yearly_returns"]
    held = [
        year for year, made in zip(years["years"], years["returns"][FALLING], strict=True) if made == made
    ]
    assert held[-1] == int(date[:4]) < years["years"][-1]
    for curves in (Curves.of(runs), Curves.saved_in(runs.save(tmp_path / "run"))):
        assert curves.log_wealth[FALLING].last_valid_index() == pd.Timestamp(date)


def test_an_empty_account_breaks_no_floor():
    result = portfolio.backtest(MARKET, "crp", min_weight="10%", **DRAINED)
    dry_date(result)
    assert [limit["share"] for limit in result.summary()["limits"]] == [0]


def test_a_study_says_so():
    date = dry_date(portfolio.backtest(MARKET, FALLING, **DRAINED))
    quick = portfolio.study(MARKET, [FALLING], metric="cagr", **DRAINED)
    assert quick.table().iloc[0, 0] == pytest.approx(
        portfolio.backtest(up_to(date), FALLING).summary()["cagr"]
    )
    assert f"ran dry on {date}" in quick.notes[0]
    against = portfolio.study(MARKET, [RISING], metric="alpha", benchmark=FALLING, **DRAINED)
    assert any(f"The benchmark ran dry on {date}" in note for note in against.notes)


def test_a_tuning_says_so():
    tuning = portfolio.tune(MARKET, "eg", {"eta": [0.01, 1]}, train=60, test=200, **DRAINED)
    summary = tuning.to_dict()
    for name in ("walk_forward", "hindsight", "default", "benchmark"):
        date = summary[name]["until"]
        years = (pd.Timestamp(date) - pd.Timestamp(summary["start"])).days / 365.25
        assert summary[name]["cagr"] == pytest.approx(tuning.wealth[name][date] ** (1 / years) - 1)
        assert f"{name.replace('_', '-')}: The account ran dry on {date}" in " ".join(summary["notes"])


def test_a_tuning_deflates_its_sharpe_ratio_only_while_the_benchmark_has_money():
    asked = {"grid": {"eta": [0.01, 1, 2]}, "train": 60, "test": 200, "benchmark": FALLING}
    tuning = portfolio.tune(MARKET, "eg", **asked, **DRAINED)
    short = portfolio.tune(up_to(tuning.benchmark.record.until), "eg", **asked)
    ratios = [[record.sharpe for record in each._sweep.records.values()] for each in (tuning, short)]
    assert sorted(ratios[0]) == pytest.approx(sorted(ratios[1]))


def test_a_benchmark_that_begins_after_the_money_is_gone_is_refused():
    late = pd.DataFrame({"S0": [0.5], "S1": [0.5]}, TABLE.index[-50:-49])
    with pytest.raises(portfolio.SettingError, match="never hold money at the same time"):
        portfolio.backtest(MARKET, FALLING, benchmark=late, **DRAINED).summary()
