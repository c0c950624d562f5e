import empyrical
import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.engine import starting
from tests.markets import alternating, final, prices, walk, walk_prices


@pytest.fixture(scope="module")
def table():
    return walk_prices(200, ragged=True)


@pytest.fixture(scope="module")
def market(table):
    return portfolio.Market.from_prices(table)


@pytest.fixture
def index():
    """It starts earlier and ends later than the market."""
    dates = pd.bdate_range("2019-12-02", "2020-12-31", name="date")
    return pd.Series(50 * walk(len(dates), 1, 9, 0.01).cumprod(), dates, name="World")


def saved(series, folder):
    series.to_csv(folder / "world.csv")
    return folder / "world.csv"


def test_agrees_with_empyrical_and_with_the_formulas():
    market = portfolio.Market.from_ratios(walk(700, 4, 1, 0.02), periods_per_year=252)
    result = portfolio.backtest(market, "olmar", cost="5bp", risk_free="3%", benchmark="bah")
    own, other = result.returns, portfolio.backtest(market, "bah", cost="5bp").returns
    summary, versus, rate = result.summary(), result.versus, 1.03 ** (1 / 252) - 1
    assert summary["sortino"] == pytest.approx(empyrical.sortino_ratio(own, rate))
    assert summary["calmar"] == pytest.approx(empyrical.calmar_ratio(own))
    assert versus["excess_growth"] == pytest.approx(252 * (np.log1p(own) - np.log1p(other)).mean())
    assert versus["tracking_error"] == pytest.approx(empyrical.annual_volatility(own - other))
    assert versus["information_ratio"] == pytest.approx(empyrical.excess_sharpe(own, other) * 252**0.5)
    line = np.polyfit(other - rate, own - rate, 1)
    assert [versus["beta"], versus["alpha"] / 252] == pytest.approx(line)
    late = final(market, "olmar", cost="5bp", lag=1) / final(market, "bah", cost="5bp")
    assert versus["delayed_excess_growth"] == pytest.approx(np.log(late) * 252 / 700)


@pytest.mark.parametrize("terms", [{}, {"rebalance": 3, "lag": 1, "trade_from": "2020-02-03"}])
@pytest.mark.parametrize("strategy", ["olmar", "pamr"])
def test_at_the_break_even_cost_the_lead_is_gone(table, strategy, terms):
    bouncing = table * np.where(np.arange(len(table))[:, None] % 2 == np.arange(4) % 2, 1.0, 1.04)
    market = portfolio.Market.from_prices(bouncing)
    cost = portfolio.backtest(market, strategy, **terms).versus["break_even_cost"]
    if final(market, strategy, **terms) < final(market, "crp", **terms):
        assert terms
        assert cost is None
    else:
        terms = terms | {"cost": f"{cost * 1e4}bp"}
        assert final(market, strategy, **terms) == pytest.approx(final(market, "crp", **terms), rel=1e-6)


def test_a_price_file_is_never_traded_and_its_last_price_stands_in_on_holidays(market, index, tmp_path):
    open_days = index.drop(market.index[[20, 50, 51, -1]])
    terms = {"cost": "10bp", "trade_from": market.label(20), "cash": "2%"}
    runs = portfolio.compare(market, ["eg"], benchmark=saved(open_days, tmp_path), **terms)
    expected = open_days.reindex(market.index[20:], method="ffill")
    np.testing.assert_allclose(np.exp(runs.benchmark.log_wealth), expected / expected.iloc[0])
    assert [result.name for result in runs] == ["eg", "bah", "crp", "best-stock", "bcrp"]
    assert runs["eg"].wealth.iloc[-1] == final(market, "eg", **terms)
    assert runs["crp"].versus["benchmark"] == "World"


@pytest.mark.parametrize(
    ("cut", "cause"),
    [
        (lambda index: index["2020-01-10":], "start.*2020-01-10"),
        (lambda index: index[:"2020-09-25"], "end.*2020-09-25"),
        (lambda index: index.drop(index["2020-03":"2020-04"].index), "too long for a holiday"),
        (lambda index: index[::5], "no new price at most"),
        (lambda index: pd.concat([index, index.rename("Other") * 2], axis=1), "one series"),
    ],
)
def test_prices_that_cannot_be_compared_are_refused(market, index, tmp_path, cut, cause):
    with pytest.raises(portfolio.DataError, match=cause):
        portfolio.backtest(market, "crp", benchmark=saved(cut(index), tmp_path))


def test_a_lone_column_may_be_headed_index(market, index, tmp_path):
    file = saved(index.rename("Index"), tmp_path)
    assert portfolio.backtest(market, "crp", benchmark=file).benchmark.name == "Index"


def test_an_asset_must_be_listed_while_the_run_trades(market, table):
    with pytest.raises(portfolio.DataError, match="S1 is not listed on 2020-01-01"):
        portfolio.backtest(market, "crp", benchmark="S1")
    result = portfolio.backtest(market, "crp", benchmark="s1", trade_from=market.label(50), cost="1%")
    assert result.benchmark.summary()["wealth"] == pytest.approx(table["S1"].iloc[-1] / table["S1"].iloc[50])
    with pytest.raises(portfolio.SettingError, match="no file, asset or strategy"):
        portfolio.backtest(market, "crp", benchmark="SPY")


def test_an_asset_comes_before_a_strategy_only_as_it_is_spelled():
    market = prices(BAH=[10, 11, 12])
    kinds = [portfolio.backtest(market, "crp", benchmark=name).benchmark.kind for name in ("BAH", "bah")]
    assert kinds == ["prices", "strategy"]


def test_a_strategy_is_traded_on_the_terms_of_the_run_and_has_one_row(market):
    terms = {"cost": "20bp", "rebalance": "monthly", "benchmark": "crp:S0=0.6,S2=0.4"}
    for asked in (["eg"], ["eg", "crp:S0=0.6,S2=0.4"]):
        runs = portfolio.compare(market, asked, **terms)
        assert len(runs) == 6
        assert runs.benchmark.run is runs[1].run
        assert runs[1].versus is None
        assert runs[1].wealth.iloc[-1] == final(market, terms["benchmark"], cost="20bp", rebalance="monthly")


def test_only_what_was_asked_for_and_could_be_traded_counts_as_tried(market):
    alone = portfolio.backtest(market, "eg").versus
    assert portfolio.compare(market, ["eg", "crp", "bcrp"])["eg"].versus == alone
    assert alone["p_adjusted"] == alone["p_value"]
    runs = portfolio.compare(market, ["eg", "bcrp"])
    assert runs["bcrp"].versus["p_value"] is runs["bah"].versus["p_adjusted"] is runs["bah"].verdict is None


def test_a_ticker_comes_in_the_currency_of_the_run_and_is_cached(yahoo):
    yahoo.add("AAA")
    euros, rate = (
        yahoo.add("DAX.DE", currency="EUR"),
        yahoo.add("EURUSD=X", [1.1, 1.12] * 131, plain=[1.1, 1.12] * 131),
    )
    online = portfolio.backtest(portfolio.load(tickers="AAA"), "crp", benchmark="DAX.DE")
    dollars = euros * rate
    np.testing.assert_allclose(np.exp(online.benchmark.log_wealth), dollars / dollars.iloc[0])
    yahoo.asked.clear()
    offline = portfolio.backtest(portfolio.load(tickers="AAA", offline=True), "crp", benchmark="DAX.DE")
    assert (offline.versus, yahoo.asked) == (online.versus, [])


@pytest.mark.parametrize("benchmark", ["world.csv", "S0", "eg:eta=0.5"])
def test_a_saved_run_keeps_its_benchmark(cli, cli_json, table, index, tmp_path, benchmark):
    table.to_csv("prices.csv")
    file = saved(index, tmp_path)
    first = cli_json("backtest", "-d", "prices.csv", "-s", "eg", "--benchmark", benchmark, "--out", "run")
    file.unlink()
    again = cli_json("compare", "run/run.toml", "--no-save")
    assert again["benchmark"] == first["benchmark"]
    assert again["results"][0]["versus"] == first["results"][0]["versus"]


def test_a_config_names_a_file_beside_itself(table, index, tmp_path):
    table.to_csv(tmp_path / "prices.csv")
    saved(index, tmp_path)
    text = '[data]\nsource = "prices.csv"\n[report]\nbenchmark = "world.csv"\n[[strategy]]\nuse = "crp"\n'
    (tmp_path / "run.toml").write_text(text)
    assert portfolio.compare_config(tmp_path / "run.toml").benchmark.name == "World"
    assert portfolio.compare_config(tmp_path / "run.toml", benchmark="bah").benchmark.name == "bah"


def test_verdicts():
    ratios = pd.DataFrame(walk(400, 2, 3, 0.01) * [1.004, 1], columns=["A", "B"])
    market = portfolio.Market.from_ratios(ratios, periods_per_year=252)
    asked = {"good": "crp:A=1", "bad": "crp:B=1", "same": "eg:eta=1e-14", "crp": "crp", "bcrp": "bcrp"}
    good, bad, same, crp, bcrp = (result.verdict for result in portfolio.compare(market, asked).results[:5])
    assert good.startswith("good is ahead of crp by ")
    assert "with no costs set. On this data, luck is unlikely to explain that (95% interval " in good
    assert "; p < 0.001, allowing for the 3 strategies tested)" in good
    assert all(part in bad for part in ("behind crp", "wholly below zero"))
    assert (same, crp) == ("same ends level with crp, with no costs set.", "crp is the benchmark.")
    assert "nobody could have traded it" in bcrp
    short = portfolio.backtest(prices(B=[1, 1.1, 1.2]), "crp:B=1", cost="1bp").verdict
    assert "after costs. Under 30 periods are too few" in short
    assert "lost everything" in portfolio.backtest(prices(B=[1, 0.9, 0, 0]), "crp:B=1").verdict


def test_the_verdict_goes_by_the_adjusted_p_value():
    ratios = pd.DataFrame(walk(400, 12, 3, 0.01), columns=list("ABCDEFGHIJKL"))
    ratios["L"] = 1.0
    logs = np.log(ratios["A"])
    ratios["A"] = np.exp(logs - logs.mean() + 2.4 * logs.std() / np.sqrt(400))
    market = portfolio.Market.from_ratios(ratios)
    result = portfolio.compare(market, [f"crp:{asset}=1" for asset in "ABCDEFGHIJK"], benchmark="L")[0]
    assert result.versus["p_value"] < 0.025 < 0.05 < result.versus["p_adjusted"]
    assert "luck can explain that" in result.verdict
    assert f"p = {result.versus['p_adjusted']:.3f}," in result.verdict


def test_the_verdict_says_which_side_a_delay_leaves_it_on():
    market = portfolio.Market.from_ratios(alternating(60) ** 0.1)
    for strategy, side in (("pamr", "behind"), ("crp:0=0.5,1=0.5", "ahead")):
        late = final(market, strategy, lag=1) / final(market, "bah")
        assert (late > 1) == (side == "ahead")
        verdict = portfolio.backtest(market, strategy, benchmark="bah").verdict
        assert " is ahead of bah " in verdict
        assert verdict.endswith(f"% {side}.")


def test_a_sweep_of_costs_puts_its_rate_on_every_asset(table):
    bouncing = table * np.where(np.arange(len(table))[:, None] % 2 == np.arange(4) % 2, 1.0, 1.04)
    market = portfolio.Market.from_prices(bouncing)
    by_asset = portfolio.compare(
        market, ["olmar"], costs={"S0": "1bp", "S1": "9bp", "S2": "5bp", "S3": "5bp"}
    )
    plain = portfolio.compare(market, ["olmar"], cost="5bp")
    cost = by_asset[0].versus["break_even_cost"]
    assert 0 < cost < 0.1
    assert cost == plain[0].versus["break_even_cost"]
    assert by_asset.details()["cost_curve"] == plain.details()["cost_curve"]
    assert f"a cost of {cost * 1e4:,.1f} bp on every asset" in by_asset[0].verdict


@pytest.mark.parametrize(
    "shape", [pd.Series.copy, pd.Series.to_frame, pd.Series.reset_index, lambda series: series.rename(None)]
)
def test_a_series_is_prices(market, index, tmp_path, shape):
    from_file = portfolio.backtest(market, "eg", benchmark=saved(index, tmp_path))
    result = portfolio.backtest(market, "eg", benchmark=shape(index))
    assert result.benchmark.kind == "prices"
    assert result.benchmark.name in ("World", "benchmark")
    np.testing.assert_allclose(result.benchmark.log_wealth, from_file.benchmark.log_wealth, atol=1e-12)


def test_one_column_named_as_an_asset_is_weights_only_if_it_could_be(market, table):
    weights = pd.DataFrame({"S0": [1.0]}, table.index[:1])
    assert portfolio.backtest(market, "eg", benchmark=weights).benchmark.kind == "strategy"
    assert portfolio.backtest(market, "eg", benchmark=table[["S0"]]).benchmark.kind == "prices"


@pytest.mark.parametrize("asked", [["eg"], ["eg", "crp"]])
def test_the_default_benchmark_is_run_once(market, monkeypatch, asked):
    started = []
    start = starting.start
    monkeypatch.setattr(
        starting, "start", lambda rule, *rest: started.append(str(rule)) or start(rule, *rest)
    )
    assert portfolio.compare(market, asked).benchmark.name == "crp"
    assert started.count("crp") == 1


def test_a_result_alone_has_the_benchmark_that_it_has_in_a_comparison(market):
    capped = "markowitz:max_weight=0.4"
    assert portfolio.backtest(market, capped).versus == portfolio.compare(market, [capped])[0].versus
