import numpy as np
import pandas as pd
import pytest

import portfolio
from tests.markets import GAP, frame, prices, walk_prices

MARKET = prices(B=[290, 300])


def one_close_on(terms):
    """Lagged orders are for the next close, so one more picks the backtest's target at this one."""
    return terms | {"lag": terms["lag"] + 1} if "lag" in terms else terms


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
    plan = portfolio.orders(market, "eg:eta=4", held, **one_close_on(terms))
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
        (MARKET, "crp", {"A": 1}, -200, "withdrawal of 200.00 cannot be met"),
        (portfolio.Market.from_ratios([[1.0, 1.1]]), "crp", {}, 100, "need prices"),
    ],
)
def test_refusals(market, strategy, held, deposit, message):
    with pytest.raises(portfolio.PortfolioError, match=message):
        portfolio.orders(market, strategy, held, deposit=deposit)


def test_inside_the_band_a_deposit_buys_only_what_is_under_its_target():
    market, held = prices(B=[100, 100], C=[100, 100]), {"A": 0.58, "B": 0.36, "C": 0.06}
    table = portfolio.orders(market, "crp:A=0.6,B=0.3,C=0.1", held, deposit=5, band="10%").table
    assert table["value"].to_dict() == pytest.approx({"A": 5 * 5 / 9.5, "B": 0, "C": 5 * 4.5 / 9.5})
    assert table["target_weight"].tolist() == pytest.approx([0.6, 0.3, 0.1])


def test_shares_are_counted_at_the_traded_close(cli_json, tmp_path):
    (tmp_path / "X.csv").write_text("Date,Close,Adj Close\n2024-01-02,74,59.2\n2024-01-03,75,60\n")
    (order,) = cli_json("orders", "-s", "crp", "-d", "X.csv", "--deposit", 750)["orders"]
    assert (order["shares"], order["price"]) == pytest.approx((10, 75))


@pytest.mark.parametrize(("repeats", "traded"), [(18, ["A", "B"]), (20, ["A"])])
def test_a_price_that_moved_and_then_froze_is_not_traded(repeats, traded):
    plan = portfolio.orders(prices(B=[48, 49, 50] + [50] * repeats), "crp", {"A": 10, "B": 1})
    assert list(plan.table.index) == traded
    assert ("B" in plan.untraded.index) == ("B" not in traded)


def test_says_how_old_the_prices_are():
    start = pd.Timestamp.today().normalize() - pd.Timedelta(days=10)
    plan = portfolio.orders(prices(start=start, B=[290, 300]), "crp", deposit=100)
    assert plan.to_dict()["age_days"] == 9


@pytest.mark.parametrize(
    ("market", "withdrawal", "terms"),
    [(MARKET, 3999, {"commission": 1}), (prices(B=[290, 300, GAP]), 1500, {})],
    ids=["after fees", "without a quote"],
)
def test_a_withdrawal_that_cannot_be_met_is_refused(market, withdrawal, terms):
    with pytest.raises(portfolio.PortfolioError, match=r"(?i)withdraw"):
        portfolio.orders(market, "crp", {"A": 10, "B": 10}, deposit=-withdrawal, **terms)


def test_takes_the_config_that_was_tested(cli_json, tmp_path):
    frame(B=[290, 300]).to_csv(tmp_path / "prices.csv")
    (tmp_path / "mine.toml").write_text(
        '[data]\nsource = "prices.csv"\n'
        '[trading]\ncapital = 5000\ndeposit = "400/month"\ncommission = 1\nwhole_shares = true\n'
        '[[strategy]]\nuse = "crp:A=0.25,B=0.75"\n'
    )
    answer = cli_json("orders", "--config", "mine.toml", "--deposit", 1250)
    assert {order["asset"]: order["shares"] for order in answer["orders"]} == {"A": 3, "B": 3}
    assert (answer["cost"], answer["cash_left"]) == pytest.approx((2, 48))


@pytest.mark.parametrize("seed", range(40))
def test_the_holdings_of_a_backtest_get_its_trades(seed, tmp_path):
    random = np.random.default_rng(seed)
    options = {
        "cost": "30bp",
        "costs": {"S1": "90bp"},
        "commission": 2,
        "min_trade": 120,
        "whole_shares": True,
        "no_sell": True,
        "band": "4%",
        "lag": 1,
        "max_weight": "36%",
        "max_turnover": "2%",
    }
    terms = {name: value for name, value in options.items() if random.random() < 0.4}
    walk_prices(45, seed=seed).to_csv(tmp_path / "p.csv")
    account = {"capital": 20_000, "deposit": ("450/week", "-450/month")[seed % 2], "rebalance": "weekly"}
    full = portfolio.backtest(portfolio.load(tmp_path / "p.csv"), "eg:eta=4", **account, **terms)
    for date in pd.to_datetime(["2020-01-13", "2020-02-03", "2020-03-02"]):
        before, today = (
            full.trades[rows] for rows in (full.trades["date"] < date, full.trades["date"] == date)
        )
        held = before.groupby("asset")["shares"].sum().clip(lower=0)
        money = full.deposited[date] - before["shares"] @ before["price"] - before["cost"].sum()
        market = portfolio.load(tmp_path / "p.csv", end=date)
        table = portfolio.orders(
            market, "eg:eta=4", held, deposit=round(money, 9), **one_close_on(terms)
        ).table
        expected = today.set_index("asset").reindex(market.assets)
        for column in ("shares", "cost"):
            found = table[column].reindex(market.assets, fill_value=0)
            np.testing.assert_allclose(
                found, expected[column].fillna(0), atol=1e-8, err_msg=f"{date} {terms}"
            )


def test_without_a_journal_it_rebalances_and_says_so():
    plan = portfolio.orders(MARKET, "crp", {"A": 10}, rebalance="yearly")
    assert plan.due and plan.table["shares"].any()
    assert "whatever the calendar says" in plan.notes[0]


def test_under_a_lag_of_one_the_orders_go_to_the_newest_target():
    market = portfolio.Market.from_prices(walk_prices(7))
    lagged = portfolio.orders(market, "eg:eta=4", deposit=100, lag=1)
    assert (lagged.as_of, lagged.for_close) == ("2020-01-10", "2020-01-13")
    pd.testing.assert_frame_equal(lagged.table, portfolio.orders(market, "eg:eta=4", deposit=100).table)


@pytest.mark.parametrize(
    ("terms", "reason"),
    [({"whole_shares": True}, "The cheapest is A, at 100.00"), ({"min_trade": 60}, "given --min-trade 60")],
)
def test_says_why_a_deposit_is_not_invested(terms, reason):
    plan = portfolio.orders(MARKET, "crp", deposit=50, **terms)
    assert plan.cash_left == 50
    assert reason in plan.notes[-1]


@pytest.mark.parametrize(
    ("export", "stops"),
    [
        ("Symbol,Quantity,Last Price\nB,20,150", True),
        ("Symbol,Quantity,Value\nB,20,4000", True),
        ("Symbol,Quantity,Last Price,Date\nB,20,150,2024-01-08", True),
        ("Symbol,Quantity,Last Price,Value\nB,20,280,5600", False),
        ("Symbol,Quantity,Last Price,Date\nB,20,150,2024-09-30", False),
    ],
)
def test_an_export_must_agree_with_the_prices(export, stops, tmp_path):
    (tmp_path / "held.csv").write_text(export)
    if stops:
        with pytest.raises(portfolio.DataError, match="a share of B is worth"):
            portfolio.orders(MARKET, "crp", tmp_path / "held.csv")
    else:
        assert portfolio.orders(MARKET, "crp", tmp_path / "held.csv").wealth == 6000


def test_a_split_on_the_newest_row_stops_even_adjusted_prices(cli, cli_json, tmp_path):
    closes = walk_prices(40, 1, volatility=0.01).rename(columns={"S0": "Adj Close"})
    closes.iloc[-1] /= 2
    closes.to_csv(tmp_path / "X.csv")
    command = ["orders", "-s", "crp", "-d", "X.csv", "--deposit", 100]
    assert "looks like a split" in cli(*command, fails=True).stderr
    assert cli_json(*command, "--allow-jumps")["wealth"] == 100


def test_holdings_outside_the_assets_are_left_alone(cli, cli_json, tmp_path):
    frame(B=[290, 300], C=[5, 5]).to_csv(tmp_path / "p.csv")
    (tmp_path / "held.csv").write_text("asset,shares\nA,10\nC,3\nOTHER,5\n")
    (tmp_path / "c.toml").write_text('[data]\nsource = "p.csv"\nassets = "A,B"\n[[strategy]]\nuse = "crp"\n')
    command = ["orders", "--holdings", "held.csv", "-s", "crp"]
    assert "--assets" in cli(*command, "-d", "p.csv", fails=True).stderr
    for data in (["-d", "p.csv", "--assets", "A,B"], ["--config", "c.toml"]):
        answer = cli_json(*command, *data)
        assert answer["wealth"] == 1000
        assert answer["outside"] == [{"asset": "C", "held": 3}, {"asset": "OTHER", "held": 5}]


def test_our_own_files_are_not_holdings(cli, tmp_path):
    frame(B=[290, 300]).to_csv(tmp_path / "p.csv")
    command = ["orders", "-s", "crp", "-d", "p.csv", "--deposit", 900]
    (tmp_path / "orders.csv").write_text(cli(*command, "--journal", "journal.csv", "--csv").stdout)
    for file in ("orders.csv", "journal.csv"):
        assert "--journal" in cli(*command, "--holdings", file, fails=True).stderr
