"""Whole shares: pennies beside dear ones, money that is left, and the traded close."""

import numpy as np
import pytest

import portfolio
from tests.markets import frame


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("withdraws", [False, True])
def test_giving_up_many_shares_equals_giving_them_up_one_at_a_time(seed, withdraws):
    random = np.random.default_rng(seed)
    prices = np.array([100, *random.uniform(0.05, 0.4, 2), *random.uniform(500, 3000, 4)])
    market = portfolio.Market.from_prices(frame(**{f"S{i}": [prices[i]] * 3 for i in range(1, 7)}))
    held = np.rint(2e4 / prices) * withdraws
    money = -5e4 if withdraws else 1e5

    exact = (held @ prices + money) / 7 / prices - held
    counts = np.rint(exact)
    while counts @ prices > money:
        may_give = held + counts > 0 if withdraws else counts > 0
        counts[np.where(may_give, (counts - 0.5 - exact) * prices, -np.inf).argmax()] -= 1
    while (lacks := np.where(prices <= money - counts @ prices, (exact - counts) * prices, 0)).max() > 0:
        asset = lacks.argmax()
        counts[asset] += min(np.ceil(exact - counts)[asset], (money - counts @ prices) // prices[asset])

    holdings = dict(zip(market.assets, held, strict=True))
    orders = portfolio.orders(market, "crp", holdings, deposit=money, whole_shares=True)
    assert orders.table["shares"].tolist() == counts.tolist()


def test_money_that_is_left_buys_a_share():
    market = portfolio.Market.from_prices(frame(A=[300, 300], B=[300, 300], C=[300, 300]))
    orders = portfolio.orders(market, "crp", deposit=400, whole_shares=True)
    assert orders.table["shares"].tolist() == [1, 0, 0]
    assert orders.cash_left == pytest.approx(100)


@pytest.mark.parametrize("seed", range(60))
def test_on_flat_prices_a_second_rebalance_orders_nothing(seed):
    random = np.random.default_rng(seed)
    prices = 10 ** random.uniform(0.5, 3.2, random.integers(2, 8))
    market = portfolio.Market.from_prices(frame(**{f"S{i}": [price] * 4 for i, price in enumerate(prices)}))
    options = {"cost": "20bp", "commission": 2, "min_trade": 150, "cash": "0%"}
    terms = {name: value for name, value in options.items() if random.random() < 0.5}
    capital = 10 ** random.uniform(3.3, 5)
    trades = portfolio.backtest(market, "crp", capital=capital, whole_shares=True, **terms).trades
    assert set(trades["date"]) == {market.index[0]}


def test_a_backtest_counts_shares_at_the_traded_close(tmp_path):
    rows = "Date,Close,Adj Close\n2020-01-02,5,5000\n2020-02-03,6,6000\n2020-03-02,6000,6000\n"
    (tmp_path / "X.csv").write_text(rows)
    result = portfolio.backtest(tmp_path / "X.csv", "bah", capital=1003, whole_shares=True)
    assert result.trades[["shares", "price"]].to_numpy().tolist() == [[200, 5]]
    assert result.value.iloc[-1] == pytest.approx(1203)
