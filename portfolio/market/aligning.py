"""Dated side tables, lined up with a market's closes so that nothing is seen before its date."""

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.data.quotes import label
from portfolio.data.side_tables import SideTable
from portfolio.errors import DataError, SettingError

_REST_OF_THE_DAY = pd.Timedelta(days=1) - pd.Timedelta(microseconds=1)


def latest_values(source: SideTable, closes: pd.Index) -> Floats:
    """Closes x columns: each column's latest value dated at or before the close, NaN before its first."""
    if not isinstance(closes, pd.DatetimeIndex):
        raise SettingError(f"{source} is matched to the prices by date, and they have no dates. Add them.")
    known = source.table.index
    if known.is_normalized and not closes.is_normalized:
        known = known + _REST_OF_THE_DAY  # a day's figure is not known at that day's earlier closes
    values = np.vstack([np.full(source.table.shape[1], np.nan), source.table.ffill().to_numpy()])
    return values[known.as_unit("us").searchsorted(closes.as_unit("us"), side="right")]


def opening_rates(source: SideTable, closes: pd.Index) -> Floats:
    """For each period, the yearly rate that was known at its opening close."""
    rates = latest_values(source, closes)[:, 0]
    if np.isnan(rates[0]):
        covered = closes[:-1][~np.isnan(rates[:-1])]
        remedy = f", or use --start {label(covered[0])}" if len(covered) else ""
        raise DataError(f"{source} has no rate on or before {label(closes[0])}. Add earlier rates{remedy}.")
    return rates[:-1]
