"""Prices from outside a market, lined up with its closes to serve as a benchmark."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Flags, Floats, Ints
from portfolio.data.quotes import label
from portfolio.errors import DataError, listing
from portfolio.market.aligning import REST_OF_THE_DAY, latest_rows
from portfolio.market.listings import QUOTED
from portfolio.market.market import Market
from portfolio.messages import Flag, Text

LONGEST_HOLIDAY = pd.Timedelta(days=14)
LONG_WEEKEND = pd.Timedelta(days=4)
FEWEST_TO_COMPARE = 8  # periods


class Aligned(NamedTuple):
    growth: Floats  # in each of the market's periods
    priced: Flags  # for each close, whether the benchmark has a price of its own there


def span_to_load(market: Market) -> dict[str, str]:
    """The `start` and `end` that a benchmark needs, however its own rows are labelled."""
    if not market.dated:
        return {}
    start = market.moments[0].normalize() - LONGEST_HOLIDAY
    # A row that closes by then may be labelled with the first day of its month, quarter or year.
    if market.moments[1] - market.moments[0] > LONGEST_HOLIDAY:
        start -= market.moments[1] - market.moments[0]
    return {"start": label(start), "end": label(market.moments[-1])}


def align(source: Market, market: Market) -> Aligned:
    """The one asset of `source` over the periods of `market`."""
    if len(source.assets) > 1:
        raise DataError(
            f"A benchmark is one series, and {source.origin.name} has {listing(source.assets)}. "
            "Keep one of its columns."
        )
    name = source.assets[0]
    if source.dated and market.dated:
        rows, priced = _covering_rows(source, market)
    elif not (source.dated or market.dated) and source.periods == (market.whole or market).periods:
        rows = np.arange(source.periods - market.periods, source.periods + 1)
        priced = source.status[rows, 0] == QUOTED
    else:
        raise DataError(
            f"The benchmark {name} cannot be lined up with the data. "
            "Give both dates, or give neither dates and both the same number of rows."
        )
    prices = source.prices[rows, 0]
    if not prices.all():
        raise DataError(t"The benchmark {name} falls to zero. Use another, or an earlier {Flag('--end')}.")
    growth = prices[1:] / prices[:-1]
    _require_in_step(name, growth, market)
    return Aligned(growth, priced)


def between_closes(growth: Floats, priced: Flags) -> Floats:
    """Growth by period, compounded from each of the marked closes to the next."""
    closes = np.flatnonzero(priced)
    return np.multiply.reduceat(growth[: closes[-1]], closes[:-1])


def _covering_rows(source: Market, market: Market) -> tuple[Ints, Flags]:
    """The row of the benchmark that is the latest at each close, and whether it is that close's own."""
    name = source.assets[0]
    known = source.moments
    closes = market.moments
    if closes.is_normalized and not known.is_normalized:
        closes = closes + REST_OF_THE_DAY  # a day's close goes with that day's last price
    rows = latest_rows(known, closes)
    ages = closes - known[rows]
    goes_on = source.origin.quotes.table[name].dropna().index.max() > source.index[-1]
    uncovered = (rows < 0) | ((rows == len(known) - 1) & (ages > LONG_WEEKEND) & (not goes_on))
    if uncovered.any():
        covered = market.index[(rows >= 0) & (market.moments <= known[-1])]
        remedy: Text = ""
        if len(covered) > 1:
            cut = Flag("--start", label(covered[0])) if rows[0] < 0 else Flag("--end", label(covered[-1]))
            remedy = t", or use {cut}"
        raise DataError(
            t"The benchmark {name} does not cover the run, {label(market.moments[0])} to "
            t"{label(market.moments[-1])}. Give it the missing prices{remedy}."
        )
    if (stale := ages > LONGEST_HOLIDAY).any():
        close = int(stale.argmax())
        raise DataError(
            f"The benchmark {name} has no price after {label(known[rows[close]])} and by "
            f"{label(market.moments[close])}, too long for a holiday. Give it prices on the run's dates."
        )
    if np.count_nonzero(np.diff(rows)) < (len(closes) - 1) // 2:
        raise DataError(
            t"The benchmark {name} has no new price at most of the run's closes. Give it prices as often as "
            t"the data has them, or {Flag('--resample')} the data."
        )
    # A month that ends on a Sunday has Friday's price as its own; a Monday does not.
    allowance = min(closes.diff().median() / 2, LONG_WEEKEND)
    if market.moments.is_normalized:
        ages = market.moments - known[rows].normalize()
    return rows, np.asarray(ages <= allowance) & (source.status[rows, 0] == QUOTED)


def _require_in_step(name: str, growth: Floats, market: Market) -> None:
    """Dates that mean different things in two files show as a fit that is far better one row off."""
    if market.periods < FEWEST_TO_COMPARE:
        return
    data = market.table[:, : len(market.assets) - market.has_cash].mean(axis=1)
    in_step = abs(_correlation(growth, data))
    shifted = {"earlier": _correlation(growth[1:], data[:-1]), "later": _correlation(growth[:-1], data[1:])}
    direction = max(shifted, key=shifted.__getitem__)
    fit = shifted[direction]
    evidence = (math.atanh(fit) - math.atanh(in_step)) * math.sqrt(market.periods - 4)  # in standard errors
    if fit > 0.6 and fit > in_step + 0.3 and evidence > 4:
        raise DataError(
            t"The returns of the benchmark {name} fit the data's far better one row {direction} "
            t"(a correlation of {fit:.2f}, against {in_step:.2f}). Date each row of both by the day on which "
            t"its period ends. If their markets close hours apart, use longer periods with "
            t"{Flag('--resample')}."
        )


def _correlation(one: Floats, other: Floats) -> float:
    """Short of 1 either way, and 0 if either does not vary."""
    if min(one.std(), other.std()) < 1e-12:
        return 0.0
    return float(np.clip(np.corrcoef(one, other)[0, 1], -0.9999, 0.9999))
