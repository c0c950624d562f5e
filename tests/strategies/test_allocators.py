"""The allocators where the plain formulas do not say enough: listings, cash, twins and wide tables."""

import numpy as np
import pytest

import portfolio
from tests import literal
from tests.markets import final, targets, walk, walk_prices

FITS = {
    "inverse-vol:": literal.inverse_vol,
    "min-variance:": literal.min_variance,
    "risk-parity:": literal.risk_parity,
    "momentum:top=2,": lambda past: literal.momentum(past, 2, 0),
}
BY_RISK = ["inverse-vol", "min-variance", "risk-parity"]


def correlated(periods, n_assets):
    return walk(periods, n_assets) ** np.linspace(0.5, 2, n_assets) * walk(periods, 1, seed=1)


def fit(spec, ratios, **terms):
    """The weights of one fit on all the periods."""
    market = portfolio.Market.from_ratios(ratios, allow_jumps=True)
    return portfolio.backtest(market, f"{spec}:window={len(ratios)}", **terms).next_weights.to_numpy()


@pytest.mark.parametrize("rule", FITS)
def test_only_assets_that_were_listed_throughout_the_window_are_fitted(rule):
    prices = walk_prices(80, 5, ragged=True)
    listed = prices.ffill(limit_area="inside").notna().to_numpy()
    market = portfolio.Market.from_prices(prices)
    found = portfolio.backtest(market, f"{rule}window=10,refit=1").targets.to_numpy()
    for close in range(10, 80):
        whole = listed[close - 10 : close + 1].all(axis=0)
        expected = np.zeros(5)
        expected[whole] = FITS[rule](market.table[close - 10 : close, whole])
        np.testing.assert_allclose(found[close], expected, atol=1e-4, err_msg=str(close))


@pytest.mark.parametrize("rule", [*BY_RISK, "momentum"])
def test_uniform_while_no_asset_has_a_whole_window(rule):
    prices = walk_prices(60, 3)
    prices.iloc[31:, 0] = prices.iloc[:28, 1:] = np.nan
    result = portfolio.backtest(portfolio.Market.from_prices(prices), f"{rule}:window=20,refit=1")
    np.testing.assert_allclose(result.targets.iloc[[25, 35]], [[1, 0, 0], [0, 0.5, 0.5]], atol=1e-12)


@pytest.mark.parametrize("rule", BY_RISK)
def test_cash_and_a_price_that_stood_still_get_nothing(rule):
    prices = walk_prices(30, 4)
    spec = f"{rule}:window=30"
    alone = portfolio.backtest(portfolio.Market.from_prices(prices), spec).next_weights
    beside = portfolio.backtest(portfolio.Market.from_prices(prices.assign(Z=7.0)), spec, cash="3%")
    np.testing.assert_allclose(beside.next_weights, [*alone, 0, 0], atol=1e-9)


def test_min_variance_holds_only_the_cash_that_a_mandate_calls_for():
    market = portfolio.Market.from_prices(walk_prices(30, 4))
    weights = portfolio.backtest(market, "min-variance:window=30", cash="3%", max_weight="20%").next_weights
    np.testing.assert_allclose(weights, 0.2, atol=1e-9)


@pytest.mark.parametrize("rule", [*BY_RISK, "momentum"])
def test_an_account_and_a_study_grow_as_the_plain_run_does(rule):
    market = portfolio.Market.from_prices(walk_prices(60, 7, ragged=True))
    spec = f"{rule}:window=10,refit=5"
    wealth = final(market, spec, cost="10bp")
    account = portfolio.backtest(market, spec, cost="10bp", capital=1000)
    assert account.value.iloc[-1] == pytest.approx(1000 * wealth)
    study = portfolio.study({"walk": market}, [spec], cost="10bp")
    assert study.table().loc[spec].item() == pytest.approx(wealth)


@pytest.mark.parametrize("cap", [1, 0.07])
@pytest.mark.parametrize("shape", [(60, 15), (12, 40)])
def test_min_variance_is_the_optimum_within_a_cap(shape, cap):
    ratios = correlated(*shape)
    weights = fit("min-variance", ratios, max_weight=f"{cap:.0%}" if cap < 1 else None)
    np.testing.assert_allclose(weights, literal.min_variance(ratios, cap), atol=1e-5)
    assert (weights.max() > 0.08) == (cap == 1)


def test_min_variance_of_many_unrelated_assets_holds_most_of_them():
    ratios = walk(40, 600)
    weights = fit("min-variance", ratios)
    marginal = literal.ledoit_wolf(ratios) @ weights
    assert (weights > 0).sum() > 500
    assert marginal.min() == pytest.approx(marginal @ weights, rel=1e-7)


@pytest.mark.parametrize("shape", [(60, 8), (20, 2000)])
def test_risk_parity_equalises_contributions_though_the_covariance_is_singular(shape):
    ratios = correlated(*shape) * walk(shape[0], 1, seed=1) ** 3
    ratios[:, 1] = ratios[:, 0]
    weights = fit("risk-parity", ratios)
    contributions = weights * (np.cov(ratios.T) @ weights)
    np.testing.assert_allclose(contributions, contributions.mean(), rtol=1e-6)


def test_risk_parity_finds_a_perfect_hedge():
    ratios = walk(30, 3)
    ratios[:, 1] = 1 - 2 * (ratios[:, 0] - 1)
    np.testing.assert_allclose(fit("risk-parity", ratios), [2 / 3, 1 / 3, 0], atol=1e-3)


def test_momentum_ties_go_to_the_first_whatever_the_rounding():
    round_trips = np.array([[1.1, 1.3, 1.7, 0.9], [1 / 1.1, 1 / 1.3, 1 / 1.7, 1 / 0.9]])
    for order in ([0, 1, 2, 3], [3, 2, 1, 0]):
        assert targets("momentum:window=2,top=2", round_trips[:, order])[-1].tolist() == [0.5, 0.5, 0, 0]


def test_momentum_holds_every_asset_if_there_are_fewer_than_top():
    np.testing.assert_allclose(targets("momentum:window=5,top=9", walk(10, 3)), 1 / 3)
