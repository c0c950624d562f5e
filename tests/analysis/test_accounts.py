import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq

import portfolio
from tests.markets import prices, walk_prices

MONTHLY = prices(freq="MS", B=[100, 200, 100])
FLAT = prices(B=[100, 100, 100])
RATIOS = portfolio.Market.from_ratios([[1.0, 1.1], [1.0, 0.9]])


def test_a_deposit_joins_the_rebalance_and_does_not_flatter_wealth():
    result = portfolio.backtest(MONTHLY, "crp", capital=1000, deposit="300/month")
    account = result.summary()["account"]
    assert (account["value"], account["deposited"]) == pytest.approx((1350, 1300))
    assert result.wealth.iloc[-1] == pytest.approx(1.125)


def test_with_no_rebalance_a_deposit_buys_what_is_under_its_target():
    result = portfolio.backtest(MONTHLY, "crp", capital=1000, deposit="300/month", rebalance="never")
    later = result.trades[result.trades["date"] > result.value.index[0]]
    assert later.set_index("asset")["shares"].to_dict() == pytest.approx({"A": 3})
    assert result.value.iloc[-1] == pytest.approx(1300)


def test_a_commission_is_paid_only_on_real_orders():
    account = portfolio.backtest(FLAT, "crp", capital=1000, commission=1).summary()["account"]
    assert (account["value"], account["fees"], account["orders"]) == pytest.approx((998, 2, 2))


def test_each_asset_pays_its_own_cost(tmp_path):
    (tmp_path / "costs.csv").write_text("asset,cost\nA,0\nB,100bp\n")
    result = portfolio.backtest(FLAT, "crp", costs=tmp_path / "costs.csv")
    assert result.wealth.iloc[-1] == pytest.approx(1 / 1.005)


@pytest.mark.parametrize("deposit", [None, "400/month", "-150/quarter"])
def test_the_flows_grow_to_the_value_at_the_irr(deposit):
    market = portfolio.Market.from_prices(walk_prices(600, volatility=0.01))
    result = portfolio.backtest(market, "crp", capital=5000, deposit=deposit, cost="10bp")
    flows = np.diff(result.deposited, prepend=0)
    years = ((result.value.index[-1] - result.value.index) / pd.Timedelta(days=365.25)).to_numpy()
    root = brentq(lambda rate: flows @ (1 + rate) ** years - result.value.iloc[-1], -0.9, 9, xtol=1e-14)
    assert result.summary()["account"]["irr"] == pytest.approx(root, abs=1e-9)


@pytest.mark.parametrize(
    ("market", "terms", "message"),
    [
        (FLAT, {"capital": 10, "commission": 11}, "commission"),
        (FLAT, {"deposit": "5/month"}, "deposit.*capital"),
        (FLAT, {"commission": 1}, "commission.*capital"),
        (FLAT, {"min_trade": 1}, "min_trade.*capital"),
        (FLAT, {"whole_shares": True}, "whole_shares.*capital"),
        (FLAT, {"no_sell": True}, "no_sell.*capital"),
        (RATIOS, {"capital": 1000, "whole_shares": True}, "whole_shares.*prices"),
        (FLAT, {"capital": 1000, "deposit": 500}, "500/month"),
        (RATIOS, {"capital": 1000, "deposit": "500/month"}, "deposit.*dates"),
        (FLAT, {"costs": {"ZZZ": "7bp"}}, "ZZZ"),
    ],
)
def test_refusals(market, terms, message):
    with pytest.raises(portfolio.PortfolioError, match=message):
        portfolio.backtest(market, "crp", **terms)
