"""A function of past returns, or an estimator, as a strategy."""

import inspect
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import portfolio
from tests.markets import final, walk, walk_prices

PRICES = walk_prices(90, 5, ragged=True)
MARKET = portfolio.Market.from_prices(PRICES)


def calm(returns, power=1):
    inverses = (returns.std() + 1e-15) ** -power
    return inverses / inverses.sum()


class Calm:
    def __init__(self, power=1):
        self.power = power

    def fit(self, returns):
        assert not hasattr(self, "weights_")
        self.weights_ = calm(returns, self.power).to_numpy()


@pytest.fixture
def rules(tmp_path):
    parts = [inspect.getsource(calm), inspect.getsource(Calm), "very_calm = Calm(power=2)"]
    (tmp_path / "rules.py").write_text("\n".join(parts))
    return tmp_path / "rules.py"


def test_it_is_shown_the_real_returns_of_the_window_and_no_more():
    shown = []

    def watch(returns):
        shown.append(returns)
        return {"S4": 1}

    portfolio.backtest(MARKET, portfolio.rolling(watch, window=10, refit=7))
    returns = PRICES.ffill(limit_area="inside").pct_change()
    for close, seen in zip(range(10, 91, 7), shown, strict=True):
        expected = returns.iloc[close - 9 : close + 1].dropna(axis=1)
        pd.testing.assert_frame_equal(seen, expected, check_names=False, check_freq=False)
    assert {len(seen.columns) for seen in shown} == {4, 5}


def test_undated_periods_are_numbered():
    indexes = []

    def watch(returns):
        indexes.append(list(returns.index))
        return [1, 0]

    rule = portfolio.rolling(watch, window=2, refit=2)
    portfolio.backtest(portfolio.Market.from_ratios(walk(4, 2)), rule)
    stepper = portfolio.Stepper(rule, 2)
    for ratios in walk(4, 2):
        stepper.step(ratios)
    assert indexes == [[1, 2], [3, 4]] * 2


@pytest.mark.parametrize(
    "rule",
    [calm, lambda returns: calm(returns)[::-1], lambda returns: dict(calm(returns)), Calm, Calm()],
    ids=["series", "reordered", "dict", "class", "estimator"],
)
def test_every_form_equals_the_built_in_rule(rule):
    terms = {"cost": "10bp", "lag": 1, "capital": 10_000, "max_weight": "40%"}
    assert final(MARKET, rule, **terms) == pytest.approx(final(MARKET, "inverse-vol", **terms))
    short = portfolio.rolling(rule, window=10, refit=3)
    assert final(MARKET, short) == pytest.approx(final(MARKET, "inverse-vol:window=10,refit=3"))


@pytest.mark.parametrize("named", ["calm:power=2,window=10", "Calm:window=10,power=2", "very_calm:window=10"])
def test_from_a_file_to_a_folder_that_reruns(named, rules, cli_json):
    PRICES.to_csv(rules.with_name("prices.csv"))
    spec = f"rules.py:{named}"
    first = cli_json("backtest", "-d", "prices.csv", "-s", spec, "-s", f"mix:of=crp+({spec})", "--out", "run")
    rules.unlink()
    again = cli_json("compare", Path("run", "run.toml"), "--no-save")
    wealths = [[result["wealth"] for result in run["results"]] for run in (first, again)]
    assert wealths[0] == wealths[1]
    assert wealths[0][0] == pytest.approx(final(MARKET, portfolio.rolling(calm, window=10, power=2)))


@pytest.mark.parametrize("rule", [calm, Calm(power=1)], ids=["function", "estimator"])
def test_tune_varies_the_window_and_the_rules_own_parameters(rule):
    def tuned(strategy, **more):
        grid = {"window": [5, 20], "refit": [1, 9], **more}
        return portfolio.tune(MARKET, strategy, grid, train=30, test=20).wealth["walk_forward"]

    np.testing.assert_allclose(tuned(rule, power=[1]), tuned("inverse-vol"))
    assert not np.allclose(tuned(rule, power=[3]), tuned("inverse-vol"))


def test_orders_study_and_the_checks():
    np.testing.assert_allclose(
        portfolio.orders(MARKET, calm, deposit=1000).table["value"],
        portfolio.orders(MARKET, "inverse-vol", deposit=1000).table["value"],
    )
    study = portfolio.study({"walk": MARKET}, {"own": calm, "built": "inverse-vol"}).table()
    np.testing.assert_allclose(study.loc["own"], study.loc["built"])
    portfolio.check_strategy(portfolio.rolling(calm, window=5, refit=3))
    with pytest.raises(portfolio.StrategyError, match="flat prices"):
        portfolio.check_strategy(lambda returns: returns.std() / max(returns.std().sum(), 1e-9))


@pytest.mark.parametrize(
    ("rule", "params", "message"),
    [
        (calm, {"pwer": 2}, "no parameter 'pwer'. Did you mean 'power'"),
        (calm, {"window": 1}, "window must be a whole number from 2"),
        (lambda returns, window=5: None, {}, "'window' of its own"),
        (lambda: None, {}, "must take the past returns"),
        (lambda returns, top: None, {}, "failed to start.*'top'"),
        (lambda returns: None, {"window": 10}, "2020-01-15.*it gave None"),
        (lambda returns: np.full(5, 0.2), {"window": 10}, r"shape \(5,\).*each of the 4 assets"),
        (lambda returns: pd.Series([1, 0, 0, 0]), {"window": 10}, "not labelled by asset"),
        (lambda returns: returns.std(), {}, "sum to 1"),
        ("eg", {}, "takes a function"),
    ],
)
def test_mistakes_are_named(rule, params, message):
    with pytest.raises(portfolio.PortfolioError, match=message):
        portfolio.backtest(MARKET, portfolio.rolling(rule, **params))
