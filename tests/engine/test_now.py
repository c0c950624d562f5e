"""What a rule is shown of the close at which it is choosing."""

import numpy as np
import pandas as pd
import pytest

import portfolio
from tests.markets import final, frame, walk_prices

PRICES = walk_prices(80, ragged=True)
MARKET = portfolio.Market.from_prices(PRICES)
FRICTION = {"cost": "30bp", "rebalance": "weekly", "lag": 1, "band": "1%"}


def shown(market, **terms):
    seen = []

    class Watcher:
        def initial_weights(self, n_assets):
            return np.full(n_assets, 1 / n_assets)

        def update(self, state, ratios, weights, now):
            seen.append(now)

    return portfolio.backtest(market, Watcher, **terms), seen


def test_now_is_the_close_that_ends_the_period():
    result, seen = shown(MARKET, **FRICTION | {"lag": 0})
    assert [now.date for now in seen] == list(PRICES.index[1:])
    assert {now.assets for now in seen} == {tuple(PRICES.columns)}
    np.testing.assert_array_equal([now.tradable for now in seen], PRICES.iloc[1:].notna())
    np.testing.assert_array_equal(
        [now.listed for now in seen], PRICES.interpolate(limit_area="inside").iloc[1:].notna()
    )
    np.testing.assert_allclose([now.wealth for now in seen], result.wealth.iloc[1:])
    np.testing.assert_allclose([now.peak for now in seen], result.wealth.cummax().iloc[1:])
    drifted = result.weights * MARKET.ratios
    np.testing.assert_allclose([now.holdings for now in seen], drifted.div(drifted.sum(axis=1), axis=0))


def test_a_signal_is_its_latest_value_at_or_before_the_close():
    market = portfolio.Market.from_prices(frame(freq="B", B=[100] * 7))  # Tuesday 2 to Wednesday 10
    dates = pd.to_datetime(["2024-01-04", "2024-01-06", "2024-01-09 18:00", "2024-01-11"], format="ISO8601")
    signals = pd.DataFrame({"daily": [1, 2, 3, 4], "rare": [7, np.nan, np.nan, 9]}, dates)
    _, seen = shown(market, signals=signals)
    np.testing.assert_array_equal([now.signals["daily"] for now in seen], [np.nan, 1, 1, 2, 2, 3])
    np.testing.assert_array_equal([now.signals["rare"] for now in seen], [np.nan, 7, 7, 7, 7, 7])


def test_a_days_signal_is_not_known_during_that_day():
    market = portfolio.Market.from_prices(frame(freq="12h", start="2024-01-02 03:00", B=[100] * 4))
    _, seen = shown(market, signals=pd.Series([1.0, 2.0], pd.date_range("2024-01-02", periods=2), name="x"))
    np.testing.assert_array_equal([now.signals["x"] for now in seen], [np.nan, 1, 1])


class Tilt:
    def update(self, state, ratios, weights, now):
        tilted = (now.holdings + 0.05) * np.exp(
            now.tradable * np.nan_to_num(now.signals["mood"]) * np.tanh(ratios)
        )
        return dict(zip(now.assets, tilted / tilted.sum(), strict=True))


class CompiledTilt:
    @portfolio.compiled
    def update(state, ratios, weights, now):
        mood = 0.0 if np.isnan(now.signals[0]) else now.signals[0]
        tilted = (now.holdings + 0.05) * np.exp(now.tradable * mood * np.tanh(ratios))
        now.holdings[:] = 7.0  # a copy, so the ledger is safe
        return tilted / tilted.sum()


MOOD = pd.DataFrame({"mood": np.random.default_rng(0).normal(0, 3, 14)}, PRICES.index[9::5][:14])


def test_a_compiled_rule_sees_the_same():
    terms = {"signals": MOOD, **FRICTION}
    assert final(MARKET, CompiledTilt, **terms) == pytest.approx(final(MARKET, Tilt, **terms), rel=1e-12)
    for rule in (Tilt, CompiledTilt):
        portfolio.check_strategy(rule, signals=["mood"])


@pytest.mark.parametrize("strategy", ["tco", Tilt, "bah", "crp:S0=0.4,S2=0.6", "eg"])
@pytest.mark.parametrize("terms", [{}, {"cost": "30bp"}, {"cost": "30bp", "trade_from": "2020-02-03"}])
def test_a_mixture_of_one_is_that_one(strategy, terms):
    alone, mixed = (
        portfolio.backtest(MARKET, each, signals=MOOD, **terms)
        for each in (strategy, portfolio.strategies.Mix(of=[strategy]))
    )
    np.testing.assert_allclose(mixed.wealth, alone.wealth, rtol=1e-10)


@pytest.mark.parametrize("strategy", ["tco", Tilt, "mix:of=tco+eg", "olmar"])
def test_other_terms_give_what_a_backtest_on_them_gives(strategy):
    result = portfolio.backtest(MARKET, strategy, signals=MOOD, **FRICTION)
    again = portfolio.backtest(MARKET, strategy, signals=MOOD, **{**FRICTION, "cost": "1%", "lag": 3})
    np.testing.assert_array_equal(result.run.on_terms(again.trading).book.growth, again.book.growth)


def test_a_rule_that_never_looks_at_its_holdings_runs_once():
    result, seen = shown(MARKET)
    result.run.at_cost(0.01)
    assert len(seen) == MARKET.periods


def test_tco_thresholds_against_its_real_holdings():
    result = portfolio.backtest(portfolio.Market.from_prices(walk_prices(60)), "tco:threshold=9", rebalance=5)
    drifted = result.weights * result.market.ratios
    np.testing.assert_allclose(result.targets[1:], drifted.div(drifted.sum(axis=1), axis=0)[:-1], atol=1e-12)


def test_orders_show_a_rule_your_holdings():
    class Stay:
        def update(self, state, ratios, weights, now):
            return now.holdings

    orders = portfolio.orders(portfolio.Market.from_prices(walk_prices(9)), Stay, {"S0": 3, "S2": 50})
    assert not orders.table["shares"].any()


def test_an_optional_fourth_parameter_is_the_rules_own():
    class Share:
        def update(self, state, ratios, weights, first=1.0):
            return [first, 0, 0, 1 - first]

    assert portfolio.backtest(MARKET, Share).next_weights["S0"] == 1


def test_stepping_by_hand_fills_in_now():
    stepper, held = portfolio.Stepper(Tilt, ["A", "B"]), {"B": 1.0}
    weights = stepper.step(
        [1.0, 1.0], signals={"mood": np.log(3) / np.tanh(1)}, holdings=held, tradable={"A": True}
    )
    np.testing.assert_allclose(weights, [0.15 / 1.2, 1.05 / 1.2])


def test_signals_need_dated_prices():
    with pytest.raises(portfolio.SettingError, match="have no dates"):
        portfolio.backtest(portfolio.Market.from_ratios([[1.0, 1.1]]), Tilt, signals=MOOD)


def test_a_lag_does_not_make_a_lazy_rule_trade_against_its_own_pending_order():
    market = portfolio.Market.from_prices(walk_prices(1500, 8))
    prompt, late = (portfolio.backtest(market, "olu", lag=lag).summary()["turnover"] for lag in (0, 1))
    steady = portfolio.backtest(market, "crp").summary()["turnover"]
    assert late < 1.1 * max(prompt, steady)


class Obedient:
    """Holds what the signal says. It has no answer without one."""

    def __init__(self):
        self.calls = 0

    def update(self, state, ratios, weights, now):
        self.calls += 1
        assert self.calls == max(now.date.day - 2, 1), "the first purchase is asked of a throw-away copy"
        return {"A": now.signals["hold"], "cash": 1 - now.signals["hold"]}


@pytest.mark.parametrize(("first_day", "first_weight"), [("2024-01-02", 0.0), ("2024-01-03", 0.5)])
def test_a_rule_chooses_its_first_purchase_if_it_can(first_day, first_weight):
    market = portfolio.Market.from_prices(frame(A=[100, 120, 90, 100]))
    hold = pd.Series([0.0, 1.0], pd.to_datetime([first_day, "2024-01-04"]), name="hold")
    result = portfolio.backtest(market, Obedient, signals=hold, cash="0%")
    assert result.weights["A"].tolist() == [first_weight, 0, 1]


@pytest.mark.parametrize("strategy", ["tco", "olu"])
def test_rules_that_look_at_costs_use_each_assets_own(strategy):
    market = portfolio.Market.from_prices(walk_prices(60))
    each = dict.fromkeys(market.assets, "20bp")
    assert final(market, strategy, costs=each) == final(market, strategy, cost="20bp")


def test_tco_thresholds_at_ten_eta_times_the_rate():
    market = portfolio.Market.from_prices(walk_prices(60))
    assert final(market, "tco:eta=4", cost="25bp") == pytest.approx(
        final(market, "tco:eta=4,threshold=0.1", cost="25bp"), rel=1e-12
    )
