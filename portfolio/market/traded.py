"""The closes at which shares really changed hands."""

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, frozen
from portfolio.market.market import Market


def traded_prices(market: Market) -> Floats:
    """Like `market.prices`, but before adjustment wherever the data has both closes."""
    if market.origin.quotes.traded is None:
        return market.prices
    return market.remembered("traded prices", lambda: _unadjusted(market))


def _unadjusted(market: Market) -> Floats:
    quotes = market.origin.quotes
    assert quotes.traded is not None
    traded = quotes.traded.where(quotes.traded > 0)
    if market.dated:
        traded = traded.groupby(level=0).last().reindex(market.index)
    else:
        traded = traded[quotes.table.notna().any(axis=1)].tail(len(market.index))
    closes = traded.reindex(columns=list(market.assets)).to_numpy(dtype=float)
    adjusted = market.prices
    factors = pd.DataFrame(closes / np.where(adjusted > 0, adjusted, np.nan))
    carried = adjusted * factors.ffill().fillna(1.0).to_numpy()
    return frozen(np.where(factors.isna(), carried, closes))
