"""The money traded in each asset at each close."""

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, frozen
from portfolio.data.quotes import Quotes
from portfolio.market import closes
from portfolio.market.market import Market


def money_traded(market: Market) -> Floats | None:
    """Closes x assets, without cash and NaN where unknown; None if the data has no volumes.

    The numbers are as the source gave them, and are checked by whatever uses them.
    """
    volumes = market.origin.quotes.volumes
    if volumes is None:
        return None
    return market.remembered("money traded", lambda: _at_closes(volumes, market))


def _at_closes(volumes: pd.DataFrame, market: Market) -> Floats:
    if not market.dated:
        volumes = _numbered_as_closes(volumes, market.origin.quotes)
    risky = market.assets[: len(market.assets) - market.has_cash]
    return frozen(volumes.reindex(index=market.index, columns=list(risky)).to_numpy(dtype=np.float64))


def _numbered_as_closes(volumes: pd.DataFrame, quotes: Quotes) -> pd.DataFrame:
    """Without dates, a market numbers its closes once blank rows are gone and ratios have an opening one."""
    values = quotes.table.to_numpy(dtype=np.float64)
    rows = np.arange(len(values))
    if quotes.kind == "ratios":
        values, _ = closes.with_opening_close(values, pd.RangeIndex(len(values)), [])
        rows = np.arange(len(rows) - len(values), len(rows))
    kept = rows[closes.worth_keeping(values)]
    return volumes.reset_index(drop=True).reindex(kept).reset_index(drop=True)
