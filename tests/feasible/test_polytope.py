"""Every projection on random mandates, against cvxpy."""

import cvxpy as cp
import numpy as np
import pytest

import portfolio
from portfolio.feasible import nearest, optimality_gap
from tests.mandates import KINDS, random_limits
from tests.markets import walk

pytestmark = [
    pytest.mark.filterwarnings("ignore:Solution may be inaccurate"),
    pytest.mark.parametrize("kind", KINDS),
    pytest.mark.parametrize("seed", [*range(8), 32]),
]


def case(seed, kind):
    random = np.random.default_rng([seed, len(kind)])
    n_assets = [3, 5, 8, 20][seed % 4]
    return random, random_limits(random, n_assets, kind), n_assets


def stepped(spec, limits, ratios):
    stepper = portfolio.Stepper(spec, limits.assets, **limits.options())
    weights = np.array([stepper.weights, *map(stepper.step, ratios)])
    assert limits.violation(weights) < 1e-11
    return weights, ratios / (ratios * weights[:-1]).sum(axis=1, keepdims=True)


def test_euclidean(seed, kind):
    random, limits, n_assets = case(seed, kind)
    feasible = limits.feasible_set()
    for scale in (0.01, 0.3, 30):
        point = random.normal(0.1, scale, n_assets)
        found = nearest(feasible, point)
        expected = limits.argmin(lambda x, point=point: cp.sum_squares(x) - 2 * point @ x)
        np.testing.assert_allclose(found, expected, atol=1e-6)
        assert limits.violation(found) < 1e-12


def test_huge_steps_and_the_gap_solve_a_linear_programme(seed, kind):
    random, limits, n_assets = case(seed, kind)
    feasible, gain = limits.feasible_set(), random.normal(size=n_assets)
    best = gain @ limits.argmin(lambda x: -gain @ x)
    for scale in (1e9, 1e15, 1e60):
        found = nearest(feasible, scale * gain)
        assert gain @ found == pytest.approx(best, abs=1e-8)
        assert limits.violation(found) < 1e-12
    gap = optimality_gap(feasible, gain, feasible.centre)
    assert gap == pytest.approx(best - gain @ feasible.centre, abs=1e-8)


def test_relative_entropy(seed, kind):
    _, limits, n_assets = case(seed, kind)
    weights, gradients = stepped("eg:eta=3", limits, walk(30, n_assets, seed, 0.1))
    for t in (0, 1, 30):
        logs = 3 * (gradients[:t] - 1).sum(axis=0)
        expected = limits.argmin(lambda x, logs=logs: -cp.sum(cp.entr(x)) - logs @ x)
        np.testing.assert_allclose(weights[t], expected, atol=2e-5)


def test_the_matrix_norm(seed, kind):
    _, limits, n_assets = case(seed, kind)
    weights, gradients = stepped("ons:gamma=0.5,epsilon=0.01", limits, walk(60, n_assets, seed, 0.1))
    for t in (0, 7, 59):
        root = np.linalg.cholesky(0.01 * np.eye(n_assets) + gradients[: t + 1].T @ gradients[: t + 1]).T
        expected = limits.argmin(
            lambda x, t=t, root=root: cp.sum_squares(root @ (x - weights[t])) / 4 - gradients[t] @ x
        )
        np.testing.assert_allclose(weights[t + 1], expected, atol=2e-6)
    weights, gradients = stepped("ons-2006", limits, walk(60, n_assets, seed, 0.1))
    matrix = np.eye(n_assets) + gradients.T @ gradients
    expected = limits.argmin(lambda x: cp.quad_form(x, matrix) / 2 - gradients.sum(axis=0) @ x / 4)
    np.testing.assert_allclose(weights[-1], expected, atol=2e-6)


def test_the_best_constant_portfolio(seed, kind):
    _, limits, n_assets = case(seed, kind)
    ratios = walk(40, n_assets, seed, 0.2)
    market = portfolio.Market.from_ratios(dict(zip(limits.assets, ratios.T, strict=True)))
    solved, comparator = (
        portfolio.compare(market, [spec], **limits.options())["bcrp"] for spec in ("bcrp", "crp")
    )
    for periods in (2, 40):
        best = np.log(
            ratios[:periods] @ limits.argmin(lambda x, t=periods: -cp.sum(cp.log(ratios[:t] @ x)))
        ).sum()
        assert (solved.regret + solved.log_wealth)[periods] == pytest.approx(best, abs=1e-6)
    for result in (solved, comparator):
        assert result.log_wealth.iloc[-1] == pytest.approx(best, abs=1e-6)
        assert limits.violation(result.weights.to_numpy()) < 1e-11
    assert comparator.summary()["comparator"]["gap"] < 1e-8
