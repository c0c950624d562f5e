"""When each row's prices were known.

A row's label is what the user sees. Its moment is later where the label stands for a month, a quarter or a
year. Whatever joins two tables goes by moments.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from portfolio.data.cells import words
from portfolio.data.cells.dates import last_days
from portfolio.data.quotes import Quotes, added_up

_SPANS = {1: "month", 3: "quarter", 12: "year"}


def moments_of(labels: pd.DatetimeIndex, months: int) -> pd.DatetimeIndex:
    """For labels in order, of which those on the 1st span so many months."""
    if not months:
        return labels
    ends = last_days(labels, np.where(labels.day == 1, months, 0)).to_numpy()
    # Yahoo follows the bar of an unfinished month with a row for today, which is as far as that bar goes.
    return pd.DatetimeIndex(np.minimum.accumulate(ends[::-1])[::-1])


def says_close_date(headings: Iterable[object]) -> bool:
    """Whether one of them says that each row is dated by the day of its close."""
    return any(words.plain(str(heading)) in ("close date", "closing date") for heading in headings)


def recognise_bars(quotes: Quotes) -> Quotes:
    """Quotes in order, marked as monthly or longer bars if they are dated by the bars' first days.

    Few markets trade on every first of the month: some fall on a weekend.
    """
    if quotes.months or quotes.dated_by_close or not quotes.dated or not quotes.table.index.is_normalized:
        return quotes
    labels = quotes.table.index[~np.isnan(quotes.table.to_numpy()).all(axis=1)]
    firsts = labels[labels.day == 1]
    if len(firsts) < 2 or (labels[:-1].day != 1).any() or not (firsts.day_of_week >= 5).any():
        return quotes
    months = int(np.gcd.reduce(np.diff(firsts.to_period("M").asi8)))
    if months not in _SPANS:
        months = 1
    span = _SPANS[months]
    note = f"Each row is dated by the first day of a {span}, and is read as that {span}'s last close."
    return replace(quotes, months=months, notes=(*quotes.notes, note))


def labelled_by_moments(quotes: Quotes) -> Quotes:
    """For a join with quotes that are labelled in another way."""
    if not quotes.months:
        return quotes
    labels = quotes.table.dropna(how="all").index
    moments = moments_of(labels, quotes.months)

    def relabelled(table: pd.DataFrame) -> pd.DataFrame:
        by_moment = table.reindex(labels).groupby(moments)
        return (
            by_moment.last()
            if quotes.kind == "prices" or table is quotes.traded
            else by_moment.prod(min_count=1)
        )

    traded = None if quotes.traded is None else relabelled(quotes.traded)
    volumes = None if quotes.volumes is None else added_up(quotes.volumes.reindex(labels), moments)
    return replace(quotes, table=relabelled(quotes.table), traded=traded, volumes=volumes, months=0)
