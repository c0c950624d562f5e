"""A tiny backtest, which leaves the machine code of the ledger and the comparator on disk."""

import gc
import sys
from collections.abc import Collection

import numpy as np
import pandas as pd

from portfolio.analysis.regret import comparison_set
from portfolio.engine.run import run
from portfolio.market.market import Market
from portfolio.settings import Trading
from portfolio.strategies import CRP
from portfolio.theory.comparators import best_constant


def warm_up(features: Collection[str]) -> None:
    """The code differs for a `ragged` market, an `account` and a `mandate`."""
    ratios = np.array([[1.1, 1.0, 0.9], [0.9, 1.0, 1.1], [1.0, 1.1, 1.0]])
    if "ragged" in features:
        ratios[0, 0] = np.nan
    trading = Trading().override(
        capital=1000 if "account" in features else None, max_weight="90%" if "mandate" in features else None
    )
    finished = run(Market.generated(pd.DataFrame(ratios)), CRP(), trading)
    best_constant(finished.market, comparison_set(finished))


if __name__ == "__main__":
    gc.disable()  # it is over in seconds, and compiling makes very many objects
    warm_up(sys.argv[1:])
    gc.freeze()
