"""Small markets whose answers are known, through the interfaces that users have."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import pytest

import portfolio
from tests.markets import GAP, ROOT, final, frame, prices, walk, walk_prices

REFERENCE = os.environ.get("PORTFOLIO_REFERENCE_DIR")


# Calendars


@pytest.mark.parametrize("calendar", ["monthly", "yearly"])
def test_a_trade_that_falls_on_a_holiday_is_done_again(calendar):
    dates = pd.to_datetime(["2023-12-28", "2023-12-29", "2024-01-01", "2024-01-02", "2024-01-03"])
    table = pd.DataFrame({"BTC": [100, 200, 200, 200, 100], "SPY": [100, 100, GAP, 100, 100]}, dates)
    assert final(portfolio.Market.from_prices(table), "crp", rebalance=calendar) == pytest.approx(1.125)


def generated_crypto_and_stocks():
    """A coin that trades every day, with a boom and a bust every three years, beside two weekday assets."""
    dates = pd.date_range("2017-01-01", "2025-12-31")
    table = pd.DataFrame(100 * walk(len(dates), 3, volatility=0.004).cumprod(axis=0), dates)
    table.columns = ["BTC", "SP500", "GOLD"]
    yearly_factor = np.array([5, 5, 0.2])[(dates.year - 2017) % 3]
    table["BTC"] *= (yearly_factor ** (1 / 365)).cumprod()
    table.loc[(dates.day_of_week >= 5) | (dates.day_of_year == 1), ["SP500", "GOLD"]] = GAP
    return portfolio.Market.from_prices(table)


def real_crypto_and_stocks():
    if not REFERENCE:
        pytest.skip("PORTFOLIO_REFERENCE_DIR is not set")
    path = Path(REFERENCE, "price-files", "crypto-and-stocks.csv")
    return portfolio.load(path, assets=["BTC", "SP500", "GOLD"])


@pytest.mark.parametrize("load", [generated_crypto_and_stocks, real_crypto_and_stocks])
def test_crypto_beside_stocks_is_rebalanced_in_every_year(load):
    result = portfolio.backtest(load(), "crp:BTC=0.1,SP500=0.6,GOLD=0.3", rebalance="yearly")
    on_target = np.isclose(result.weights, [0.1, 0.6, 0.3], rtol=0, atol=1e-12).all(axis=1)
    trades = result.wealth.index[:-1][on_target]
    assert set(trades.year) >= set(range(2017, 2026))
    assert trades.day_of_year.max() <= 7
    assert result.summary()["max_drawdown"] < 0.35


# Names and listings


@pytest.mark.parametrize("labelled", [pd.Series, dict])
def test_labelled_weights_are_matched_by_name(labelled):
    class AllInB:
        def update(self, state, ratios, weights):
            return labelled({"B": 1.0, "A": 0.0})

    assert final(prices(B=[1, 1, 2, 2]), AllInB()) == pytest.approx(2.0)


LATE_LISTING = frame("MS", "2024-01-01", A=[10, 10, 15], B=[10, 10, 7], C=[GAP, 10, 7])


@pytest.mark.parametrize("strategy", ["bah", "mix:of=bah"])
def test_buy_and_hold_never_buys_a_late_listing_even_in_a_mixture(strategy):
    assert final(portfolio.Market.from_prices(LATE_LISTING), strategy) == pytest.approx(1.1)


def test_a_named_weight_on_a_late_listing_names_the_keyword_that_works(tmp_path):
    LATE_LISTING.to_csv(path := tmp_path / "prices.csv")
    with pytest.raises(portfolio.PortfolioError, match='start="2024-02-01"'):
        portfolio.backtest(portfolio.load(path), "bah:C=1")
    assert final(portfolio.load(path, start="2024-02-01"), "bah:C=1") == pytest.approx(0.7)


def test_the_keyword_that_a_message_names_keeps_the_time_of_day():
    hourly = frame("h", B=[GAP] * 200 + [10, 11, 12])
    with pytest.raises(portfolio.PortfolioError, match='start="2024-01-10 08:00:00"'):
        portfolio.backtest(portfolio.Market.from_prices(hourly), "bah:B=1")


def test_a_named_weight_on_a_late_listing_names_the_flag_that_works(cli, cli_json):
    LATE_LISTING.to_csv("prices.csv")
    command = ["backtest", "-d", "prices.csv", "-s", "bah:C=1", "--no-save"]
    assert "--start 2024-02-01" in cli(*command, fails=True).stderr
    assert cli_json(*command, "--start", "2024-02-01")["results"][0]["wealth"] == pytest.approx(0.7)


def test_the_best_stock_is_one_that_could_be_bought_at_the_first_close():
    path = Path(matplotlib.get_data_path(), "sample_data", "Stocks.csv")
    stocks = pd.read_csv(path, comment="#", index_col="Date").drop(columns=["^GSPC", "^IXIC"])
    multiples = (stocks.iloc[-1] / stocks.iloc[0]).dropna()
    assert len(multiples) < len(stocks.columns)
    assert final("sample", "best-stock") == pytest.approx(multiples.max(), rel=1e-9)


def test_a_last_blank_is_late_data_and_no_write_off():
    assert final(prices(B=[100, 100, 100, 100, GAP]), "crp", delisted="zero") == pytest.approx(1.0)


def test_orders_keep_the_money_for_an_asset_whose_quote_is_late(cli_json):
    frame(B=[100, 100, 100, 100, GAP]).to_csv("prices.csv")
    answer = cli_json("orders", "-d", "prices.csv", "-s", "crp", "--deposit", 1000)
    assert {order["asset"]: order["value"] for order in answer["orders"]} == pytest.approx({"A": 500})
    assert answer["cash_left"] == pytest.approx(500)


# What is reported


def test_holding_cash_does_not_flatter_the_sharpe_ratio():
    def sharpe(strategy, **terms):
        return portfolio.backtest("sample", strategy, cash="4%", **terms).summary()["sharpe"]

    assert sharpe("crp:IBM=0.5,cash=0.5") == pytest.approx(sharpe("crp:IBM=1"), rel=1e-9)
    assert sharpe("crp:IBM=0.5,cash=0.5", risk_free="0%") > 1.2 * sharpe("crp:IBM=1", risk_free="0%")


def test_with_costs_the_first_table_shows_the_regret_that_agrees_with_its_wealth(cli):
    """Prices that bounce: `olmar` has the least regret before costs, and the least wealth after them."""
    bouncing = walk_prices(1000, volatility=0.001) * walk(1001, seed=1, volatility=0.0007)
    bouncing.to_csv("prices.csv")
    command = ["backtest", "-d", "prices.csv", "-s", "olmar", "--cost", "10bp", "--no-save"]
    first_table, second_table = cli(*command).stdout.split("* hindsight")
    rows = re.findall(r"^(olmar|bah|crp|best-stock|bcrp)[ *]+(\S+) .* (\S+) *$", first_table, re.MULTILINE)
    wealth, regret = np.array([row[1:] for row in rows], dtype=float).T
    assert len(rows) == 5
    assert re.search(r"^strategy .* net regret *$", first_table, re.MULTILINE)
    assert np.ptp(np.log(wealth) + regret) < 0.003  # both are printed to about four digits
    assert rows[wealth.argmin()][0] == "olmar"
    assert float(re.search(r"^olmar  +(\S+)", second_table, re.MULTILINE)[1]) < regret.min()


# Users' own strategies

OWN_STRATEGY = """
import numpy as np

import portfolio
from portfolio.theory.bound import Bound


class Mine(portfolio.Strategy):
    rereads_history = True

    def update(self, state, history, weights):
        multiples = history.prod(axis=0)
        return multiples / multiples.sum()

    def bounds(self, run):
        return [Bound("worst_case", 10.0 + run.dates)]
"""


def test_a_subclass_runs_the_same_from_a_file_as_an_object(cli_json):
    Path("rule.py").write_text(OWN_STRATEGY)
    table = walk_prices(40)
    table.to_csv("prices.csv")
    as_object = portfolio.backtest("prices.csv", runpy.run_path("rule.py")["Mine"]()).summary()
    from_file = cli_json("backtest", "-d", "prices.csv", "-s", "rule.py:Mine", "--no-save")["results"][0]
    for result in (as_object, from_file):
        assert result["wealth"] == pytest.approx((table.iloc[-1] / table.iloc[0]).mean(), rel=1e-12)
        assert result["regret_bound"] == 50


# Tuning


class HoldsOne:
    """All in one asset. Asset 1's candidate raises on seeing period `fails_in`."""

    def __init__(self, asset=0, fails_in=None):
        self.asset, self.fails_in, self.period = asset, fails_in, 0

    def initial_weights(self, n_assets):
        return np.eye(n_assets)[self.asset]

    def update(self, state, ratios, weights):
        self.period += 1
        if self.asset == 1 and self.period == self.fails_in:
            raise ArithmeticError("out of order")
        return weights


def tune_on(table, *, fails_in=None, **terms):
    grid = {"asset": [0, 1], "fails_in": [fails_in or 0]}
    return portfolio.tune(portfolio.Market.from_prices(table), HoldsOne, grid, train=1, test=1, **terms)


@pytest.mark.parametrize("lag", [0, 1, 3])
def test_a_pick_is_traded_lag_closes_after_the_close_that_chose_it(lag):
    """Each return repeats part of the one before, which only a trade with no lag can earn."""
    shocks = np.random.default_rng(0).normal(0, 0.02, (202, 2))
    logs = (shocks[1:] + 0.9 * shocks[:-1]).cumsum(axis=0)
    table = pd.DataFrame(100 * np.exp(logs), pd.bdate_range("2020-01-01", periods=201), ["A", "B"])
    ratios = (table / table.shift()).to_numpy()  # by the close that ends the period
    choices = range(1, 200 - lag)
    earned = [ratios[close + lag + 1, ratios[close].argmax()] for close in choices]

    tuning = tune_on(table, lag=lag).to_dict()
    dates = table.index.strftime("%Y-%m-%d")
    assert [(pick["train_end"], pick["start"]) for pick in tuning["picks"]] == [
        (dates[close], dates[close + lag]) for close in choices
    ]
    assert tuning["walk_forward"]["wealth"] == pytest.approx(np.prod(earned), rel=1e-9)


def test_a_candidate_that_fails_later_keeps_its_earlier_picks():
    table = frame(B=100 * 1.1 ** np.arange(13))
    whole, cut = tune_on(table, fails_in=7).to_dict(), tune_on(table.iloc[:7], fails_in=7).to_dict()
    assert whole["picks"][:5] == cut["picks"]
    assert [pick["params"]["asset"] for pick in whole["picks"]] == [1] * 6 + [0] * 5
    assert [failure["params"]["asset"] for failure in whole["failures"]] == [1]
    assert not cut["failures"]


# Compiled code

RAGGED_RUN = """
import pandas as pd

import portfolio

market = portfolio.Market.from_prices(pd.read_csv("prices.csv", index_col=0, parse_dates=True))
print(portfolio.__file__)
print(portfolio.backtest(market, "eg:eta=5", cost="10bp").wealth.iloc[-1])
"""


@pytest.fixture(scope="module")
def warm_copy(tmp_path_factory):
    """A copy of the package that has compiled a ragged run, and a function that does that run again."""
    folder = tmp_path_factory.mktemp("copy")
    shutil.copytree(ROOT / "portfolio", folder / "portfolio", ignore=shutil.ignore_patterns("__pycache__"))
    walk_prices(ragged=True).to_csv(folder / "prices.csv")
    environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONPATH": str(folder)}

    def run():
        command = [sys.executable, "-B", "-c", RAGGED_RUN]  # -B: Python's own cache can miss a quick edit
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        imported, wealth = done.stdout.splitlines()
        assert Path(imported).samefile(folder / "portfolio" / "__init__.py")
        return float(wealth)

    wealth = run()
    assert any((folder / "cache").rglob("*.code"))
    return folder / "portfolio", run, wealth


@pytest.mark.parametrize("codes", ["0, 2, 1", "2, 0, 1"])
def test_renumbering_the_statuses_changes_nothing_with_a_warm_cache(warm_copy, codes):
    package, run, wealth = warm_copy
    listings = package / "market" / "listings.py"
    source, edits = re.subn(r"(?<=\nQUOTED, GAP, UNLISTED = ).*", codes, listings.read_text())
    assert edits == 1
    listings.write_text(source)
    assert run() == wealth
