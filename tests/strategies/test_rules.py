"""Every rule against its literal version."""

import cvxpy as cp
import numpy as np
import pytest

import portfolio
from tests import literal
from tests.markets import alternating, final, targets, walk

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")
EXACT = 1e-8
BY_CVXPY = 1e-4
R = walk(40, 5, seed=1, volatility=0.15)

RULES = {
    "ons:gamma=0.5": (lambda: literal.ons(R, 0.5), BY_CVXPY),
    "ons": (lambda: literal.ons(R, 1 / (8 * 2 * np.sqrt(10))), BY_CVXPY),
    "ons-2006": (lambda: literal.ons_2006(R), BY_CVXPY),
    "ons-2006:delta=2,beta=0.5,eta=0.1": (lambda: literal.ons_2006(R, 2, 0.5, 0.1), BY_CVXPY),
    "ogd": (lambda: literal.ogd(R, lambda t: np.sqrt(2 / (4 * 5 * t))), EXACT),
    "ogd:eta=2": (lambda: literal.ogd(R, lambda t: 2), EXACT),
    "ogd:ridge=0.3": (lambda: literal.ogd(R, lambda t: 1 / (0.3 * t), 0.3), EXACT),
    "eg:eta=3": (lambda: literal.eg(R, 3), EXACT),
    "eg:horizon=40,spread=3": (lambda: literal.eg(R, np.sqrt(8 * np.log(5) / 40) / 2), EXACT),
    "omd:eta=3": (lambda: literal.eg(R, 3), EXACT),
    "omd:horizon=40": (lambda: literal.eg(R, np.sqrt(np.log(5) / 40) / 2), EXACT),
    "omd:regularizer=l2,eta=0.5": (lambda: literal.lazy_descent(R, 0.5), EXACT),
    "omd:regularizer=l2,horizon=40": (lambda: literal.lazy_descent(R, np.sqrt(0.4 / (40 * 20))), EXACT),
    "ftl": (lambda: literal.leader(R), BY_CVXPY),
    "ftrl:eta=4": (lambda: literal.leader(R, lambda x: -cp.sum(cp.entr(x)) / 4), BY_CVXPY),
    "ftrl:regularizer=l2,eta=2": (lambda: literal.leader(R, lambda x: cp.sum_squares(x) / 4), BY_CVXPY),
    "hedge": (lambda: literal.hedge(R, 0.5), EXACT),
    "soft-bayes": (lambda: literal.soft_bayes(R), EXACT),
    "adahedge": (lambda: (x for x, _ in literal.adahedge(R)), EXACT),
    "waeg": (lambda: literal.waeg(R), EXACT),
    "cw-ogd:H=0.2": (lambda: literal.cw_ogd(R, 0.2), EXACT),
    "olu:eta=1": (lambda: literal.olu(R, 1, 0), BY_CVXPY),
    "aictr:eps=0.3": (lambda: literal.aictr(R, 0.3), EXACT),
    "gwr:eps=1.1": (lambda: literal.gwr(R, 1.1), EXACT),
    "lb-omd:horizon=50": (lambda: literal.log_barrier(R, 50), EXACT),
    "best-so-far": (lambda: literal.best_so_far(R, 99), EXACT),
    "best-so-far:window=3": (lambda: literal.best_so_far(R, 3), EXACT),
    "switching": (lambda: literal.switching(R, 1 / 3), EXACT),
    "kelly:window=12,refit=7,max_weight=0.5": (
        lambda: literal.refitted(R, 12, 7, lambda past: literal.best_constant(past, cap=0.5)),
        BY_CVXPY,
    ),
    "markowitz:window=12,refit=7,max_weight=0.6": (
        lambda: literal.refitted(R, 12, 7, lambda past: literal.mean_variance(past, 3, 0.6)),
        BY_CVXPY,
    ),
    "inverse-vol:window=12,refit=7": (lambda: literal.refitted(R, 12, 7, literal.inverse_vol), EXACT),
    "min-variance:window=25,refit=3": (lambda: literal.refitted(R, 25, 3, literal.min_variance), BY_CVXPY),
    "risk-parity:window=12,refit=7": (lambda: literal.refitted(R, 12, 7, literal.risk_parity), 1e-7),
    "momentum:window=12,refit=5,top=2,skip=3": (
        lambda: literal.refitted(R, 12, 5, lambda past: literal.momentum(past, 2, 3)),
        EXACT,
    ),
    "pamr:eps=0.98": (lambda: literal.pamr(R, 0.98), EXACT),
    "pamr:variant=1,C=2": (lambda: literal.pamr(R, variant=1, C=2), EXACT),
    "pamr:variant=2,C=2": (lambda: literal.pamr(R, variant=2, C=2), EXACT),
    "wmamr:eps=0.99": (lambda: literal.pamr(R, 0.99, window=5), EXACT),
    "olmar:eps=1.1,window=4": (lambda: literal.reversion(R, 1.1, 4, np.mean, first=2), EXACT),
    "olmar:average=ema,alpha=0.3,eps=1.1": (lambda: literal.exponential_reversion(R, 1.1, 0.3), EXACT),
    "rmr:eps=1.1": (lambda: literal.reversion(R, 1.1, 5, literal.geometric_median), 1e-6),
    "rmr:eps=1.1,window=4": (lambda: literal.reversion(R, 1.1, 4, literal.geometric_median), 1e-6),
    "cwmr": (lambda: literal.cwmr(R, "var"), EXACT),
    "cwmr:variant=stdev": (lambda: literal.cwmr(R, "stdev"), EXACT),
    "anticor:levels=0,window=4": (lambda: literal.anticor(R, 4), EXACT),
    "rprt:eps=1.1": (lambda: literal.rprt(R, eps=1.1), EXACT),
    "ppt:eps=0.3": (lambda: literal.ppt(R, 0.3), EXACT),
    "sspo:zeta=0.1": (lambda: literal.sspo(R, zeta=0.1), 1e-6),
    "tco:threshold=0.2": (lambda: literal.tco(R, 0.2), EXACT),
    "tco:forecast=sma": (lambda: literal.tco(R, 0, averaged=True), EXACT),
    "bk:window=2,c=0.6": (lambda: literal.pattern_expert(R, 2, literal.within(0.6)), BY_CVXPY),
    "bnn:window=2,share=0.25": (lambda: literal.pattern_expert(R, 2, literal.nearest(0.25)), BY_CVXPY),
    "corn:window=3": (lambda: literal.pattern_expert(R, 3, literal.correlated(0.1)), BY_CVXPY),
}
SHARES = [0.02 + 0.5 * level / 9 for level in range(10)]
MIXTURES = {
    "mix:of=ons+(eg:eta=2,spread=3)+olmar": (["ons", "eg:eta=2", "olmar"], None),
    "anticor:levels=1,window=5": ([f"anticor:levels=0,window={w}" for w in range(2, 6)], None),
    "bk": ([*(f"bk:window={k},c={1 / level}" for k in range(1, 6) for level in range(1, 11)), "ftl"], None),
    "bnn": ([*(f"bnn:window={k},share={share}" for k in range(1, 6) for share in SHARES), "ftl"], None),
    "corn:variant=uniform": ([f"corn:window={k}" for k in range(1, 6)], None),
    "corn:variant=top": ([f"corn:window={k},rho={rho / 10}" for k in range(1, 6) for rho in range(10)], 5),
}


@pytest.mark.parametrize("spec", RULES)
def test_rule_matches_its_literal_version(spec):
    rule, tolerance = RULES[spec]
    np.testing.assert_allclose(targets(spec, R), [literal.uniform(R), *rule()], rtol=0, atol=tolerance)


@pytest.mark.parametrize("spec", MIXTURES)
def test_mixture_weighs_its_members_by_wealth(spec):
    members, richest = MIXTURES[spec]
    expected = literal.mixture(R, np.array([targets(member, R) for member in members]), richest)
    np.testing.assert_allclose(targets(spec, R)[1:], list(expected), rtol=0, atol=EXACT)


def test_second_level_of_anticor_treats_the_experts_as_assets():
    experts = np.array([targets(f"anticor:levels=0,window={w}", R) for w in range(2, 7)])
    shares = targets("anticor:levels=1,window=6", np.einsum("ktn,tn->tk", experts[:, :-1], R))
    np.testing.assert_allclose(
        targets("anticor:window=6", R), np.einsum("tk,ktn->tn", shares, experts), atol=1e-7
    )


def test_hedge_at_rate_one_is_buy_and_hold():
    np.testing.assert_allclose(targets("hedge:eta=1", R), targets("bah", R), atol=1e-12)


def test_crp_makes_a_quarter_each_period_on_the_alternating_market():
    assert final(portfolio.Market.from_ratios(alternating(200)), "crp") == pytest.approx(1.25**200, rel=1e-11)


@pytest.mark.parametrize("eta", [0.5, 20])
def test_olu_is_as_lazy_as_the_cost_makes_it(eta):
    result = portfolio.backtest(portfolio.Market.from_ratios(R), f"olu:eta={eta}", cost="8%")
    np.testing.assert_allclose(result.targets[1:], list(literal.olu(R, eta, 0.08))[:-1], atol=BY_CVXPY)


def test_tco_threshold_follows_the_cost():
    market = portfolio.Market.from_ratios(R)
    result = portfolio.backtest(market, "tco", cost="20bp")
    np.testing.assert_allclose(result.targets, targets("tco:threshold=0.2", R)[:-1], atol=1e-12)
    assert result.summary()["params"]["threshold"] == pytest.approx(0.2)


def test_ties_go_to_the_portfolio_nearest_uniform():
    twins = np.array([[1.1, 1.1, 0.9], [1.2, 1.2, 1.0]])
    for spec in ("ftl", "best-so-far"):
        np.testing.assert_allclose(targets(spec, twins)[-1], [0.5, 0.5, 0], atol=1e-6)


@pytest.mark.parametrize(("prior", "concentration"), [("uniform", 1.0), ("dirichlet", 0.5)])
@pytest.mark.parametrize("n_assets", [2, 3, 5])
def test_up_is_the_mean_of_all_constant_portfolios(prior, concentration, n_assets):
    """Exactly, from the prior's moments: the wealth of a constant portfolio is a polynomial."""
    ratios = R[:9, :n_assets]
    terms = {(0,) * n_assets: 1.0}
    for t, row in enumerate(ratios):
        grown = {}
        for powers, value in terms.items():
            for asset in range(n_assets):
                key = tuple(power + (asset == other) for other, power in enumerate(powers))
                share = (powers[asset] + concentration) / (t + n_assets * concentration)
                grown[key] = grown.get(key, 0) + value * row[asset] * share
        terms = grown
    summary = portfolio.backtest(portfolio.Market.from_ratios(ratios), f"up:prior={prior}").summary()
    error = summary.get("sampling_error", 1e-12)
    assert (n_assets > 3) == ("sampling_error" in summary)
    assert error < 1e-3
    assert summary["wealth"] == pytest.approx(sum(terms.values()), rel=4 * error)
