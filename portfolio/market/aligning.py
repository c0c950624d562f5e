"""Side tables, lined up with a market's assets, or with its closes so that nothing is seen too early."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, Ints
from portfolio.data.quotes import find_asset, label
from portfolio.errors import DataError, SettingError, listing
from portfolio.messages import Flag
from portfolio.settings import SideTable

_REST_OF_THE_DAY = pd.Timedelta(days=1) - pd.Timedelta(microseconds=1)


def latest_values(source: SideTable, closes: pd.Index) -> Floats:
    """Closes x columns: each column's latest value dated at or before the close, NaN before its first."""
    if not isinstance(closes, pd.DatetimeIndex):
        raise SettingError(f"{source} is matched to the prices by date, and they have no dates. Add them.")
    values = np.vstack([np.full(source.table.shape[1], np.nan), source.table.ffill().to_numpy()])
    return values[latest_rows(source.table.index, closes) + 1]


def latest_rows(known: pd.DatetimeIndex, closes: pd.DatetimeIndex) -> Ints:
    """For each close, the last of the dates that is known by then; -1 if none is."""
    if known.is_normalized and not closes.is_normalized:
        known = known + _REST_OF_THE_DAY  # a day's figure is not known at that day's earlier closes
    return known.as_unit("us").searchsorted(closes.as_unit("us"), side="right") - 1


def opening_rates(source: SideTable, closes: pd.Index) -> Floats:
    """For each period, the yearly rate that was known at its opening close."""
    rates = latest_values(source, closes)[:, 0]
    if np.isnan(rates[0]):
        covered = closes[:-1][~np.isnan(rates[:-1])]
        remedy = t", or use {Flag('--start', label(covered[0]))}" if len(covered) else ""
        raise DataError(t"{source} has no rate on or before {label(closes[0])}. Add earlier rates{remedy}.")
    return rates[:-1]


def positions_named(source: SideTable, assets: Sequence[str], known: Collection[str]) -> dict[str, int]:
    """Where each name in a table's `asset` column is among the assets.

    The table may cover more than the run: assets that are `known` but were dropped, or any others if it
    leaves none of the run's out. Otherwise one name may be a misspelling of the other.
    """
    exact, positions, unknown = {asset: i for i, asset in enumerate(assets)}, {}, []
    for name in dict.fromkeys(source.table["asset"]):
        try:
            positions[name] = exact[name if name in exact else find_asset(name, assets)]
        except DataError:
            if name not in known:
                unknown.append(name)
    missing = [assets[i] for i in sorted(set(exact.values()) - set(positions.values()))]
    if unknown and missing:
        raise DataError(
            f"{source} names {listing(unknown)}, which the data does not have, and leaves out "
            f"{listing(missing)}. Correct the names, or give every asset a row."
        )
    return positions
