"""How often the verdict names a winner where there is no skill, and how often it finds a planted edge.

    python -m benchmarks.calibration [RUNS]

Every market is seeded, and has five years of daily closes with no costs.
"""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import portfolio
from portfolio.arrays import Floats

YEAR = 252
PERIODS = 5 * YEAR
RULES = ("eg", "ons", "olmar", "pamr")
SINGLE_ASSETS = tuple(f"crp:{asset}=1" for asset in range(4))

type Sample = tuple[Floats, Any]  # log ratios, and the benchmark


def stormy_noise(generator: np.random.Generator, assets: int) -> Floats:
    """Student's t with 4 degrees of freedom, a common factor, and a volatility that lasts for months."""
    shocks = generator.standard_t(4, (PERIODS, assets + 1)) / math.sqrt(2)
    news = generator.normal(0, 0.1, shocks.shape)
    level = np.zeros(shocks.shape)
    for period in range(1, PERIODS):
        level[period] = 0.98 * level[period - 1] + news[period]
    noise = 0.008 * np.exp(level) * shocks
    return noise[:, 1:] + noise[:, :1]


def heavy_tails(generator: np.random.Generator) -> Sample:
    return stormy_noise(generator, 5), "crp"


def heavy_tails_level(generator: np.random.Generator) -> Sample:
    """Against one asset held alone, any other has an expected lead of exactly zero."""
    return stormy_noise(generator, 5), "crp:4=1"


def two_assets(generator: np.random.Generator) -> Sample:
    return generator.normal(0, 0.01, (PERIODS, 2)), "bah"


def picked_stocks(generator: np.random.Generator) -> Sample:
    """The 20 of 200 like stocks that grew most, against the index of all of them."""
    logs = generator.normal(0, 0.018, (PERIODS, 200)) + generator.normal(0.0002, 0.01, (PERIODS, 1))
    index = np.append(1.0, np.exp(logs.cumsum(axis=0)).mean(axis=1))
    return logs[:, np.argsort(logs.sum(axis=0))[-20:]], pd.Series(index, name="index")


def with_reversal(market: Callable[[np.random.Generator], Sample]) -> Callable[[np.random.Generator], Sample]:
    """The planted edge: a fifth of each move is taken back in the next period."""

    def planted(generator: np.random.Generator) -> Sample:
        logs, benchmark = market(generator)
        return logs - 0.2 * np.vstack([np.zeros_like(logs[:1]), logs[:-1]]), benchmark

    return planted


class Setting(NamedTuple):
    market: Callable[[np.random.Generator], Sample]
    strategies: tuple[str, ...]


SETTINGS = {
    "heavy tails, clustered volatility": Setting(heavy_tails, RULES),
    "heavy tails, one asset against another": Setting(heavy_tails_level, SINGLE_ASSETS),
    "two assets, rebalanced against held": Setting(two_assets, ("crp",)),
    "picked stocks against their index": Setting(picked_stocks, RULES),
    "picked stocks, equal weights alone": Setting(picked_stocks, ("crp",)),
    "planted edge, heavy tails": Setting(with_reversal(heavy_tails), RULES),
    "planted edge, picked stocks": Setting(with_reversal(picked_stocks), RULES),
}


def names_a_winner(setting: Setting, seed: int) -> bool:
    """Whether the verdict of any of the strategies calls luck unlikely."""
    logs, benchmark = setting.market(np.random.default_rng(seed))
    market = portfolio.Market.from_ratios(np.exp(logs), periods_per_year=YEAR, allow_jumps=True)
    results = portfolio.compare(market, setting.strategies, benchmark=benchmark, jobs=1)
    return any("luck is unlikely" in (result.verdict or "") for result in results)


def winner_rate(setting: Setting, runs: int) -> float:
    return sum(names_a_winner(setting, seed) for seed in range(runs)) / runs


def main(runs: int) -> None:
    print(f"Runs with a winner, of {runs:,} in each setting, and the standard error")
    for name, setting in SETTINGS.items():
        rate = winner_rate(setting, runs)
        print(f"{name:<40} {rate:6.1%} {math.sqrt(rate * (1 - rate) / runs):6.1%}", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 400)
