import numpy as np
import pytest

import portfolio
from tests.markets import GAP, final, frame, prices, walk_prices

ROUND_TRIP = [100, 200, 100]


@pytest.mark.parametrize(
    ("columns", "strategy", "terms", "wealth"),
    [
        ({"B": ROUND_TRIP}, "crp", {}, 1.125),
        ({"B": ROUND_TRIP}, "crp", {"rebalance": "monthly"}, 1.0),
        ({"B": ROUND_TRIP}, "best-so-far", {}, 0.75),
        ({"B": ROUND_TRIP}, "best-so-far", {"lag": 1}, 1.125),
        ({"B": ROUND_TRIP}, "crp", {"cost": "10bp"}, 1.125 / 1.001 * (1 - 0.001 / 3)),
        ({"B": [100] * 21}, "crp", {"cost": "0.1%"}, 1 / 1.001),
        ({"B": [100, 104, 104]}, "crp", {"band": "2%", "cost": "10bp"}, 1.02 / 1.001),
        ({"B": [100, 100, GAP, 50, 50]}, "bah", {}, 0.75),
        ({"A": [100, 200, 200], "B": [100, GAP, 50]}, "crp", {}, 1.25),
        ({"B": [GAP, GAP, 100, 100, 200], "freq": "MS"}, "bah", {}, 1.0),
        ({"B": [GAP, GAP, 100, 100, 200], "freq": "MS"}, "crp", {}, 1.5),
        ({"A": [100, 100, 100, 110, 121], "B": [100, 100, GAP, GAP, GAP]}, "bah", {}, 1.21),
        (
            {"A": [100, 100, 100, 110, 121], "B": [100, 100, GAP, GAP, GAP]},
            "bah",
            {"delisted": "zero"},
            0.605,
        ),
        (
            {"A": [100, 100, 100, 110, 121], "B": [100, 100, GAP, GAP, GAP]},
            "crp",
            {"delisted": "zero"},
            0.605,
        ),
        ({"B": [100, 50, 0, 0]}, "bah", {}, 0.5),
        ({"B": [100, 50, 0, 0]}, "bcrp", {}, 1.0),
        ({"B": [100, 50, 0, 0]}, "crp:B=1", {}, 0.0),
        ({"A": ROUND_TRIP}, "crp", {"cash": "0%", "cost": "1%"}, 1.5 / 1.005 * (1 - 0.02 / 3) / 0.995 * 0.75),
    ],
)
def test_small_cases(columns, strategy, terms, wealth):
    assert final(prices(**columns), strategy, **terms) == pytest.approx(wealth, rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("strategy", ["ons", "eg", "ogd", "ftl", "up", "olmar", "bah"])
def test_nothing_is_held_after_a_total_loss(strategy):
    result = portfolio.backtest(prices(B=[100, 50, 0, 0]), strategy)
    assert result.weights["B"].iloc[-1] == result.next_weights["B"] == 0


def test_weights_explain_the_wealth_and_stay_out_of_unlisted_assets():
    table = walk_prices(80, ragged=True)
    market = portfolio.Market.from_prices(table)
    result = portfolio.backtest(market, "ons", rebalance="monthly")
    np.testing.assert_allclose((result.weights * market.ratios).sum(axis=1).cumprod(), result.wealth.iloc[1:])
    assert not result.weights["S1"].iloc[:20].any()
    assert not result.weights["S3"].iloc[61:].any()


def test_bah_ignores_calendar_lag_and_band():
    market = portfolio.Market.from_prices(walk_prices(80, ragged=True))
    plain = portfolio.backtest(market, "bah", cost="1%")
    assert final(market, "bah", cost="1%", rebalance="weekly", lag=3, band="5%") == plain.wealth.iloc[-1]
    assert np.count_nonzero(plain.book.fees) == 2
    assert plain.summary()["regret"] == portfolio.backtest(market, "bah").summary()["net_regret"]


def test_money_is_not_stranded_when_one_gap_follows_another():
    market = prices(A=[100, 100, 200, 200, 200], B=[100, GAP, 100, 100, 100], C=[100, 100, GAP, 100, 100])
    weights = portfolio.backtest(market, "bah", trade_from="2024-01-03").weights
    assert weights.sum(axis=1).tolist() == pytest.approx([2 / 3, 11 / 12, 1])


def test_earmarked_money_buys_its_asset_inside_the_band_and_pays_its_own_fee():
    market = prices(B=[100, GAP, 100, 100])
    result = portfolio.backtest(market, "crp", trade_from="2024-01-03", band="60%", cost="1%")
    assert result.weights.iloc[-1].tolist() == pytest.approx([0.5, 0.5])
    assert result.wealth.iloc[-1] == pytest.approx(1 / 1.01)


def test_waiting_money_does_not_override_the_band():
    market = prices(A=[100, 100, 110, 110, 110], B=[100, GAP, GAP, 100, 100])
    weights = portfolio.backtest(market, "crp", trade_from="2024-01-03", band="60%").weights
    assert weights.iloc[-1].tolist() == pytest.approx([11 / 21, 10 / 21])


def test_cash_earns_its_yearly_rate_by_the_calendar():
    table = frame(A=[100, 100, 100])
    table.index = table.index[0] + np.array([0, 6, 365.25 * 24 * 2]).astype("m8[h]")
    assert final(portfolio.Market.from_prices(table), "crp:cash=1", cash="5%", cost="1%") == pytest.approx(
        1.05**2
    )


def test_a_position_that_sinks_past_the_smallest_float_comes_back():
    ratios = np.column_stack([np.ones(300), np.repeat([1e-6, 1e6, 1e6], 100)])
    result = portfolio.backtest(portfolio.Market.from_ratios(ratios), "bah")
    assert result.log_wealth.iloc[-1] == pytest.approx(600 * np.log(10) - np.log(2), abs=1e-8)


def test_wealth_past_the_range_of_a_float_keeps_its_logarithm():
    result = portfolio.backtest(portfolio.Market.from_ratios(np.full((100, 2), 1e6)), "eg")
    assert result.wealth.iloc[-1] == np.inf
    assert result.summary()["log_wealth"] == pytest.approx(600 * np.log(10))
    assert result.summary()["regret"] == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize(
    ("terms", "message"),
    [
        ({"cost": 0.001}, "ambiguous"),
        ({"cost": "-1bp"}, "at least 0%"),
        ({"cost": "cheap"}, "not a rate"),
        ({"band": "2"}, "ambiguous"),
        ({"cash": "3"}, "ambiguous"),
        ({"lag": -1}, "0 or more"),
        ({"rebalance": "fortnightly"}, "weekly"),
        ({"rebalance": "weekly"}, "needs dates"),
        ({"cash": "3%"}, "needs dates"),
        ({"costs": "1bp"}, "For one rate, use"),
        ({"cst": "1bp"}, "Did you mean 'cost'"),
    ],
)
def test_bad_terms_are_named(terms, message):
    with pytest.raises(portfolio.SettingError, match=message):
        portfolio.backtest(portfolio.Market.from_ratios([[1.0, 1.1]]), "crp", **terms)
