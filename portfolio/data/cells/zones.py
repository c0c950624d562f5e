"""Time zones. A row keeps the clock time that the file shows, which holds the exchange's own date."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from portfolio.data.cells.grid import matches

OFFSET = r"(?P<sign>[-+])(?P<hours>[0-9]{1,2}):?(?P<minutes>[0-9]{2})?"
TIME = r":[0-9]{2}(?:\.[0-9]+)?(?: ?[AaPp][Mm])?"
ZONED = rf"({TIME}) ?(?:(?:UTC|GMT)?{OFFSET}|(?P<utc>Z|UTC|GMT)|[A-Z]{{1,3}}T)$"


def split_offsets(texts: pa.Array) -> tuple[pa.Array, pd.TimedeltaIndex | None]:
    """The texts without their zones, and how far each is ahead of UTC (NaT if it does not say)."""
    if matches(texts, "[^:]*(?::[0-9:.]+)?").all():
        return texts, None
    clock = pc.replace_substring_regex(texts, ZONED, r"\1")
    endings = pc.replace_substring_regex(texts, r"^[^:]*:[0-9:.]*", ":00").dictionary_encode()
    minutes = np.array([_minutes(ending) for ending in endings.dictionary.to_pylist()])
    return clock, pd.to_timedelta(minutes, unit="min")[endings.indices.to_numpy()]


def _minutes(ending: str) -> float:
    zone = re.search(ZONED, ending)
    if zone and zone["sign"]:
        return int(zone["sign"] + "1") * (60 * int(zone["hours"]) + int(zone["minutes"] or 0))
    return 0 if zone and zone["utc"] else np.nan


def on_one_clock(
    times: pd.DatetimeIndex, offsets: pd.TimedeltaIndex | None, notes: list[str]
) -> tuple[pd.DatetimeIndex, frozenset[pd.Timedelta]]:
    """The times and the offsets in use. Intraday rows share one if their own would put them out of order."""
    if offsets is None or offsets.hasnans:
        return times, frozenset()
    if offsets.nunique() > 1:
        instants = times - offsets
        order = instants.argsort()
        steps = np.diff(instants[order])
        clock_steps = np.diff(times[order])
        days = pd.MultiIndex.from_arrays([times.normalize(), offsets]).nunique()
        if instants.nunique() > 1.5 * days and (np.sign(steps) != np.sign(clock_steps)).any():
            notes.append("The rows are in several time zones; all were put on the clock of the first.")
            return instants + offsets[0], frozenset(offsets[:1])
    return times, frozenset(offsets.unique())
