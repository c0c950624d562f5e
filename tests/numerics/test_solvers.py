import cvxpy as cp
import numpy as np
import pytest

import portfolio
from portfolio.feasible import Simplex, convex
from portfolio.numerics import growing_matrix, log_optimal, working_set
from portfolio.numerics.compiler import Compiled
from portfolio.numerics.simplex import project
from portfolio.numerics.vectors import decay, largest
from portfolio.theory import comparators
from tests import literal
from tests.markets import targets, walk, walk_prices

pytestmark = pytest.mark.filterwarnings("ignore:Solution may be inaccurate")


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_projection_matches_sorting(scale):
    for point in np.random.default_rng(0).normal(0, scale, (50, 9)):
        expected = literal.project(point)
        project(point)
        np.testing.assert_allclose(point, expected, atol=1e-12)


def test_projection_of_a_huge_step_is_still_a_portfolio():
    point = np.array([1e18, 1e18, -1e18])
    project(point)
    assert point.tolist() == [0.5, 0.5, 0]


def test_decay_is_exp():
    exponents = np.append(-np.geomspace(1e-12, 699, 5000), np.linspace(0, 1, 500))
    compiled = Compiled(decay, "decay", keep=False)
    np.testing.assert_allclose([compiled(exponent) for exponent in exponents], np.exp(exponents), rtol=5e-16)
    assert compiled(-np.inf) == 0


def test_largest_orders_signs_and_infinities():
    compiled = Compiled(largest, "largest", keep=False)
    for values in ([-2, -1e-310, -np.inf], [-np.inf], [-3, 5e-324, 0], [1, np.inf, -1], [-2.5, -2.25] * 40):
        assert compiled(np.array(values, dtype=float)) == max(values)


@pytest.mark.parametrize(
    ("periods", "n_assets", "volatility"), [(300, 6, 0.02), (200, 90, 0.1), (30, 70, 1.0)]
)
def test_the_compiled_solver_equals_cvxpy(periods, n_assets, volatility):
    ratios = walk(periods, n_assets, 2, volatility)
    market = portfolio.Market.from_ratios(ratios)
    compiled = portfolio.compare(market, ["crp"])["bcrp"]
    solved = portfolio.backtest(market, "bcrp")
    plain = np.log(ratios @ literal.best_constant(ratios)).sum()
    assert compiled.log_wealth.iloc[-1] == pytest.approx(solved.log_wealth.iloc[-1], abs=1e-7)
    assert compiled.log_wealth.iloc[-1] == pytest.approx(plain, abs=1e-6)
    np.testing.assert_allclose(compiled.next_weights, solved.next_weights, atol=1e-5)


def test_a_cap_binds():
    ratios = walk(200, 60, 3, 0.05)
    weights = targets("bcrp:max_weight=0.04", ratios)[0]
    assert weights.max() == pytest.approx(0.04)
    np.testing.assert_allclose(weights, literal.best_constant(ratios, cap=0.04), atol=1e-5)


def test_every_point_of_a_regret_curve_is_solved_exactly():
    ratios = walk(60, 5, 4, 0.1)
    dates = np.array([1, 2, 7, 30, 60])
    expected = [np.log(ratios[:date] @ literal.best_constant(ratios[:date])).sum() for date in dates]
    found = comparators.best_constant(portfolio.Market.from_ratios(ratios), Simplex.of(5), dates).log_wealth
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_a_solver_that_does_not_converge_is_an_error(monkeypatch):
    ratios = walk(20, 3)
    weights = np.full(3, 1 / 3)
    monkeypatch.setattr(convex, "_maximise", lambda *_: weights)
    with pytest.raises(portfolio.SolverError, match="short of the best"):
        convex.log_optimal(Simplex.of(3), ratios)
    monkeypatch.setattr(log_optimal.quadratic, "minimise", lambda *_: None)
    with pytest.raises(portfolio.SolverError, match="did not converge"):
        log_optimal.solve(working_set.new_solver(Simplex.of(3)), ratios, np.arange(20), 1e-8, weights)


def test_ons_steps_stay_exact_while_many_weights_sit_at_zero():
    ratios = walk(300, 60, 5, 0.05)
    gamma = 0.3
    weights = targets(f"ons:gamma={gamma}", ratios)
    gradients = ratios / (ratios * weights[:-1]).sum(axis=1, keepdims=True)
    assert (weights[-1] == 0).sum() > 5
    for t in (100, 200, 299):
        root = np.linalg.cholesky(np.eye(60) / (2 * gamma**2) + gradients[: t + 1].T @ gradients[: t + 1]).T
        expected = literal.argmin(
            60,
            lambda x, t=t, root=root: gamma / 2 * cp.sum_squares(root @ (x - weights[t])) - gradients[t] @ x,
        )
        np.testing.assert_allclose(weights[t + 1], expected, atol=1e-7)


@pytest.mark.parametrize("spec", ["ons:gamma=0.5,epsilon=1", "ons-2006:delta=0.5"])
def test_a_million_rank_one_updates_agree_with_a_fresh_factorisation(spec):
    ratios = walk(1_000_000, 6, 6, 0.01)
    ratios /= ratios.prod(axis=0) ** 1e-6  # no asset wins, so the optimum is inside the simplex
    weights = portfolio.backtest(portfolio.Market.from_ratios(ratios), spec).decisions.targets
    gradients = ratios / (ratios * weights[:-1]).sum(axis=1, keepdims=True)
    system = np.block([[np.eye(6) + gradients.T @ gradients, np.ones((6, 1))], [np.ones(6), 0]])
    assert weights[-1].min() > 0
    if spec.startswith("ons-2006"):
        fresh = np.linalg.solve(system, np.append(gradients.sum(axis=0), 1))[:6]
        np.testing.assert_allclose(weights[-1], fresh, atol=1e-8)
    else:
        step = np.linalg.solve(system, np.append(gradients[-1] / 0.5, 0))[:6]
        np.testing.assert_allclose(weights[-1] - weights[-2], step, rtol=1e-7)


@pytest.mark.parametrize("cap", [None, 0.2])
def test_ons_is_exact_when_assets_return_after_their_rows_have_waited(monkeypatch, cap):
    monkeypatch.setattr(growing_matrix, "_MOST_CELLS", 37 * 30)  # so that the waiting vectors overflow
    prices = walk_prices(300, 30, 7, ragged=True, volatility=0.1)
    prices["S5"] *= np.exp(-0.1 * np.abs(np.arange(301) - 100))  # this rule buys what has fallen
    market = portfolio.Market.from_prices(prices)
    weights = portfolio.backtest(market, "ons-2006", max_weight=cap).decisions.targets
    gradients = market.table / (market.table * weights[:-1]).sum(axis=1, keepdims=True)
    assert not weights[50:100, 5].any() and weights[-1, 5] > 0
    for t in (36, 38, 170, 300):
        root = np.linalg.cholesky(np.eye(30) + gradients[:t].T @ gradients[:t]).T
        linear = gradients[:t].sum(axis=0) / 4
        expected = literal.argmin(
            30, lambda x, root=root, linear=linear: cp.sum_squares(root @ x) / 2 - linear @ x, cap or 1
        )
        np.testing.assert_allclose(weights[t], expected, atol=1e-6)


def test_the_leader_stays_optimal_as_its_gradient_is_carried_forward():
    ratios = portfolio.Market.from_prices(walk_prices(700, 24, 8, ragged=True)).table
    weights = targets("ftl", ratios)
    for t in range(1, 701):
        assert (ratios[:t] / (ratios[:t] @ weights[t])[:, None]).sum(axis=0).max() - t < 2e-8


@pytest.mark.parametrize("cap", [1, 0.15])
@pytest.mark.parametrize("rule", ["kelly", "markowitz"])
def test_refits_on_more_assets_than_periods_with_a_spike_and_a_twin(rule, cap):
    ratios = walk(24, 40, 9)
    ratios[:, 0] *= 1.03
    ratios[:, 1] = ratios[:, 0]
    ratios[15, 2] = 300
    market = portfolio.Market.from_ratios(ratios, allow_jumps=True)
    weights = portfolio.backtest(market, f"{rule}:window=12,refit=6,max_weight={cap}").decisions.targets
    for t in (12, 18, 24):
        past = ratios[t - 12 : t]
        held = weights[t]
        if rule == "kelly":
            gradient = (1 / (past @ held)) @ past
        else:
            gradient = past.mean(axis=0) - 3 * np.cov(past.T) @ held
        best = np.diff(np.minimum(np.arange(41) * cap, 1)) @ np.sort(gradient)[::-1]
        assert best - gradient @ held < 3e-7
        assert held.max() <= cap + 1e-12
        assert held[0] == pytest.approx(held[1], abs=1e-3)
    assert weights[12, 0] > 0.1


def test_nearest_neighbours_that_tie_are_taken_earliest_first():
    ratios = np.array([[1.25, 0.75, 1], [0.75, 1.5, 1], [1, 1, 1.125]])[
        np.random.default_rng(0).integers(3, size=40)
    ]

    def earliest(windows, latest, t):
        return np.argsort(((windows - latest) ** 2).sum(axis=1), kind="stable")[:7]

    expected = list(literal.pattern_expert(ratios, 2, earliest))
    np.testing.assert_allclose(targets("bnn:window=2,neighbours=7", ratios)[1:], expected, atol=1e-4)
