"""Prices from outside a market, lined up with its closes to serve as a benchmark."""

import math
from dataclasses import replace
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
    aligned = _lined_up(source, market)
    try:
        _require_in_step(source.assets[0], aligned.growth, market)
    except DataError:
        if not (source.origin.quotes.predates_moments and market.origin.quotes.predates_moments):
            raise
        # A saved run cannot be edited, so it is joined as it was then.
        if market.dated:
            return _lined_up(replace(source, months=0, whole=None), replace(market, months=0, whole=None))
    return aligned


def _lined_up(source: Market, market: Market) -> Aligned:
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
    return Aligned(prices[1:] / prices[:-1], priced)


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
    ratios = market.table[:, : len(market.assets) - market.has_cash]
    # The mean may hide the one asset that follows the benchmark, so each is tried too.
    for series in (ratios.mean(axis=1, keepdims=True), ratios):
        in_step = float(np.abs(_correlations(growth, series)).max())
        shifted = {"earlier": _best_fit(growth[1:], series[:-1]), "later": _best_fit(growth[:-1], series[1:])}
        direction = max(shifted, key=shifted.__getitem__)
        fit = shifted[direction]
        standard_errors = (math.atanh(fit) - math.atanh(in_step)) * math.sqrt(market.periods - 4)
        # The best of many fits better by chance.
        beyond_luck = math.sqrt(4**2 + 2 * math.log(series.shape[1]))
        if fit > 0.6 and fit > in_step + 0.3 and standard_errors > beyond_luck:
            raise DataError(
                t"The returns of the benchmark {name} fit the data's far better one row {direction} "
                t"(a correlation of {fit:.2f}, against {in_step:.2f}). {_remedy(market, direction)}"
            )


def _remedy(market: Market, direction: str) -> Text:
    if market.months and direction == "later":
        return (
            "The data's rows were taken to close at the end of the month, quarter or year that they name. "
            "If they close on its first day, date them by that day, under the heading 'close date'."
        )
    return (
        t"Date each row of both by the day on which its period ends. If their markets close hours apart, "
        t"use longer periods with {Flag('--resample')}."
    )


def _best_fit(growth: Floats, series: Floats) -> float:
    """The highest correlation. Of several series it must hold in ranks too, as two spikes may coincide."""
    fits = _correlations(growth, series)
    best = int(fits.argmax())
    if series.shape[1] == 1:
        return float(fits[best])
    return min(float(fits[best]), float(_correlations(_ranks(growth), _ranks(series[:, best])[:, None])[0]))


def _ranks(values: Floats) -> Floats:
    return np.asarray(pd.Series(values).rank())


def _correlations(growth: Floats, series: Floats) -> Floats:
    """With each column: short of 1 either way, and 0 if either does not vary."""
    spreads = series.std(axis=0)
    covariances = (growth - growth.mean()) @ (series - series.mean(axis=0)) / len(growth)
    varies = np.minimum(spreads, growth.std()) >= 1e-12
    fits = np.divide(covariances, spreads * growth.std(), out=np.zeros(len(spreads)), where=varies)
    return np.asarray(np.clip(fits, -0.9999, 0.9999))
