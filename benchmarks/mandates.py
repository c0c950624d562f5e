"""Part of `make bench`: rules under a mandate, beside a parametrised cvxpy solve in each period."""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import time
import warnings

import cvxpy
import numpy as np

import portfolio
from benchmarks.measuring import best_seconds, duration, heading, random_prices, row, times

RULES = ("ons", "ons-2006", "eg", "olmar")


def cvxpy_seconds(rule: str, result: portfolio.Result, cap: float, sectors: np.ndarray, most: float) -> float:
    """The rule's own problem, built once and solved at evenly spaced periods, scaled to all."""
    ratios = result.market.table
    weights = result.targets.to_numpy()
    (periods, n) = ratios.shape
    gradients = ratios / (ratios * weights).sum(axis=1, keepdims=True) - 1
    x = cvxpy.Variable(n)
    vector = cvxpy.Parameter(n)
    root = cvxpy.Parameter((n, n))
    losses = {
        "eg": -cvxpy.sum(cvxpy.entr(x)) - vector @ x,
        "olmar": cvxpy.sum_squares(x) / 2 - vector @ x,
    }
    loss = losses.get(rule, cvxpy.sum_squares(root @ x) / 2 - vector @ x)
    problem = cvxpy.Problem(cvxpy.Minimize(loss), [x >= 0, x <= cap, sectors @ x <= most, cvxpy.sum(x) == 1])
    params = result.summary()["params"]
    seconds = []
    for t in np.linspace(10, periods - 1, 41 if n < 100 else 5).astype(int):
        past = gradients[: t + 1]
        matrix = params.get("epsilon", 1.0) * np.eye(n) + past.T @ past
        root.value = np.linalg.cholesky(matrix).T
        forecast = 1 / ratios[t] - (1 / ratios[t]).mean()
        vector.value = {
            "ons": matrix @ weights[t] + past[-1] / params.get("gamma", 1.0),
            "ons-2006": -0.75 * past.sum(axis=0),
            "eg": 0.05 * past.sum(axis=0),
            "olmar": weights[t] + 9 * forecast / (forecast @ forecast),
        }[rule]
        began = time.perf_counter()
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver=cvxpy.CLARABEL)
        seconds.append(time.perf_counter() - began)
    return float(np.mean(seconds[1:])) * periods  # the first solve also builds the problem


def main() -> None:
    heading("Under a mandate, warm, one thread", "work", "ours", "cvxpy", "ratio")
    wide = portfolio.Market.from_prices(random_prices(2500, 500))
    cases = [("nyse-o", portfolio.load("nyse-o"), 0.1, 4, 0.3), ("2,500 x 500", wide, 0.02, 11, 0.1)]
    for title, market, cap, count, most in cases:
        sectors = np.arange(len(market.assets)) % count == np.arange(count)[:, None]
        mandate = {
            "max_weight": [f"{cap:.0%}", *(f"sector {sector}={most:.0%}" for sector in range(count))],
            "groups": {asset: f"sector {i % count}" for i, asset in enumerate(market.assets)},
        }
        for rule in RULES:

            def run(rule: str = rule, market: portfolio.Market = market, mandate: dict = mandate) -> object:
                return portfolio.backtest(market, rule, **mandate)

            ours = best_seconds(lambda: run().wealth)
            theirs = cvxpy_seconds(rule, run(), cap, sectors * 1.0, most)
            row([f"`{rule}` on {title}", duration(ours), duration(theirs), times(theirs / ours)])


if __name__ == "__main__":
    main()
