"""Side tables, lined up with a market's assets, or with its closes so that nothing is seen too early."""

from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, Ints
from portfolio.data.quotes import find_asset, label, loose_name
from portfolio.errors import DataError, SettingError, listing
from portfolio.messages import Flag
from portfolio.settings import SideTable

REST_OF_THE_DAY = pd.Timedelta(days=1) - pd.Timedelta(microseconds=1)
LAST_RATE_LASTS = pd.Timedelta(days=366)
ANY_RATE_LASTS = pd.Timedelta(days=3653)
NEVER = -1


def latest_values(source: SideTable, closes: pd.Index) -> Floats:
    """Closes x columns: each column's latest value dated at or before the close, NaN before its first."""
    if not isinstance(closes, pd.DatetimeIndex):
        raise SettingError(f"{source} is matched to the prices by date, and they have no dates. Add them.")
    values = np.vstack([np.full(source.table.shape[1], np.nan), source.table.ffill().to_numpy()])
    return values[latest_rows(source.table.index, closes) + 1]


def latest_rows(known: pd.DatetimeIndex, closes: pd.DatetimeIndex) -> Ints:
    """For each close, the last of the dates that is known by then; -1 if none is."""
    if known.is_normalized and not closes.is_normalized:
        known = known + REST_OF_THE_DAY  # a day's figure is not known at that day's earlier closes
    return known.as_unit("us").searchsorted(closes.as_unit("us"), side="right") - 1


def opening_rates(source: SideTable, closes: pd.Index, labels: pd.Index) -> Floats:
    """For each period, the yearly rate that was known at its opening close."""
    rates = latest_values(source, closes)[:, 0]
    if np.isnan(rates[0]):
        covered = labels[:-1][~np.isnan(rates[:-1])]
        remedy = t", or use {Flag('--start', label(covered[0]))}" if len(covered) else ""
        raise DataError(t"{source} has no rate on or before {label(closes[0])}. Add earlier rates{remedy}.")
    _require_recent(source, closes[:-1])
    return rates[:-1]


def _require_recent(source: SideTable, closes: pd.DatetimeIndex) -> None:
    """A table may list only the changes of a rate, but after its last row nothing says that none came."""
    dates = source.table.dropna().index
    rows = latest_rows(dates, closes)
    past_the_end = max(LAST_RATE_LASTS, 2 * dates.diff().median()) if len(dates) > 1 else LAST_RATE_LASTS
    ages = closes - dates[rows]
    stale = (ages > ANY_RATE_LASTS) | ((rows == len(dates) - 1) & (ages > past_the_end))
    if stale.any():
        close = int(stale.argmax())
        raise DataError(
            f"The latest rate in {source} on {label(closes[close])} is from {label(dates[rows[close]])}, "
            f"which is too old. Add rates up to {label(closes[-1])}, repeating one that did not change."
        )


def deposit_closes(deposits: SideTable, moments: pd.DatetimeIndex, opening: int, since: int) -> Ints:
    """The close at which each row of a table of deposits arrives, or NEVER if it is too early or too late.

    That is the first close on or after its date. The close `opening` also gets the rows whose day, month or
    year includes it, and those dated after the close `since`.
    """
    dates = deposits.table.index.as_unit("us")
    closes = np.maximum(moments.as_unit("us").searchsorted(dates), opening)
    last_days = dates + pd.to_timedelta(deposits.table["days"].to_numpy(), unit="D")
    is_due = (last_days >= moments[opening].normalize()) | (dates > moments[since])
    return np.where(is_due & (closes < len(moments) - 1), closes, NEVER).astype(np.int64)


def positions_named(source: SideTable, assets: Sequence[str], known: Collection[str]) -> dict[str, int]:
    """Where the asset of each row is among the assets, by the row's entry under `asset`."""
    names = asset_column(source.table.select_dtypes(exclude=["number", "datetime"]), [*assets, *known])
    positions = find_positions(source, names, assets, known)
    rows = zip(source.table["asset"], names, strict=True)
    return {entry: positions[name] for entry, name in rows if name in positions}


def asset_column(table: pd.DataFrame, assets: Collection[str]) -> pd.Series:
    """The column of text that names the most of these assets; the first of equals."""
    wanted = set(map(loose_name, assets))
    return max(
        (column for _, column in table.items()), key=lambda column: len(wanted & set(map(loose_name, column)))
    )


def find_positions(
    source: SideTable, names: Iterable[str], assets: Sequence[str], known: Collection[str]
) -> dict[str, int]:
    """Where each of a table's names is among the assets.

    The table may cover more than the run: assets that are `known` but were dropped, or any others if it
    leaves none of the run's out. Otherwise one name may be a misspelling of the other.
    """
    exact = {asset: position for position, asset in enumerate(assets)}
    positions = {}
    unknown = []
    for name in dict.fromkeys(names):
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
