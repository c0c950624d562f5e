"""Several files as one table."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from portfolio import limits
from portfolio.data.errors import ReadingOptionError
from portfolio.data.prices.resampling import FREQUENCIES, LONGEST_STEPS, spacing
from portfolio.data.quotes import Quotes
from portfolio.errors import DataError, listing, printable
from portfolio.messages import Caution, Flag, Text


def join(
    files: Mapping[Path, Quotes], offsets: Mapping[Path, frozenset[pd.Timedelta]], *, resampling: bool
) -> Quotes:
    """The files' assets side by side on all their dates. An asset may go on from one file to another."""
    if len(files) == 1:
        return next(iter(files.values()))
    _require_alike(files)
    if not resampling:
        _require_one_calendar(files)
        _require_one_zone(
            {path: offsets[path] for path in files if not files[path].table.index.is_normalized}
        )
    files = _on_one_scale(files)
    tables = [quotes.table for quotes in files.values()]
    dates = pd.DatetimeIndex(np.unique(np.concatenate([table.index for table in tables])))
    pieces: dict[str, dict[Path, pd.Series]] = {}
    noted: dict[str, list[str]] = {}
    for path, quotes in files.items():
        for asset, series in quotes.table.items():
            pieces.setdefault(asset, {})[path] = series
        for note in quotes.notes:
            noted.setdefault(note, []).append(printable(path.name))
    limits.require_table(len(dates), len(pieces))
    notes = [_with_files(note, names) for note, names in noted.items()]
    notes.append(f"{len(files)} files were joined on their dates.")
    if shared := [asset for asset, parts in pieces.items() if len(parts) > 1]:
        notes.append(f"Quotes from several files were put together for {listing(shared)}.")
    kind = next(iter(files.values())).kind
    if resampling and kind == "ratios":
        for asset in shared:  # or else one move would be compounded twice
            remedy = f"Both hold returns of {asset}: keep them in one file only."
            _require_one_calendar({path: files[path] for path in pieces[asset]}, remedy)
    table = pd.DataFrame({asset: _splice(asset, parts).reindex(dates) for asset, parts in pieces.items()})
    parts = files.values()
    unadjusted = {asset for quotes in parts for asset in quotes.table if asset not in quotes.adjusted}
    unlisted = {asset for quotes in parts for asset in quotes.table if asset not in quotes.splits_listed}
    closes = [quotes.traded for quotes in parts if quotes.traded is not None]
    return Quotes(
        table,
        kind,
        tuple(notes),
        adjusted=frozenset(pieces) - unadjusted,
        splits_listed=frozenset(pieces) - unlisted - set(shared),  # one may fall between two files
        months=next(iter(parts)).months,
        dated_by_close=any(quotes.dated_by_close for quotes in parts),
        currencies=_currencies(files),
        traded=reduce(pd.DataFrame.combine_first, closes).reindex(dates) if closes else None,
        volumes=_volumes(parts, dates),
        from_returns=any(quotes.from_returns for quotes in parts),
        roles=tuple(role for quotes in parts for role in quotes.roles),
    )


def differ_in_month_ends(files: Iterable[Quotes]) -> bool:
    """Whether all are monthly, and one ends a month on its last trading day, say, and one on its last day."""
    indexes = [quotes.table.index for quotes in files]
    if not all(isinstance(index, pd.DatetimeIndex) and len(index) > 1 for index in indexes):
        return False
    if any(index[:-1].day.min() < 24 or spacing(index) != "monthly" for index in indexes):
        return False
    return len(indexes) > 1 and reduce(pd.Index.union, indexes).to_period("M").has_duplicates


def _with_files(note: str, names: list[str]) -> str:
    text = f"{listing(names, 3)}: {note}"
    return Caution(note.kind, text) if isinstance(note, Caution) else text


def _on_one_scale(files: Mapping[Path, Quotes]) -> dict[Path, Quotes]:
    """Carry a later file's splits and dividends back into a file that is adjusted only up to its own end."""
    if all(quotes.traded is None or quotes.kind != "prices" for quotes in files.values()):
        return dict(files)
    scaled = dict(files)
    later: dict[str, pd.DataFrame] = {}  # for each asset, from the file after this one
    for path in sorted(files, key=lambda path: files[path].table.index[-1], reverse=True):
        quotes = files[path]
        table = quotes.table.copy()
        traded = table[[asset for asset in table if asset in later and asset not in quotes.adjusted]]
        if quotes.traded is not None:
            traded = quotes.traded.combine_first(traded)
        for asset, closes in traded.items():
            own = pd.DataFrame({"traded": closes, "factor": table[asset] / closes.where(closes > 0)}).dropna()
            if own.empty:
                continue
            after = later.get(asset)
            if after is not None and after.index[0] > own.index[0] and own["factor"].iloc[-1] == 1:
                scale = after["factor"].asof(max(own.index[-1], after.index[0]))
                table[asset] *= scale
                own["factor"] *= scale
                in_both = own.index[own["traded"] == after["traded"].reindex(own.index)]
                table.loc[in_both, asset] = np.nan  # or the two would differ by rounding
            later[asset] = own
        scaled[path] = replace(quotes, table=table, traded=None if traded.empty else traded)
    return scaled


def _currencies(files: Mapping[Path, Quotes]) -> dict[str, str]:
    found: dict[str, str] = {}
    for path, quotes in files.items():
        for asset, currency in quotes.currencies.items():
            if found.setdefault(asset, currency) != currency:
                raise DataError(f"{path} has {asset} in {currency}, another in {found[asset]}. Use one.")
    return found


def _volumes(files: Iterable[Quotes], dates: pd.DatetimeIndex) -> pd.DataFrame | None:
    """Where two files have an asset's volume on one date, the first counts."""
    found: dict[str, pd.Series] = {}
    for quotes in files:
        if quotes.volumes is not None:
            for asset, volumes in quotes.volumes.reindex(dates).items():
                found[asset] = found[asset].fillna(volumes) if asset in found else volumes
    return pd.DataFrame(found) if found else None


def _splice(asset: str, parts: Mapping[Path, pd.Series]) -> pd.Series:
    try:
        return Quotes(pd.concat(parts.values()).to_frame(asset), "prices").in_order().table[asset]
    except DataError as error:
        raise DataError(t"{listing(parts, 3)} each hold an asset named {asset}. {error}") from None


def _require_alike(files: Mapping[Path, Quotes]) -> None:
    for path, quotes in files.items():
        if not quotes.dated:
            raise DataError(
                f"{path} has no dates, so it cannot be joined with other files. Add a date column."
            )
    kinds = {quotes.kind: path for path, quotes in files.items()}
    if len(kinds) > 1:
        raise ReadingOptionError(
            t"{kinds['prices']} holds prices and {kinds['ratios']} holds ratios or returns. Join files of "
            t"one kind, or pass {Flag('--kind')} if one was misjudged."
        )


def _require_one_calendar(files: Mapping[Path, Quotes], remedy: Text | None = None) -> None:
    indexes = {path: quotes.table.index for path, quotes in files.items() if len(quotes.table) > 1}
    spacings = {spacing(index): path for path, index in indexes.items()}
    remedy = remedy or _calendar_remedy(spacings)
    if len(spacings) > 1:
        found = " and ".join(f"{path} is {often}" for often, path in spacings.items())
        raise DataError(t"{found}. {remedy}")
    for (path, index), (other_path, other) in pairwise(indexes.items()):
        overlap = index[(index > other[0]) & (index < other[-1])]
        if len(overlap) > 1 and not index.isin(other).any():
            raise DataError(t"{path} and {other_path} cover the same time but share no date. {remedy}")


def _calendar_remedy(spacings: Iterable[str]) -> Text:
    coarsest = max(["daily", *spacings], key=lambda often: LONGEST_STEPS.get(often, 0))
    if coarsest in FREQUENCIES:
        return t"Pass {Flag('--resample', coarsest)}, or give the files the same dates."
    return t"Give the files the same dates: {Flag('--resample')} goes no further than monthly."


def _require_one_zone(intraday: Mapping[Path, frozenset[pd.Timedelta]]) -> None:
    stated = [(path, offsets) for path, offsets in intraday.items() if offsets]
    for (path, offsets), (other_path, others) in pairwise(stated):
        if offsets.isdisjoint(others):
            raise DataError(f"{path} and {other_path} give times in different zones. Convert them to one.")
