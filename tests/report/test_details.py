"""The report's own figures, against literal formulas and against runs that reach them another way."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import portfolio
from portfolio.analysis import robustness
from portfolio.experiments import comparison
from portfolio.report.charts.looks import looks_of
from portfolio.report.curves import Curves
from portfolio.report.names import short
from tests.markets import ROOT, prices, walk_prices
from tests.report.test_figures import draw, lines


def test_contributions_by_hand():
    result = portfolio.backtest(prices(A=[10, 12, 12], B=[10, 10, 5]), "crp")
    parts = result.beside_benchmarks().details()["contributions"][result.name]
    assert parts["assets"] == pytest.approx({"A": 0.1, "B": -1.1 * 0.25})
    assert (parts["fees"], parts["total"]) == pytest.approx((0, -0.175))


@pytest.mark.parametrize(
    "terms",
    [
        {"rebalance": 7, "lag": 1, "trade_from": "2020-02-03", "cash": "3%"},
        {"capital": 1000, "deposit": "100/month", "commission": 1, "whole_shares": True},
        {"capital": 1000, "deposit": "-400/month"},
    ],
)
def test_contributions_add_up_to_the_return(terms):
    result = portfolio.backtest(ROOT / "data" / "daily.csv", "eg", cost="50bp", **terms)
    parts = result.beside_benchmarks().details()["contributions"][result.name]
    assert parts["fees"] < 0
    assert sum(parts["assets"].values()) + parts["fees"] == pytest.approx(
        result.wealth.iloc[-1] - 1, abs=1e-10
    )


def test_other_days_match_a_literal_loop():
    table = walk_prices(60)
    result = portfolio.backtest(portfolio.Market.from_prices(table), "crp", rebalance=5)
    days, closes = robustness.rebalancing_days(result.run), table.to_numpy()
    assert days["offsets"] == [0, 1, 2, 3, 4]
    for offset, found in zip(days["offsets"], days["log_wealth"], strict=True):
        shares = 1 / closes.shape[1] / closes[0]
        for row in closes[offset::5]:
            shares = shares @ row / len(row) / row
        assert found == pytest.approx(np.log(shares @ closes[-1]))


def test_a_strategy_that_sees_its_holdings_is_run_again():
    market = portfolio.Market.from_prices(walk_prices(60))
    result = portfolio.backtest(market, "tco", rebalance=5, cost="1bp")
    closes = np.arange(2, 61, 5)
    decisions = replace(result.decisions, depends_on_terms=False)
    replayed = replace(result.run, decisions=decisions).on_days(closes)
    found = robustness.rebalancing_days(result.run)["log_wealth"]
    assert found[0] == pytest.approx(result.log_wealth.iloc[-1])
    assert abs(found[2] - replayed.log_wealth()[-1]) > 1e-6


@pytest.mark.parametrize(("calendar", "count"), [("weekly", 5), ("month-end", 21), ("yearly", 21), (50, 21)])
def test_the_first_day_is_the_run_itself(calendar, count):
    terms = {"rebalance": calendar, "cost": "10bp", "trade_from": "2020-02-12"}
    result = portfolio.backtest(ROOT / "data" / "daily.csv", "eg", **terms)
    growth = robustness.rebalancing_days(result.run)["cagr"]
    assert growth[0] == pytest.approx(result.summary()["cagr"])
    assert len(set(growth)) == count


@pytest.mark.parametrize(("strategy", "calendar"), [("eg", "every"), ("eg", "never"), ("bah", 5)])
def test_some_runs_have_no_other_days(strategy, calendar):
    assert robustness.rebalancing_days(portfolio.backtest("sample", strategy, rebalance=calendar).run) is None


def test_rolling_excess_is_over_a_year():
    runs = portfolio.compare("sample", ["eg"])
    rolling, lead = runs.details()["rolling_excess"], np.log(runs["eg"].wealth / runs["crp"].wealth)
    assert (rolling["window"], rolling["dates"][-1]) == (12, "2022-06-28")
    assert rolling["excess"]["eg"][-1] == pytest.approx(lead.iloc[-1] - lead.iloc[-13])


def test_details_are_in_the_json_and_cost_a_plain_run_nothing(cli, cli_json, tmp_path, monkeypatch):
    printed = cli_json("backtest", "-s", "eg", "--out", "run")["details"]
    assert printed == json.loads((tmp_path / "run" / "summary.json").read_text())["details"]
    assert printed["contributions"]["eg"]["total"] > 0
    monkeypatch.setattr(comparison, "details", lambda *_: pytest.fail("details were computed"))
    cli("backtest", "-s", "eg", "--no-save")


def test_a_price_benchmark_is_saved_and_drawn(tmp_path):
    table = walk_prices(60)
    index = table.iloc[:, 0] * table.iloc[:, 1]
    index.to_frame("SPX").to_csv(tmp_path / "index.csv")
    runs = portfolio.compare(
        portfolio.Market.from_prices(table), ["eg"], benchmark=str(tmp_path / "index.csv")
    )
    curves = Curves.saved_in(runs.save(tmp_path / "run"))
    index /= index.iloc[0]
    assert_allclose(lines(draw(curves, "wealth"))[short(curves.benchmark)], index)
    assert_allclose(lines(draw(curves, "relative"))["eg"], runs["eg"].wealth / index)
    assert_allclose(
        lines(draw(curves, "relative", benchmark="bah"))["eg"], runs["eg"].wealth / runs["bah"].wealth
    )


def test_the_capacity_chart_shows_runs_with_other_capital(tmp_path):
    table = walk_prices(80)
    market = portfolio.Market.from_prices(table, volumes=table * 1e4)
    runs = portfolio.compare(market, ["olmar"], capital=1e4, impact=1)
    larger = portfolio.backtest(market, "olmar", capital=1e5, impact=1)
    growth = larger.log_wealth.iloc[-1] / market.periods * market.periods_per_year
    folder = runs.save(tmp_path / "run")
    for curves in (Curves.of(runs), Curves.saved_in(folder)):
        drawn = lines(draw(curves, "capacity"))
        assert set(drawn) == {"olmar", "crp"}
        assert drawn["olmar"][1e5] == pytest.approx(growth)
    assert "against capital" in (folder / "report.html").read_text(encoding="utf-8")
    with pytest.raises(portfolio.SettingError, match="impact"):
        portfolio.backtest(market, "olmar", capital=1e4).plot("capacity")


def test_an_older_folder_says_which_charts_it_lacks(cli):
    folder = ROOT / "tests" / "report" / "format-1"
    assert cli("plot", folder, "--chart", "rolling", "--chart", "relative").stderr.count("Saved") == 2
    for chart in ("cost", "contributions"):
        assert "earlier release" in cli("plot", folder, "--chart", chart, fails=True).stderr


@pytest.mark.parametrize("count", [6, 12, 30])
def test_no_two_lines_share_a_look(count):
    names = [*map(str, range(count)), "bah", "crp", "best-stock", "bcrp", "index"]
    looks = looks_of(names, {"best-stock", "bcrp"}, "index").values()
    assert len({(look.colour, look.dash) for look in looks}) == len(names)
