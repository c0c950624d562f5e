import numpy as np
import pandas as pd
import pytest

import portfolio
from tests.markets import GAP, frame, prices, walk_prices

MARKET = prices(B=[290, 300])


def test_from_files(cli, cli_json, tmp_path):
    frame(B=[290, 300]).to_csv(tmp_path / "prices.csv")
    (tmp_path / "held.csv").write_text("asset,shares\nA,10\nb,10\n")
    command = ["orders", "-s", "crp", "-d", "prices.csv", "--holdings", "held.csv"]
    answer = cli_json(*command)
    assert answer["as_of"] == "2024-01-03"
    orders = {order["asset"]: (order["shares"], order["value"]) for order in answer["orders"]}
    assert orders == {"A": pytest.approx((10, 1000)), "B": pytest.approx((-10 / 3, -1000))}
    assert "-3.333333" in cli(*command).stdout
    assert (
        cli(*command, "--csv").stdout.splitlines()[1].startswith('"A","2024-01-03",100,10,0.25,0.5,10,1000,0')
    )


@pytest.mark.parametrize("terms", [{}, {"cost": "50bp", "lag": 2}, {"cost": "50bp", "band": "3%"}])
@pytest.mark.parametrize("close", [20, 26, 40, 47])
def test_trades_exactly_what_the_ledger_would(terms, close, tmp_path):
    table = walk_prices(80, ragged=True)
    table.to_csv(tmp_path / "p.csv")
    full = portfolio.backtest(portfolio.load(tmp_path / "p.csv"), "eg:eta=4", **terms)
    drifted = full.weights.iloc[close - 1] * full.market.ratios.iloc[close - 1]
    last = table.ffill().iloc[close]
    held = (1000 * drifted / drifted.sum() / last).dropna()
    market = portfolio.load(tmp_path / "p.csv", end=table.index[close])
    plan = portfolio.orders(market, "eg:eta=4", held, **terms)
    orders = pd.concat([plan.table, plan.untraded])
    after = (orders["held"] + orders["shares"]) * orders["price"]
    np.testing.assert_allclose(after / after.sum(), full.weights.iloc[close][after.index], atol=1e-12)
    assert orders["cost"].sum() == pytest.approx(1000 * full.book.fees[close], abs=1e-9)
    assert table.iloc[close][plan.table.index].notna().all()


@pytest.mark.parametrize("seed", range(40))
def test_whole_shares_never_overspend_or_sell_short(seed):
    random = np.random.default_rng(seed)
    market = portfolio.Market.from_prices(walk_prices(9, 6, seed) * 10 ** random.uniform(-3, 1, 6))
    held = dict(zip(market.assets, random.integers(3, 40, 6) + 0.5 * (seed % 2), strict=True))
    deposit = random.choice([0, 5000, -5])
    table = portfolio.orders(market, "eg:eta=9", held, deposit=deposit, whole_shares=True, cost="1%").table
    assert (table["shares"] % 1 == 0).all()
    assert (table["held"] + table["shares"] >= 0).all()
    left = deposit - table["value"].sum() - table["cost"].sum()
    assert 0 <= left + 1e-9 < 1.1 * table["price"].sum()


def test_a_deposit_pays_its_own_costs():
    table = portfolio.orders(MARKET, "crp", deposit=1010, cost="1%").table
    assert table["value"].tolist() == pytest.approx([500, 500])


def test_a_cash_asset_is_traded_free():
    table = portfolio.orders(MARKET, "crp:A=0.5,cash=0.5", {"cash": 1005}, cash="0%", cost="1%").table
    assert table["value"].to_dict() == pytest.approx({"A": 500, "cash": -505})


def test_a_delisted_holding_is_left_alone():
    plan = portfolio.orders(prices(B=[100, 100, 100], C=[50, 60, GAP]), "crp", {"A": 10, "C": 10})
    assert plan.table["shares"].to_dict() == pytest.approx({"A": -5, "B": 5})
    assert plan.untraded["held"].to_dict() == {"C": 10}
    assert "C has no quote on 2024-01-04" in plan.notes[-1]


@pytest.mark.parametrize(
    ("market", "strategy", "held", "deposit", "message"),
    [
        (MARKET, "bcrp", {"A": 1}, 0, "hindsight"),
        (MARKET, "crp", {"A": 1, "ZZZ": 1}, 0, "no price for the holding 'ZZZ'"),
        (MARKET, "crp", {"A": 1}, -200, "nothing to invest"),
        (portfolio.Market.from_ratios([[1.0, 1.1]]), "crp", {}, 100, "need prices"),
    ],
)
def test_refusals(market, strategy, held, deposit, message):
    with pytest.raises(portfolio.PortfolioError, match=message):
        portfolio.orders(market, strategy, held, deposit=deposit)
