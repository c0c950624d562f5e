"""A tiny backtest, which leaves the machine code of the ledger and the comparator on disk."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from portfolio.analysis.regret import comparison_set
from portfolio.engine.run import run
from portfolio.market.listings import COMPLETE
from portfolio.market.market import Market
from portfolio.settings import Trading
from portfolio.strategies import CRP
from portfolio.theory.comparators import best_constant


class Features(NamedTuple):
    """Those for which the machine code differs."""

    is_ragged: bool
    has_account: bool
    whole_shares: bool
    has_limits: bool

    @classmethod
    def of(cls, market: Market, trading: Trading) -> Self:
        return cls(
            is_ragged=bool((market.conditions != COMPLETE).any()),
            has_account=trading.capital is not None,
            whole_shares=bool(trading.whole_shares),
            has_limits=bool(trading.max_weight or trading.min_weight),
        )


def warm_up(features: Features) -> None:
    prices = pd.DataFrame([[10.0, 10.0, 10.0], [11.0, 10.0, 9.0], [10.0, 10.0, 10.0], [10.0, 11.0, 10.0]])
    if features.is_ragged:
        prices.iloc[0, 0] = np.nan
    trading = Trading().override(
        capital=1000 if features.has_account else None,
        whole_shares=features.whole_shares or None,
        max_weight="90%" if features.has_limits else None,
    )
    finished = run(Market.from_prices(prices), CRP(), trading)
    best_constant(finished.market, comparison_set(finished))
