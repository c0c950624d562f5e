"""Checks that every online strategy must pass, ours and yours alike."""

from typing import Any

import numpy as np

from portfolio.arrays import Floats, frozen
from portfolio.engine import runners
from portfolio.engine.stepper import Stepper
from portfolio.errors import StrategyError
from portfolio.strategies.base import Strategy
from portfolio.strategies.specs import as_strategy


def check_strategy(strategy: Any, *, periods: int = 80) -> None:
    """Raise StrategyError, naming the check, unless the strategy conforms.

    Its weights stay on the simplex in awkward markets, reruns are identical, later prices never change
    earlier weights, inputs are untouched, and stepping by hand or as plain Python agrees with a backtest.
    """
    strategy = as_strategy(strategy)
    generator = np.random.default_rng(0)
    ordinary = np.exp(generator.normal(0, 0.03, (periods, 4)))
    one_zero = ordinary.copy()
    one_zero[periods // 2, 1] = 0.0
    awkward = {
        "one asset": ordinary[:, :1],
        "flat prices": np.ones_like(ordinary),
        "duplicate assets": ordinary[:, [0, 0, 1, 1]],
        "a zero ratio": one_zero,
        "extreme moves": ordinary * generator.choice([1e-6, 1, 1e6], ordinary.shape, p=[0.03, 0.94, 0.03]),
    }
    for situation, ratios in awkward.items():
        _targets(strategy, ratios, situation)

    def require(holds: bool, failure: str) -> None:
        if not holds:
            raise StrategyError(f"Strategy {strategy} does not conform: {failure}.")

    original = ordinary.copy()
    targets = _targets(strategy, ordinary, "an ordinary market")
    require(np.array_equal(ordinary, original), "it changed the ratios that it was given")
    require(np.array_equal(targets, _targets(strategy, ordinary, "a rerun")), "a rerun gave other weights")
    cut = 3 * periods // 4
    other_future = np.vstack([ordinary[:cut], 1 / ordinary[cut:]])
    require(
        np.array_equal(targets[:cut], _targets(strategy, other_future, "another future")[:cut]),
        "later prices changed earlier weights",
    )
    for interpret, count in ((False, periods), (True, periods // 6)):
        stepper = Stepper(strategy, 4, interpret=interpret)
        stepped = np.array([stepper.step(ratios) for ratios in ordinary[:count]])
        how = "running as plain Python" if interpret else "stepping by hand"
        require(np.allclose(stepped, targets[:count], rtol=0, atol=1e-6), f"{how} gave other weights")


def _targets(strategy: Strategy, ratios: Floats, situation: str) -> Floats:
    n_assets = ratios.shape[1]
    runner = runners.start(strategy.bind([str(asset) for asset in range(n_assets)], 0.0), n_assets)
    targets = np.empty(ratios.shape)
    try:
        runner.advance(frozen(ratios), 0, targets)
    except runners.Stumble as stumble:
        raise stumble.error(f"with {situation}, on period {stumble.row + 1}") from stumble.cause
    return targets
