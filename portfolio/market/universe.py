"""A changing universe: an asset counts as listed only while it is a member."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Flags
from portfolio.data.quotes import find_asset, label, loose_name
from portfolio.data.tables.universe import last_instants
from portfolio.errors import DataError, SettingError, listing, suggestion
from portfolio.market.aligning import asset_column
from portfolio.market.listings import GAP, UNLISTED
from portfolio.messages import Flag
from portfolio.settings import SideTable

INSTANT = pd.Timedelta(microseconds=1)


class Members(NamedTuple):
    kept: Flags  # for each asset, whether it is ever a member
    status: Codes  # closes x the assets that are kept
    notes: list[str]


def restrict(
    universe: SideTable, assets: Sequence[str], moments: pd.Index, closes: pd.Index, status: Codes
) -> Members:
    """The listing status that the spells leave. `closes` are the labels of the moments."""
    if not isinstance(closes, pd.DatetimeIndex):
        raise SettingError(f"{universe} is matched to the prices by date, and they have no dates. Add them.")
    ends, notes = _last_instants_in(universe.table)
    member = _membership(universe, ends, assets, moments)
    names = np.array(assets)
    kept = member.any(axis=0)
    listed = member & (status != UNLISTED)
    if (unpriced := kept & ~listed.any(axis=0)).any():
        raise _no_prices(universe, names[unpriced].tolist())
    # Members that are all lost on the way are a result; but the first purchase needs one with a price.
    _require_members(universe, closes, np.r_[listed[0].any(), member[1:-1].any(axis=1)], listed)

    joined = (member[1:] & ~member[:-1]).sum()
    left = (member[:-1] & ~member[1:]).sum()
    notes.insert(
        0, f"{universe}: members at the first close: {member[0].sum():,}; joined: {joined:,}; left: {left:,}."
    )
    if not kept.all():
        notes.append(f"Columns that are never members in this span were dropped: {listing(names[~kept])}.")
    if (partly := (member & ~listed).any(axis=0)).any():
        notes.append(
            f"Members with no prices for part of a spell are not held then: {listing(names[partly])}."
        )

    in_gap = status == GAP
    for close in np.flatnonzero(in_gap[1:].any(axis=1)) + 1:
        listed[close] |= listed[close - 1] & in_gap[close]  # a leaver cannot be sold without a quote
    return Members(kept, np.ascontiguousarray(np.where(listed, status, UNLISTED)[:, kept], np.int8), notes)


def _hands_over_within_a_day(table: pd.DataFrame) -> bool:
    """Whether most members end on the day that another starts, which would swell their number that day."""
    ends = table["end"].dropna()
    ends = ends[ends <= table["start"].max()]  # later ones may only mark the end of the table
    leavers = ends.value_counts()
    joiners = (
        table["start"][table["start"] != table["end"]].value_counts().reindex(leavers.index, fill_value=0)
    )
    return bool(2 * np.minimum(leavers, joiners).sum() > len(ends))


def _last_instants_in(table: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """The end of each spell, and a note if that took a judgement."""
    if "removed" in table:
        return table["removed"] - INSTANT, []
    ends = last_instants(table["end"])
    if not _hands_over_within_a_day(table):
        return ends, []
    note = "Each end is taken as the first day out, since only that keeps the number of members steady."
    is_final = table["end"] == table["end"].max()
    return (table["end"] - INSTANT).mask(is_final & (table["end"] > table["start"].max()), ends), [note]


def _membership(
    universe: SideTable, ends: pd.Series, assets: Sequence[str], moments: pd.DatetimeIndex
) -> Flags:
    """Closes x assets. A spell that covers no close is ignored, whatever it names."""
    table = universe.table
    moments = moments.as_unit("us")
    lows = moments.searchsorted(table["start"].fillna(moments[0]))
    highs = moments.searchsorted(ends.fillna(moments[-1]), side="right")
    names = asset_column(table.select_dtypes(exclude="datetime"), assets)
    spells = [(name, low, high) for name, low, high in zip(names, lows, highs, strict=True) if low < high]
    members = dict.fromkeys(name for name, _, _ in spells)
    known = set(map(loose_name, assets))
    if unknown := [name for name in members if loose_name(name) not in known]:
        raise _no_prices(universe, unknown, f" For '{unknown[0]}': {suggestion(unknown[0], assets)}")
    columns = {name: assets.index(find_asset(name, assets)) for name in members}
    member = np.zeros((len(moments), len(assets)), dtype=bool)
    for name, low, high in spells:
        member[low:high, columns[name]] = True
    return member


def _no_prices(universe: SideTable, names: list[str], hint: str = "") -> DataError:
    return DataError(
        t"{universe} has members with no prices while they are members: {listing(names)}. Add their prices, "
        t"or delete their spells and accept a bias towards survivors.{hint}"
    )


def _require_members(universe: SideTable, closes: pd.Index, occupied: Flags, listed: Flags) -> None:
    """`occupied` says which opening closes have a member."""
    if occupied.all():
        return
    if not listed[:-1].any():
        raise DataError(
            f"{universe} has no member in any period from {label(closes[0])} to {label(closes[-1])}. "
            "Correct its dates, or use prices that cover them."
        )
    empty = int(occupied.argmin())
    remedy = (
        Flag("--end", label(closes[empty]))
        if empty
        else Flag("--start", label(closes[listed.any(axis=1)][0]))
    )
    raise DataError(
        t"{universe} has no member to hold on {label(closes[empty])}. Add a spell, or use {remedy}."
    )
