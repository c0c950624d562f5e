"""One ticker's whole series, as it is downloaded and cached."""

from dataclasses import dataclass

import pandas as pd


@dataclass(frozen=True, eq=False)
class Unadjusted:
    """What Yahoo makes its adjusted closes from, each by date."""

    closes: pd.Series  # these still allow for splits
    dividends: pd.Series
    capital_gains: pd.Series
    splits: pd.Series  # new shares for each old one


@dataclass(frozen=True, eq=False)
class History:
    symbol: str
    closes: pd.Series  # adjusted and never empty, on the exchange's own dates
    currency: str  # as Yahoo spells it, so GBp is not GBP; empty if Yahoo names none
    lacks_dividends: bool
    complete_to: pd.Timestamp  # a blank up to this date is a day with no quote; after it, not yet known
    fetched: pd.Timestamp
    expires: pd.Timestamp  # when Yahoo may have a newer close
    unadjusted: Unadjusted | None  # a copy in format 1 has none
    volumes: pd.Series | None = None  # money traded, in `currency`; a copy in format 1 or 2 has none

    def suffices(self, end: pd.Timestamp | None) -> bool:
        """Whether a new download would add nothing up to `end`."""
        reaches_end = end is not None and self.closes.index[-1] >= end.normalize()
        return reaches_end or self.fetched <= now() < self.expires


def now() -> pd.Timestamp:
    return pd.Timestamp.now("UTC")
