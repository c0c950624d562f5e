"""A journal that is run at every close gives the backtest's trades."""

import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.experiments.orders.calendar import next_closes
from tests.markets import GAP, walk_prices

FIRST = 6
OPTIONS = {
    "cost": "30bp",
    "costs": {"S1": "90bp"},
    "commission": 2,
    "min_trade": 120,
    "whole_shares": True,
    "no_sell": True,
    "band": "3%",
    "max_weight": "36%",
    "max_turnover": "2%",
    "cash": "5%",
}
CALENDARS = ["every", "weekly", "monthly", "month-end", 4, "never"]


class Cautious:
    """Remembers its holdings, and leaves the first asset as its wealth falls from the peak."""

    def init(self, n_assets):
        return np.ones(n_assets)

    def update(self, state, ratios, weights, now):
        state += now.holdings
        aim = (
            state * ratios**3 * np.append((now.wealth / now.peak) ** 20, np.full(len(state) - 1, now.wealth))
        )
        return aim / aim.sum()


def market_with_holidays(seed, periods=27):
    """Each asset has days off. The whole market has too, though none that moves the end of a month."""
    random = np.random.default_rng(seed)
    table = walk_prices(periods + 14, seed=seed).iloc[14:]
    for asset in range(3):
        day = random.integers(FIRST, periods - 2)
        table.iloc[day : day + random.integers(1, 3), asset] = GAP
    return table.drop(pd.to_datetime(["2020-02-03", "2020-02-12"]))


def nights(table, strategy, terms, journal, volumes=None):
    """The backtest, and the orders of each close at which it could trade."""
    start = table.index[FIRST + bool(terms.get("lag"))]
    full = portfolio.backtest(
        portfolio.Market.from_prices(table, volumes=volumes), strategy, trade_from=start, **terms
    )
    deposits = full.deposited.diff().fillna(full.deposited)
    plans = {}
    for close in range(FIRST, len(table) - 1 - bool(terms.get("lag"))):
        date = table.index[close + bool(terms.get("lag"))]
        known = portfolio.Market.from_prices(table.iloc[: close + 1], volumes=volumes)
        today = terms | {"deposit": deposits[date]}
        plans[date] = portfolio.orders(known, strategy, journal=journal, **today)
    return full, plans


def assert_same_trades(full, plans):
    assert len(full.trades)
    for date, plan in plans.items():
        expected = full.trades[full.trades["date"] == date].set_index("asset")
        assets = list(full.market.assets)
        expected["value"] = expected["shares"] * expected["price"]
        for column in ("value", "cost"):
            found = plan.table[column].reindex(assets, fill_value=0)
            wanted = expected[column].reindex(assets, fill_value=0)
            np.testing.assert_allclose(found, wanted, atol=1e-6, err_msg=f"{column} on {date}")
        assert plan.wealth - plan.table["cost"].sum() == pytest.approx(full.value[date], abs=1e-6)
        assert plan.doubts == ()


def random_terms(seed):
    random = np.random.default_rng(seed)
    terms = {name: value for name, value in OPTIONS.items() if random.random() < 0.4}
    deposit = ("450/week", "-450/month", None)[random.integers(3)]
    return terms | {"capital": 20_000, "deposit": deposit, "rebalance": CALENDARS[seed % len(CALENDARS)]}


@pytest.mark.parametrize("seed", range(12))
def test_every_close_gets_the_backtests_trades(seed, tmp_path):
    strategy = "bah" if seed == 7 else "eg:eta=4"
    assert_same_trades(*nights(market_with_holidays(seed), strategy, random_terms(seed), tmp_path / "j.csv"))


@pytest.mark.parametrize(("seed", "strategy"), [(12, "tco"), (13, "olu"), (16, Cautious), (18, Cautious)])
def test_so_does_a_rule_that_looks_at_its_money(seed, strategy, tmp_path):
    terms = random_terms(seed) | {"cost": "20bp", "no_sell": None, "band": "0%"}
    assert_same_trades(*nights(market_with_holidays(seed), strategy, terms, tmp_path / "j.csv"))


@pytest.mark.parametrize(
    ("strategy", "rebalance"),
    [("floor:of=crp,drawdown=0.1", "every"), ("mix:of=crp+eg", "month-end"), ("guard:of=eg", 4)],
)
def test_so_does_a_strategy_that_counts_from_the_first_purchase(strategy, rebalance, tmp_path):
    terms = {"capital": 9000, "deposit": "450/week", "cost": "30bp", "cash": "5%", "rebalance": rebalance}
    assert_same_trades(*nights(market_with_holidays(1, 20), strategy, terms, tmp_path / "j.csv"))


@pytest.mark.parametrize(("strategy", "rebalance"), [("olmar", "weekly"), ("bah", "never")])
def test_so_does_a_fund_whose_orders_are_spread_over_days(strategy, rebalance, tmp_path):
    table = market_with_holidays(2)
    terms = {
        "capital": 2e4,
        "deposit": "6000/week",
        "impact": 1,
        "max_participation": "2%",
        "rebalance": rebalance,
    }
    full, plans = nights(table, strategy, terms, tmp_path / "j.csv", volumes=table * 700)
    assert_same_trades(full, plans)
    assert any("cuts the orders" in note for plan in plans.values() for note in plan.notes)


def test_so_does_a_table_of_weights(tmp_path):
    dates = pd.to_datetime(["2020-01-22", "2020-02-08", "2020-02-19"])
    weights = pd.DataFrame({"S0": [0.5, 0.1, 0.7], "S3": [0.5, 0.9, 0.3]}, dates)
    assert_same_trades(*nights(market_with_holidays(0), weights, {"capital": 9000}, tmp_path / "j.csv"))


@pytest.mark.parametrize(
    ("strategy", "rebalance", "lag"),
    [("eg:eta=4", "weekly", 1), ("eg:eta=4", "month-end", 2), ("eg:eta=4", 4, 3), ("tco", "every", 1)],
)
def test_a_lag_gets_the_backtests_dates_and_targets(strategy, rebalance, lag, tmp_path):
    table = walk_prices(40).iloc[14:]
    terms = {"capital": 20_000, "rebalance": rebalance, "lag": lag}
    full, plans = nights(table, strategy, terms, tmp_path / "j.csv")
    traded = set(full.trades["date"])
    assert len(traded) > 1
    for date, plan in plans.items():
        assert plan.for_close == str(date.date())
        assert plan.due == (date in traded) == plan.table["shares"].any()
        if plan.due:
            wanted = full.weights.iloc[full.market.index.get_loc(date)]
            found = plan.table["target_weight"].reindex(wanted.index, fill_value=0)
            np.testing.assert_allclose(found, wanted, atol=1e-9)
        assert plan.doubts == ()


@pytest.mark.parametrize(
    ("dates", "coming"),
    [
        (pd.bdate_range("2024-01-01", "2024-03-01"), ["2024-03-04", "2024-03-05"]),
        (pd.date_range("2024-01-01", "2024-03-01"), ["2024-03-02", "2024-03-03"]),
        (
            pd.bdate_range("2024-01-01", "2024-02-29", freq="C", weekmask="1111001"),
            ["2024-03-03", "2024-03-04"],
        ),
        (["2024-01-02", "2024-01-03"], ["2024-01-04", "2024-01-05"]),
        (
            ["2024-03-08", "2024-03-15", "2024-03-22", "2024-03-28", "2024-04-05"],
            ["2024-04-12", "2024-04-19"],
        ),
        (["2023-12-31", "2024-01-31", "2024-02-29"], ["2024-03-31", "2024-04-30"]),
        (["2024-01-01", "2024-02-01", "2024-03-01"], ["2024-04-01", "2024-05-01"]),
        (
            ["2024-01-31", "2024-02-29", "2024-03-28", "2024-04-30", "2024-05-10"],
            ["2024-06-28", "2024-07-31"],
        ),
        (
            [
                "2024-01-04 10:00",
                "2024-01-04 11:00",
                "2024-01-04 12:00",
                "2024-01-05 10:00",
                "2024-01-05 11:00",
            ],
            ["2024-01-05 12:00", "2024-01-08 10:00"],
        ),
    ],
)
def test_the_next_closes_are_those_on_which_the_data_trades(dates, coming):
    assert list(next_closes(pd.DatetimeIndex(dates), 2)) == list(pd.DatetimeIndex(coming))
