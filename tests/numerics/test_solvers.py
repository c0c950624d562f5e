import cvxpy as cp
import numba
import numpy as np
import pytest

import portfolio
from portfolio.feasible import Simplex
from portfolio.feasible.convex import ConvexSolver
from portfolio.numerics import log_optimal, working_set
from portfolio.numerics.simplex import project
from portfolio.numerics.vectors import decay
from portfolio.theory import comparators
from tests import literal
from tests.markets import targets, walk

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
    exponents = -np.append(np.geomspace(1e-12, 699, 5000), 0)
    compiled = numba.njit(lambda exponent: decay(exponent))
    np.testing.assert_allclose([compiled(exponent) for exponent in exponents], np.exp(exponents), rtol=5e-16)
    assert compiled(-np.inf) == 0


@pytest.mark.parametrize(
    ("periods", "n_assets", "volatility"), [(300, 6, 0.02), (200, 90, 0.1), (30, 70, 1.0)]
)
def test_the_compiled_solver_equals_cvxpy(periods, n_assets, volatility):
    ratios = walk(periods, n_assets, 2, volatility)
    market = portfolio.Market.from_ratios(ratios)
    compiled, solved = portfolio.compare(market, ["crp"])["bcrp"], portfolio.backtest(market, "bcrp")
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
    ratios, dates = walk(60, 5, 4, 0.1), np.array([1, 2, 7, 30, 60])
    expected = [np.log(ratios[:date] @ literal.best_constant(ratios[:date])).sum() for date in dates]
    found = comparators.best_constant(portfolio.Market.from_ratios(ratios), Simplex.of(5), dates).log_wealth
    np.testing.assert_allclose(found, expected, atol=1e-7)


def test_a_solver_that_does_not_converge_is_an_error(monkeypatch):
    ratios, weights = walk(20, 3), np.full(3, 1 / 3)
    monkeypatch.setattr(ConvexSolver, "_maximise", lambda *_: weights)
    with pytest.raises(portfolio.SolverError, match="short of the best"):
        ConvexSolver(Simplex.of(3)).log_optimal(ratios)
    monkeypatch.setattr(log_optimal.quadratic, "minimise", lambda *_: None)
    with pytest.raises(portfolio.SolverError, match="did not converge"):
        log_optimal.solve(working_set.new_solver(Simplex.of(3)), ratios, np.arange(20), 1e-8, weights)


def test_ons_steps_stay_exact_while_many_weights_sit_at_zero():
    ratios, gamma = walk(300, 60, 5, 0.05), 0.3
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
