"""A verdict claims no more than was shown."""

import numpy as np
import pandas as pd
import pytest

import portfolio
from benchmarks import calibration
from portfolio.analysis.leads import is_beyond_luck
from portfolio.analysis.robustness import COSTS
from portfolio.report import columns
from tests.markets import final, walk, walk_prices

TABLE = walk_prices(300, 4, 1, volatility=0.01)
MARKET = portfolio.Market.from_prices(TABLE)
LAGGARD = pd.Series(TABLE.mean(axis=1) * 0.998 ** np.arange(len(TABLE)), name="index")
BOUNCING = TABLE * np.where(np.arange(len(TABLE))[:, None] % 2 == np.arange(4) % 2, 1.0, 1.04)


@pytest.mark.parametrize(
    ("setting", "runs", "least", "most"),
    [
        ("heavy tails, clustered volatility", 20, 0, 0.1),
        ("two assets, rebalanced against held", 80, 0, 0.075),
        ("picked stocks against their index", 10, 0, 0.1),
        ("planted edge, picked stocks", 3, 1, 1),
    ],
)
def test_winners_are_named_seldom_without_skill_and_always_with_an_edge(setting, runs, least, most):
    assert least <= calibration.winner_rate(calibration.SETTINGS[setting], runs) <= most


@pytest.mark.parametrize(
    ("p_adjusted", "low", "expected"), [(0.025, 0.001, True), (0.026, 0.001, False), (0.01, -0.001, False)]
)
def test_luck_is_unlikely_only_if_the_p_value_and_the_interval_agree(p_adjusted, low, expected):
    lead = {"excess_growth": 0.01, "p_adjusted": p_adjusted, "interval": [low, 0.02]}
    assert is_beyond_luck(lead) is expected


def test_against_an_index_a_rule_is_judged_on_its_lead_over_equal_weights():
    asked = ["eg", "olmar", "crp"]
    terms = {"cost": "5bp", "trade_from": MARKET.label(20), "rebalance": 2}
    runs = portfolio.compare(MARKET, asked, benchmark=LAGGARD, **terms)
    eg = runs["eg"].versus
    over_crp = portfolio.compare(MARKET, asked, **terms)["eg"].versus
    assert over_crp["over_equal_weights"] is None
    assert eg["over_equal_weights"] == {name: over_crp[name] for name in eg["over_equal_weights"]}
    assert eg["p_adjusted"] < 0.001
    assert "luck can explain the rule's part" in runs["eg"].verdict
    assert f"same assets are {runs['crp'].versus['excess_growth']:.1%} ahead" in runs["eg"].verdict
    assert "luck is unlikely" in runs["crp"].verdict
    assert "unless the assets were picked knowing how they did" in runs["crp"].verdict


def test_a_break_even_cost_is_stated_only_for_a_lead_that_luck_does_not_explain():
    noise = portfolio.backtest(MARKET, "eg", benchmark=LAGGARD)
    real = portfolio.backtest(portfolio.Market.from_prices(BOUNCING), "pamr")
    for result, is_stated in ((noise, False), (real, True)):
        assert result.versus["break_even_cost"] > 0
        assert ("a cost of" in result.verdict) is is_stated
        row = columns.compared([result.summary()])[0]
        assert columns.SURVIVAL[-1].text(row).endswith("bp") is is_stated


def test_a_lead_that_only_costs_give_agrees_with_the_cost_curve():
    """Rebalancing earns a little more than holding, and pays more as costs rise."""
    market = portfolio.Market.from_ratios(np.tile([[1.01, 1 / 1.01], [1 / 1.01, 1.01]], (50, 1)))
    runs = portfolio.compare(market, ["bah"])
    curve = runs.details()["cost_curve"]["log_wealth"]
    leads = np.subtract(curve["bah"], curve["crp"])
    assert leads[0] < 0 < leads[COSTS.index(0.01)]
    assert runs["bah"].versus["break_even_cost"] == np.inf


def test_a_saver_hears_first_of_money():
    """A rises before the deposits arrive and then falls; B does the opposite, and grows less."""
    dates = pd.date_range("2020-01-31", periods=41, freq="ME")
    table = pd.DataFrame({"A": [1.1] * 11 + [0.99] * 30, "B": [0.99] * 11 + [1.02] * 30}, dates).cumprod()
    market = portfolio.Market.from_prices(table)
    terms = {"capital": 100, "deposit": "100/month"}
    in_b = portfolio.backtest(market, "crp:B=1", **terms).value.iloc[-1]
    for benchmark in ("B", "crp:B=1"):
        result = portfolio.backtest(market, "crp:A=1", benchmark=benchmark, **terms)
        own = result.value.iloc[-1]
        assert result.versus["excess_growth"] > 0
        assert result.versus["money"] == pytest.approx({"value": own, "benchmark_value": in_b})
        assert result.verdict.startswith(f"crp:A=1 ends with {own:,.2f}, {in_b - own:,.2f} less than")
        assert " is ahead" not in result.verdict


@pytest.mark.parametrize(
    ("years", "leaves", "expected"), [(5, False, True), (4, False, False), (5, True, False)]
)
def test_survivors_are_named(years, leaves, expected):
    table = pd.DataFrame(walk(12 * years + 1, 3).cumprod(axis=0))
    if leaves:
        table.iloc[30:, 0] = np.nan
    market = portfolio.Market.from_prices(table, periods_per_year=12)
    assert ("survivors" in portfolio.backtest(market, "eg", trade_from="24").verdict) is expected


@pytest.mark.parametrize("terms", [{}, {"benchmark": LAGGARD}, {"capital": 1000, "deposit": "50/month"}])
def test_a_tuning_with_one_candidate_has_the_verdict_of_its_backtest(terms):
    tuning = portfolio.tune(MARKET, "eg", {"eta": [2]}, train=60, test=100, cost="5bp", **terms)
    found = tuning.to_dict()["walk_forward"]
    alone = portfolio.backtest(MARKET, "eg:eta=2", trade_from=MARKET.label(60), cost="5bp", **terms)
    assert found["versus"]["p_value"] is not None
    for name in ("excess_growth", "interval", "p_value", "money"):
        assert found["versus"][name] == pytest.approx(alone.versus[name])
    assert found["verdict"] == alone.verdict.replace(alone.name, "walk-forward")


def test_a_bound_speaks_of_the_targets_and_promises_only_a_worst_case():
    summary = portfolio.backtest(MARKET, "eg", rebalance=21, cost="1%").summary()
    share = final(MARKET, "eg") / final(MARKET, "bcrp")
    for kind in ("realised", "worst_case"):
        words = columns.describe_bound(
            summary | {"bounds": [b for b in summary["bounds"] if b["kind"] == kind]}
        )
        assert f"traded every period at no cost, it would end with {share:.1%} of" in words
        assert ("promises" in words) is (kind == "worst_case")


def test_five_strategies_print_about_300_words(cli):
    asked = [f"--strategy={name}" for name in ("ons", "eg", "olmar", "pamr", "ogd")]
    printed = cli("backtest", *asked, "--cost", "10bp", "--rebalance", "quarterly", "--no-save").stdout
    assert len([word for word in printed.split() if "─" not in word]) < 330
    assert printed.count("95% interval") == 2  # the heading, and the one paragraph
    assert "annual turnover" in printed


def test_guarantees_are_printed(cli):
    promise = portfolio.backtest("sample", "mix").summary()["guarantees"][0]
    assert promise["sentence"] in cli("backtest", "-s", "mix", "--no-save").stdout
