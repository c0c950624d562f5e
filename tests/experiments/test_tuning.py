import itertools

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import portfolio
from portfolio.experiments.tuning import overfitting
from portfolio.experiments.tuning.grid import parse_grid
from tests.markets import walk, walk_prices

PRICES = walk_prices(400, 5, 3)
MARKET = portfolio.Market.from_prices(PRICES)
ETAS = [0.1, 3, 30]


@pytest.mark.parametrize(("lag", "every"), [(0, 1), (2, 7)])
def test_picks_on_the_past_and_pays_for_the_switch(lag, every):
    terms = {"cost": "30bp", "lag": lag, "rebalance": every}
    runs = [portfolio.backtest(MARKET, f"eg:eta={eta}", **terms) for eta in ETAS]
    logs, first = np.array([run.log_wealth for run in runs]), 100 + lag
    picks = [int((logs[:, choice] - logs[:, choice - 100]).argmax()) for choice in range(100, 400, 60)]
    assert len(set(picks)) > 1
    closes = np.arange(first, 400)
    held = np.array(picks)[(closes - first) // 60]
    wanted = [runs[pick].targets.iloc[close - lag] for close, pick in zip(closes, held, strict=True)]
    due = (closes % every == 0) | (np.diff(held, prepend=-1) != 0)
    trades = pd.DataFrame(np.array(wanted), PRICES.index[closes], PRICES.columns)[due]
    tuning = portfolio.tune(MARKET, "eg", {"eta": ETAS}, train=100, test=60, **terms)
    summary = tuning.to_dict()
    assert [pick["params"]["eta"] for pick in summary["picks"]] == [ETAS[pick] for pick in picks]
    assert summary["hindsight"]["params"]["eta"] == ETAS[(logs[:, 400] - logs[:, first]).argmax()]
    expected = portfolio.backtest(MARKET, trades, cost="30bp").wealth
    np.testing.assert_allclose(tuning.wealth["walk_forward"], expected, rtol=1e-10)


class Creeper:
    """Moves a tenth of its real holdings into one asset."""

    def __init__(self, asset=0):
        self.asset = asset

    def update(self, state, ratios, weights, now):
        return 0.9 * now.holdings + 0.1 * np.eye(5)[self.asset]


def test_a_pick_that_looks_at_its_holdings_is_shown_the_real_ones():
    tuning = portfolio.tune(MARKET, Creeper, {"asset": [0, 1, 2]}, train=30, test=20)
    picks = [pick["params"]["asset"] for pick in tuning.to_dict()["picks"]]
    assert len(set(picks)) == 3
    weights, wealth = portfolio.backtest(MARKET, Creeper(picks[0])).targets.iloc[30].to_numpy(), 1.0
    for close in range(30, 400):
        if close > 30:
            weights = 0.9 * weights + 0.1 * np.eye(5)[picks[(close - 30) // 20]]
        growth = weights @ MARKET.table[close]
        weights, wealth = weights * MARKET.table[close] / growth, wealth * growth
    assert tuning.wealth["walk_forward"].iloc[-1] == pytest.approx(wealth, rel=1e-10)


@pytest.mark.parametrize("strategy", ["eg:eta=3", "tco"])
def test_one_candidate_is_a_backtest_from_the_first_test_close(strategy):
    market = portfolio.Market.from_prices(walk_prices(200, ragged=True))
    terms = {"cost": "20bp", "lag": 2, "rebalance": "weekly", "band": "1%", "trade_from": "2020-04-01"}
    tuning = portfolio.tune(
        market, strategy, {"eta": [3 if "eg" in strategy else 10]}, train=9, test=7, **terms
    )
    alone = portfolio.backtest(market, strategy, **terms).wealth
    for book in ("walk_forward", "hindsight", "default"):
        pd.testing.assert_series_equal(tuning.wealth[book], alone, check_names=False, rtol=1e-12)


def test_later_prices_change_no_earlier_pick():
    changed = PRICES.copy()
    changed.iloc[251:] *= walk(150, 5, 9, 0.05).cumprod(axis=0)
    first, second = (
        portfolio.tune(portfolio.Market.from_prices(table), "eg", {"eta": ETAS}, train="3m", test="2w")
        for table in (PRICES, changed)
    )
    before = sum(pd.Timestamp(pick["start"]) <= PRICES.index[250] for pick in first.to_dict()["picks"])
    assert before > 10
    assert first.to_dict()["picks"][:before] == second.to_dict()["picks"][:before]
    assert first.to_dict()["picks"] != second.to_dict()["picks"]


def test_each_candidate_runs_once_and_a_failing_one_is_left_out():
    started = []

    class Fragile:
        def __init__(self, asset=0):
            started.append(asset)
            self.asset = asset

        def update(self, state, ratios, weights):
            return np.eye(5)[self.asset]

    summary = portfolio.tune(MARKET, Fragile, {"asset": [1, 2, 9]}, train=100, test=100).to_dict()
    assert sorted(started) == [0, 1, 2, 9]
    assert [failure["params"] for failure in summary["failures"]] == [{"asset": 9}]
    assert "IndexError" in summary["notes"][0]
    assert "edge of the grid for asset" in summary["notes"][1]


def test_threads_change_nothing():
    one, two = (
        portfolio.tune(MARKET, "eg", ["eta=log:0.1:50:150"], train=90, test=50, jobs=jobs) for jobs in (1, 2)
    )
    assert one.to_dict() == two.to_dict()


def test_overfitting_probability_against_a_literal_count():
    scores, failures = np.random.default_rng(0).normal(size=(7, 8)), []
    for half in itertools.combinations(range(8), 4):
        best = scores[:, half].sum(axis=1).argmax()
        rank = stats.rankdata(np.delete(scores, half, axis=1).sum(axis=1))[best] / 8
        failures.append(np.log(rank / (1 - rank)) <= 0)
    assert overfitting.overfitting_probability(scores) == np.mean(failures) > 0
    assert overfitting.overfitting_probability(scores + 100 * np.arange(7)[:, None]) == 0


def test_deflated_sharpe_against_its_formula():
    growth, tried = walk(500, 1, 1)[:, 0], np.random.default_rng(0).normal(0, 0.02, 50)
    threshold = tried.std(ddof=1) * (
        0.4227843 * stats.norm.isf(1 / 50) + 0.5772157 * stats.norm.isf(1 / (50 * np.e))
    )
    spread = np.sqrt(1 - stats.skew(growth) * 0.08 + (stats.kurtosis(growth) + 2) / 4 * 0.08**2)
    expected = stats.norm.cdf((0.08 - threshold) * np.sqrt(499) / spread)
    assert overfitting.deflated_sharpe(growth, 0.08, tried) == pytest.approx(expected)


def test_grids():
    assert parse_grid(["eta=log:0.01:1:3", "window=lin:2:6:3", "average=sma, ema"]) == {
        "eta": [0.01, 0.1, 1],
        "window": [2, 4, 6],
        "average": ["sma", "ema"],
    }


@pytest.mark.parametrize(
    ("strategy", "grid", "train", "message"),
    [
        ("eg", ["etta=1,2"], 50, "Did you mean 'eta'"),
        ("eg", ["eta"], 50, "needs a parameter and its values"),
        ("eg", ["eta=log:0:1:5"], 50, "not a range"),
        ("eg", ["eta=lin:1:2:999999999"], 50, "past the limit"),
        ("eg", ["eta=1,2"], "3y", "leaves nothing to test"),
        ("eg", ["eta=1,2"], "soon", "not a length"),
        ("bcrp", ["max_weight=0.5,1"], 50, "hindsight"),
    ],
)
def test_refusals(strategy, grid, train, message):
    with pytest.raises(portfolio.PortfolioError, match=message):
        portfolio.tune(MARKET, strategy, grid, train=train)


def test_candidates_are_judged_without_the_withdrawals_that_would_drain_them():
    plain, draining = (
        portfolio.tune(
            MARKET, "eg", {"eta": ETAS}, train=100, test=60, capital=1000, deposit=deposit
        ).to_dict()
        for deposit in (None, "-70/week")
    )
    assert len({pick["params"]["eta"] for pick in plain["picks"]}) > 1
    assert draining["picks"] == plain["picks"]


@pytest.mark.parametrize("strategy", ["eg", "tco"])
def test_an_account_with_no_capital_is_tested_from_a_deposit(strategy):
    terms = {"capital": 0, "deposit": "500/month", "commission": 1}
    tuning = portfolio.tune(MARKET, f"{strategy}:eta=3", {"eta": [3]}, train=100, test=60, **terms)
    alone = portfolio.backtest(MARKET, f"{strategy}:eta=3", trade_from="2020-05-21", **terms).wealth
    np.testing.assert_allclose(tuning.wealth["default"], alone)
    np.testing.assert_allclose(tuning.wealth["walk_forward"], alone)


def test_an_instance_is_tuned_with_its_other_parameters_kept():
    class Split:
        def __init__(self, asset=0, other=1):
            self.asset = asset
            self.other = other

        def update(self, state, ratios, weights):
            return (np.eye(5)[self.asset] + np.eye(5)[self.other]) / 2

    grid = {"asset": [0, 1, 2]}
    given = portfolio.tune(MARKET, Split(other=4), grid, train=100, test=60)
    spelled = portfolio.tune(MARKET, Split, grid | {"other": [4]}, train=100, test=60)
    pd.testing.assert_series_equal(given.wealth["walk_forward"], spelled.wealth["walk_forward"])
