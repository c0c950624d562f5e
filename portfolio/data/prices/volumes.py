"""Joining a table of money traded to the quotes that it goes with."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from portfolio.data.prices.moments import moments_of, recognise_bars
from portfolio.data.prices.resampling import FREQUENCIES, LONGEST_STEPS, spacing
from portfolio.data.quotes import Quotes, added_up, label, loose_name
from portfolio.errors import DataError, listing
from portfolio.messages import Flag

DAY = pd.Timedelta(days=1)


def with_volumes(quotes: Quotes, given: pd.DataFrame) -> Quotes:
    """With this table's money traded in place of the data's own, for the assets that it names."""
    volumes = _of_assets(given, list(quotes.table.columns))
    if quotes.dated != isinstance(volumes.index, pd.DatetimeIndex):
        lacking = "volumes" if quotes.dated else "prices"
        raise DataError(f"Volumes are matched to the prices by date, and the {lacking} have none. Add them.")
    if quotes.dated:
        quotes = recognise_bars(quotes.in_order())
        volumes = _at_closes(volumes, quotes)
    elif len(volumes) == len(quotes.table):
        volumes = volumes.set_axis(quotes.table.index)
    else:
        raise DataError(
            f"There are {len(volumes):,} rows of volumes for {len(quotes.table):,} of {quotes.kind}. "
            "Without dates, give one for each."
        )
    if quotes.volumes is not None:
        own = quotes.volumes.drop(columns=volumes.columns, errors="ignore")
        volumes = pd.concat([own, volumes], axis=1, sort=True)
    return replace(quotes, volumes=volumes)


def _of_assets(volumes: pd.DataFrame, assets: Sequence[str]) -> pd.DataFrame:
    """The columns that name an asset, under the data's spelling."""
    if volumes.columns.has_duplicates:
        twice = volumes.columns[volumes.columns.duplicated()].unique()
        raise DataError(f"More than one column of volumes is named {listing(twice)}. Keep one.")
    spellings = _by_loose_name(volumes.columns)
    names = {asset: spellings[key] for key, asset in _by_loose_name(assets).items() if key in spellings}
    names |= {asset: asset for asset in assets if asset in volumes}
    if not names:
        raise DataError(
            f"The volumes are of {listing(volumes.columns)}, and the prices of {listing(assets)}. "
            "Give a column of money traded for each asset, under the asset's name."
        )
    return volumes[list(names.values())].set_axis(list(names), axis=1)


def _by_loose_name(names: Iterable[str]) -> dict[str, str]:
    """Without those that only case or punctuation tells apart."""
    keys = {name: loose_name(name) for name in names}
    counts = Counter(keys.values())
    return {key: name for name, key in keys.items() if counts[key] == 1}


def _at_closes(volumes: pd.DataFrame, quotes: Quotes) -> pd.DataFrame:
    """Each close gets what was traded since the close before it, and nothing that is dated later."""
    labels = quotes.table.dropna(how="all").index
    closes = moments_of(labels, quotes.months).as_unit("us")
    bars = recognise_bars(Quotes(volumes, "prices", dated_by_close=quotes.dated_by_close).in_order())
    volumes = bars.table
    known = moments_of(volumes.index, bars.months).as_unit("us")
    if len(closes) < 2:
        return volumes.reindex(labels)
    are_finer = len(known) > 1 and _are_finer(known, closes)
    if closes.is_normalized:
        known = known.normalize()
    elif known.is_normalized:
        known += DAY - pd.Timedelta(microseconds=1)  # a day's total is not known at its earlier closes
    rows = closes.searchsorted(known)
    covered = (known > closes[0] - closes.diff().median()) & (rows < len(closes))
    if not covered.any():
        raise DataError(
            f"No volume is dated within the prices' span, {label(labels[0])} to {label(labels[-1])}. "
            "Give volumes for those dates."
        )
    volumes = volumes[covered].set_axis(labels[rows[covered]])
    return added_up(volumes, volumes.index) if are_finer else volumes[~volumes.index.duplicated(keep="last")]


def _are_finer(known: pd.DatetimeIndex, closes: pd.DatetimeIndex) -> bool:
    """Coarser volumes are refused: a month's total would pass for one day's."""
    if _days_apart(known) > _days_apart(closes):
        often = spacing(known)
        other = t", or pass {Flag('--resample', often)}" if often in FREQUENCIES else ""
        raise DataError(
            t"The volumes are {often} and the prices {spacing(closes)}. Give the money traded at every "
            t"close{other}."
        )
    return _days_apart(known) < _days_apart(closes)


def _days_apart(dates: pd.DatetimeIndex) -> float:
    """The usual step, rounded up from a day on, so that any two monthly tables have the same."""
    step = float(np.median(dates.diff()[1:] / DAY))
    return step if step < 1 else min(longest for longest in LONGEST_STEPS.values() if step <= longest)
