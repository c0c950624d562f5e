"""Several files as one table."""

from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from portfolio import limits
from portfolio.data.quotes import Quotes
from portfolio.errors import DataError, listing

LONGEST_STEPS = {"daily": 4, "weekly": 20, "monthly": 50, "quarterly": 200, "yearly": np.inf}  # in days


def join(files: Mapping[Path, Quotes], offsets: Mapping[Path, frozenset[pd.Timedelta]]) -> Quotes:
    """The files' assets side by side on all their dates. An asset may go on from one file to another."""
    if len(files) == 1:
        return next(iter(files.values()))
    _require_alike(files)
    _require_one_zone({path: offsets[path] for path in files if not files[path].table.index.is_normalized})
    tables = [quotes.table for quotes in files.values()]
    dates = pd.DatetimeIndex(np.unique(np.concatenate([table.index for table in tables])))
    pieces: dict[str, dict[Path, pd.Series]] = {}
    noted: dict[str, list[str]] = {}
    for path, quotes in files.items():
        for asset, series in quotes.table.items():
            pieces.setdefault(asset, {})[path] = series
        for note in quotes.notes:
            noted.setdefault(note, []).append(path.name)
    limits.require_table(len(dates), len(pieces))
    notes = [f"{listing(names, 3)}: {note}" for note, names in noted.items()]
    notes.append(f"{len(files)} files were joined on their dates.")
    if shared := [asset for asset, parts in pieces.items() if len(parts) > 1]:
        notes.append(f"Quotes from several files were put together for {listing(shared)}.")
    table = pd.DataFrame({asset: _splice(asset, parts).reindex(dates) for asset, parts in pieces.items()})
    return Quotes(table, next(iter(files.values())).kind, tuple(notes))


def _splice(asset: str, parts: Mapping[Path, pd.Series]) -> pd.Series:
    try:
        return Quotes(pd.concat(parts.values()).to_frame(asset), "prices").in_order().table[asset]
    except DataError as error:
        raise DataError(f"{listing(parts, 3)} each hold an asset named {asset}. {error}") from None


def _require_alike(files: Mapping[Path, Quotes]) -> None:
    for path, quotes in files.items():
        if not quotes.dated:
            raise DataError(
                f"{path} has no dates, so it cannot be joined with other files. Add a date column."
            )
    kinds = {quotes.kind: path for path, quotes in files.items()}
    if len(kinds) > 1:
        raise DataError(
            f"{kinds['prices']} holds prices and {kinds['ratios']} holds ratios or returns. "
            "Join files of one kind, or pass --kind if one was misjudged."
        )
    indexes = {path: quotes.table.index for path, quotes in files.items() if len(quotes.table) > 1}
    spacings = {_spacing(index): path for path, index in indexes.items()}
    if len(spacings) > 1:
        found = " and ".join(f"{path} is {spacing}" for spacing, path in spacings.items())
        raise DataError(f"{found}. Join files of one frequency.")
    for (path, index), (other_path, other) in pairwise(indexes.items()):
        overlap = index[(index > other[0]) & (index < other[-1])]
        if len(overlap) > 1 and not index.isin(other).any():
            raise DataError(
                f"{path} and {other_path} cover the same time but share no date. Date their rows in the "
                "same way, for example both by the end of the month."
            )


def _require_one_zone(intraday: Mapping[Path, frozenset[pd.Timedelta]]) -> None:
    stated = [(path, offsets) for path, offsets in intraday.items() if offsets]
    for (path, offsets), (other_path, others) in pairwise(stated):
        if offsets.isdisjoint(others):
            raise DataError(f"{path} and {other_path} give times in different zones. Convert them to one.")


def _spacing(index: pd.DatetimeIndex) -> str:
    step = (index[1:] - index[:-1]).sort_values()[(len(index) - 2) // 4]  # short of weekends and gaps
    if step < pd.Timedelta(days=1):
        return f"every {step.total_seconds() / 60:g} minutes"
    return next(name for name, longest in LONGEST_STEPS.items() if step.days <= longest)
