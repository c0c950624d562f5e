"""Part of `make bench`: the allocators beside skfolio's walk-forward of the same fit. Run it with skfolio."""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from skfolio.model_selection import WalkForward, cross_val_predict
from skfolio.moments import LedoitWolf
from skfolio.optimization import HierarchicalRiskParity, MeanRisk, RiskBudgeting
from skfolio.prior import EmpiricalPrior

import portfolio
from benchmarks.measuring import best_seconds, duration, heading, row, times

WINDOW = 252
REFIT = 21
TOLERANCE = 1e-3  # on a weight: skfolio's solver stops sooner than ours


def walk_forward(estimator: Any, returns: pd.DataFrame) -> np.ndarray:
    """skfolio's weights, a row for each fit."""
    folds = WalkForward(train_size=WINDOW, test_size=REFIT, reduce_test=True)
    return np.array([fold.weights for fold in cross_val_predict(estimator, returns, cv=folds)])


def backtest(strategy: Any, market: portfolio.Market) -> np.ndarray:
    return portfolio.backtest(market, strategy).targets.to_numpy()[WINDOW::REFIT]


def main() -> None:
    market = portfolio.load("nyse-o")
    returns = pd.DataFrame(market.table - 1, columns=list(market.assets))
    fit = f"window={WINDOW},refit={REFIT}"
    shrunk = EmpiricalPrior(covariance_estimator=LedoitWolf())
    hierarchical = HierarchicalRiskParity()
    cases = [
        ("`min-variance`", f"min-variance:{fit}", MeanRisk(prior_estimator=shrunk)),
        ("`risk-parity`", f"risk-parity:{fit}", RiskBudgeting()),
        ("skfolio's HRP, in `rolling`", portfolio.rolling(hierarchical, WINDOW, REFIT), hierarchical),
    ]
    columns = "strategy", "fits", "largest gap in a weight", "skfolio", "ours", "ratio"
    heading(f"Allocators on nyse-o, with {fit}, warm", *columns)
    for title, strategy, estimator in cases:
        ours = partial(backtest, strategy, market)
        theirs = partial(walk_forward, estimator, returns)
        weights = ours()
        gap = np.abs(weights - theirs()).max()
        if not gap <= TOLERANCE:
            raise SystemExit(f"For {title}, a weight of skfolio's differs from ours by {gap:.1e}.")
        peer = best_seconds(theirs)
        own = best_seconds(ours)
        row([title, len(weights), f"{gap:.0e}", duration(peer), duration(own), times(peer / own)])


if __name__ == "__main__":
    main()
