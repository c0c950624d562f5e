"""A table as its source gave it: what every reader returns and every Market is built from."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from portfolio import limits
from portfolio.data.errors import RepeatedDateError
from portfolio.errors import DataError, listing, suggestion

Kind = Literal["prices", "ratios"]


class ColumnRole(NamedTuple):
    file: str
    heading: str
    role: str  # what the column was taken for, in a few words


class Mismatch(NamedTuple):
    """A move in adjusted prices that the source's own dividends and splits do not bear out."""

    asset: str
    date: pd.Timestamp
    factor: float  # the move as given, over the move that they imply
    reason: str  # a clause that says what was found


@dataclass(frozen=True, eq=False)
class Quotes:
    """One float column for each asset, NaN where there is no quote.

    The index is a DatetimeIndex in the exchange's own time; any other index means "no dates".
    """

    table: pd.DataFrame
    kind: Kind
    notes: tuple[str, ...] = ()
    periods_per_year: float | None = None
    adjusted: frozenset[str] = frozenset()  # the assets that a heading or the source says allow for splits
    splits_listed: frozenset[str] = frozenset()  # those whose source lists every split beside the prices
    currencies: Mapping[str, str] = field(default_factory=dict)  # by asset, where the source names one
    traded: pd.DataFrame | None = None  # closes as traded, for the assets that have them beside adjusted ones
    roles: tuple[ColumnRole, ...] = ()
    mismatches: tuple[Mismatch, ...] = ()
    from_returns: bool = False  # the ratios were written as returns
    resample_to: str | None = None  # the frequency at which joined files line up
    exempt: bool = False  # from the gate on moves
    months: int = 0  # if not 0, a row dated the 1st closes at the end of so many months
    dated_by_close: bool = False  # a heading says so, so rows on the 1st are not taken for monthly bars
    predates_moments: bool = False  # saved by a release that joined tables by their labels
    stale: Mapping[str, pd.DatetimeIndex] = field(default_factory=dict)  # closes that carry an old quote
    volumes: pd.DataFrame | None = None  # money traded, for the assets that have it; NaN where unknown

    @property
    def dated(self) -> bool:
        return isinstance(self.table.index, pd.DatetimeIndex)

    def digest(self) -> str:
        """SHA-256 of the names, dates and numbers."""
        digest = hashlib.sha256(repr((self.kind, list(self.table.columns))).encode())
        if self.dated:
            digest.update(self.table.index.as_unit("us").asi8.astype("<i8").tobytes())
        for column in self.table.to_numpy().T:
            digest.update(np.where(np.isnan(column), np.nan, column).astype("<f8", copy=False).data)
        return digest.hexdigest()

    def select(self, assets: Sequence[str]) -> Quotes:
        """Only these assets, in this order. They are matched as by `find_asset`."""
        known = list(self.table.columns)
        return replace(
            self, table=self.table[list(dict.fromkeys(find_asset(name, known) for name in assets))]
        )

    def in_order(self) -> Quotes:
        """Oldest row first, and each date once."""
        table = self.table
        notes = list(self.notes)
        limits.require_table(*table.shape)
        if table.columns.has_duplicates:
            twice = table.columns[table.columns.duplicated()].unique()
            raise DataError(f"More than one column is named {listing(twice)}. Give each its own name.")
        if not self.dated:
            return replace(self, table=table.reset_index(drop=True))
        if table.index.hasnans:
            raise DataError(f"Row {int(np.argmax(table.index.isna())) + 1} has no date.")
        if not table.index.is_monotonic_increasing:
            table = table.sort_index(kind="stable")
            notes.append("The rows were sorted by date, oldest first.")
        if table.index.has_duplicates:
            repeated = table.index[table.index.duplicated()].unique()
            table = _merge_repeats(table)
            notes.append(f"Repeated rows that agree were merged: {listing(map(label, repeated), 3)}.")
        return replace(self, table=table, notes=tuple(notes))


def _merge_repeats(table: pd.DataFrame) -> pd.DataFrame:
    by_date = table.groupby(level=0)
    low, high = by_date.min(), by_date.max()
    clashes = np.argwhere((low < high).to_numpy())
    if len(clashes):
        row, column = clashes[0]
        raise RepeatedDateError(
            f"{label(low.index[row])} appears more than once with different values for {low.columns[column]} "
            f"({low.iat[row, column]:.10g} and {high.iat[row, column]:.10g}). Keep one row for each date."
        )
    return low


def added_up(volumes: pd.DataFrame, periods: pd.Index) -> pd.DataFrame:
    """Each period's total. A negative volume stands for its period, so that no sum hides the fault."""
    by_period = volumes.groupby(periods)
    least = by_period.min()
    return by_period.sum(min_count=1).mask(least < 0, least)


def find_asset(name: str, assets: Sequence[str]) -> str:
    """The asset that a user means by `name`. Case and punctuation count only where they tell two apart."""
    if name in assets:
        return name
    for spelling in (str.casefold, loose_name):
        matches = [asset for asset in assets if spelling(asset) == spelling(name)]
        if len(matches) == 1:
            return matches[0]
    raise DataError(f"The data has no asset named '{name}'. {suggestion(name, assets)}")


@lru_cache(maxsize=limits.ASSETS)
def loose_name(name: str) -> str:
    """What BRK.B, brk-b and BRK/B have in common."""
    return re.sub(r"(?<=\w)[-./_ ]+(?=\w)", ".", unicodedata.normalize("NFKC", name).casefold())


def label(close: object) -> str:
    """How messages and JSON name a close: its date, its time too if it has one, or its number."""
    if not isinstance(close, pd.Timestamp):
        return f"period {close}"
    return close.date().isoformat() if close == close.normalize() else close.isoformat(sep=" ")
