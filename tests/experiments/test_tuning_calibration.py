import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.experiments.tuning import overfitting

ASSETS = list("ABCDEFGHIJ")
TRAIN, TESTED, NOISE = 10, 250, 0.01


def market(seed, drift=0.0, edge=0.0):
    random, periods = np.random.default_rng(seed), TRAIN + TESTED
    returns = random.normal(drift, NOISE, (periods, 1)) + random.normal(0, NOISE, (periods, len(ASSETS)))
    returns[:, 0] += edge
    return portfolio.Market.from_ratios(pd.DataFrame(1 + returns, columns=ASSETS))


def deflated(prices, strategy, grid):
    tuning = portfolio.tune(prices, strategy, grid, train=TRAIN, test=TESTED, jobs=1)
    return tuning.to_dict()["deflated_sharpe"]


ONE_ASSET_EACH = "crp", {"weights": [((asset, 1),) for asset in ASSETS]}
NEAR_COPIES = "eg", ["eta=log:0.01:10:10"]


@pytest.mark.parametrize(
    ("candidates", "drift"), [(ONE_ASSET_EACH, 0), (ONE_ASSET_EACH, 0.004), (NEAR_COPIES, 0.004)]
)
def test_no_skill_seldom_reads_above_95_percent(candidates, drift):
    readings = np.array([deflated(market(seed, drift), *candidates) for seed in range(400)])
    assert (readings > 0.95).mean() <= 0.08


def test_an_edge_of_five_standard_errors_is_found():
    # Equal weights hold a tenth of the asset, so they share a tenth of its edge and of its noise.
    edge = 5 * NOISE * np.sqrt(0.9 / TESTED) / 0.9
    readings = np.array([deflated(market(seed, edge=edge), *ONE_ASSET_EACH) for seed in range(100)])
    assert (readings > 0.95).mean() >= 0.9


@pytest.mark.parametrize("count", [2, 3, 5, 10])
def test_the_chance_level_is_what_no_skill_gives(count):
    scores = np.random.default_rng(count).normal(size=(3000, count, 6))
    measured = np.mean([overfitting.overfitting_probability(blocks) for blocks in scores])
    assert overfitting.chance_level(count) == pytest.approx(measured, abs=0.02)
