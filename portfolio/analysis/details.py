"""The report's figures that go beyond each result's summary. They replay the runs, so they are opt-in."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd

from portfolio import parallel
from portfolio.analysis import metrics, robustness
from portfolio.analysis.result import Result
from portfolio.arrays import Ints
from portfolio.data.quotes import label
from portfolio.engine import loop, simulator
from portfolio.ledger.ledger import Book, Ledger
from portfolio.ledger.schedule import FIRST_PURCHASE, NO_TRADE, SCHEDULED, schedule

if TYPE_CHECKING:
    from portfolio.experiments.comparison import Comparison

MOST_OFFSETS = 21
MOST_DATES = 250

_known: WeakKeyDictionary[Comparison, dict[str, Any]] = WeakKeyDictionary()


def details(comparison: Comparison) -> dict[str, Any]:
    """Worked out once, as `--json` and the saved folder both ask."""
    if comparison not in _known:
        _known[comparison] = _measure(comparison)
    return _known[comparison]


def _measure(comparison: Comparison) -> dict[str, Any]:
    requested = comparison.results[: comparison.requested]
    online = [result for result in requested if not result.strategy.hindsight]
    yardsticks = [result for result in comparison if result.name in ("bah", comparison.benchmark.name)]
    costed = list(dict.fromkeys([*online, *yardsticks]))
    logs, periods_per_year = log_wealth_with_benchmark(comparison), comparison.market.periods_per_year
    years = metrics.yearly_returns(logs, periods_per_year)
    curves = parallel.answers(robustness.cost_curve, costed, comparison.jobs)
    ranges = parallel.answers(rebalancing_days, online, comparison.jobs)
    names = [result.name for result in requested]
    return {
        "rolling_excess": _sampled_excess(logs, names, comparison.benchmark.name, periods_per_year),
        "yearly_returns": {
            "years": years.index.tolist(),
            "returns": {name: years[name].tolist() for name in years},
        },
        "contributions": {result.name: contributions(result) for result in requested},
        "cost_curve": {
            "costs": list(robustness.COSTS),
            "log_wealth": {result.name: curve.tolist() for result, curve in zip(costed, curves, strict=True)},
        },
        "rebalancing_days": {result.name: days for result, days in zip(online, ranges, strict=True) if days},
    }


def log_wealth_with_benchmark(comparison: Comparison) -> pd.DataFrame:
    """A column for each result, and a last one for a price benchmark."""
    if comparison.benchmark.result is not None:
        return comparison.log_wealth
    return pd.concat([comparison.log_wealth, comparison.benchmark.log_wealth], axis=1, sort=True)


def rolling_window(periods: int, periods_per_year: float | None) -> int:
    """A year, or a quarter of a run that is under two years long or has no years."""
    if periods_per_year and periods >= 2 * periods_per_year:
        return max(round(periods_per_year), 1)
    return max(periods // 4, 1)


def rolling_excess(log_wealth: pd.DataFrame, benchmark: pd.Series, window: int) -> pd.DataFrame:
    """Log growth above the benchmark over the `window` periods up to each close. Blank after ruin."""
    lead = log_wealth.sub(benchmark, axis=0)
    return lead.where(np.isfinite(lead)).diff(window).iloc[window:]


def _sampled_excess(
    logs: pd.DataFrame, names: Sequence[str], benchmark: str, periods_per_year: float | None
) -> dict[str, Any]:
    window = rolling_window(len(logs) - 1, periods_per_year)
    excess = rolling_excess(logs[[name for name in names if name != benchmark]], logs[benchmark], window)
    excess = excess.iloc[np.unique(np.linspace(0, len(excess) - 1, MOST_DATES).round().astype(int))]
    dated = isinstance(excess.index, pd.DatetimeIndex)
    return {
        "window": window,
        "dates": [label(close) if dated else int(close) for close in excess.index],
        "excess": {name: excess[name].tolist() for name in excess},
    }


def contributions(result: Result) -> dict[str, Any]:
    """What each asset made and the fees took, from a wealth of 1. They add up to `total`, the return."""
    book, market = result.decisions.replay(result.trading, with_weights=True), result.market
    wealth = metrics.wealth(book.log_wealth())
    with np.errstate(invalid="ignore", over="ignore"):  # wealth may be past the range of a float
        invested = wealth[:-1] * (1 - book.fees)
        made = np.einsum("t,ti,ti->i", invested, book.weights, market.table - 1)
        fees = 0.0 - wealth[:-1] @ book.fees
    return {
        "assets": dict(zip(market.assets, made.tolist(), strict=True)),
        "fees": float(fees),
        "total": float(wealth[-1] - 1),
    }


def rebalancing_days(result: Result) -> dict[str, Any] | None:
    """The result with its calendar put off by each of some periods. None if it has no other days."""
    days = _calendar_days(result)
    spacing = round(np.median(np.diff(days))) if len(days) > 1 else 1
    if spacing < 2:
        return None
    count = min(spacing, MOST_OFFSETS)
    offsets = [step * spacing // count for step in range(count)]
    logs = np.array([_book_on(result, days + offset).log_wealth()[-1] for offset in offsets])
    years = result.market.elapsed_years
    return {
        "offsets": offsets,
        "log_wealth": logs.tolist(),
        "cagr": None if years is None else (metrics.wealth(logs / years[-1]) - 1).tolist(),
    }


def _calendar_days(result: Result) -> Ints:
    """The closes that the calendar names, whether or not the money goes in on one."""
    decisions, calendar = result.decisions, result.trading.rebalance
    if decisions.own_calendar is not None:
        return np.array([], dtype=np.int64)
    if isinstance(calendar, int):
        return np.arange(decisions.first % calendar, decisions.market.periods + 1, calendar)
    return np.flatnonzero(schedule(decisions.market, calendar, first=0, lag=0) == SCHEDULED)


def _book_on(result: Result, days: Ints) -> Book:
    parallel.checkpoint()
    decisions = result.decisions
    if decisions.saw_holdings:
        running = simulator.start(result.given_strategy, decisions.market, result.trading)
        _reschedule(running.ledger, days)
        running.run()
        return running.book
    ledger = decisions.ledger(result.trading)
    _reschedule(ledger, days)
    loop.replay(ledger, decisions.targets, decisions.first, decisions.market.periods)
    return ledger.book.since(decisions.first)


def _reschedule(ledger: Ledger, days: Ints) -> None:
    """The money still goes in at the same close."""
    due = ledger.schedule
    purchases = due == FIRST_PURCHASE
    due[:] = NO_TRADE
    due[days[days < len(due)]] = SCHEDULED
    due[purchases] = FIRST_PURCHASE
