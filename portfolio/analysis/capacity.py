"""How much money a strategy can carry: the same run, with more capital or less."""

import math
from functools import cache
from typing import Any

import numpy as np

from portfolio.analysis.account import flows
from portfolio.analysis.benchmark import Benchmark
from portfolio.analysis.robustness import LEVEL, log_lead, root_between
from portfolio.analysis.track_record import TrackRecord
from portfolio.engine.run import Run

FACTORS = tuple(10.0**power for power in np.arange(-3, 3.5, 0.5).tolist())
LARGEST_CAPITAL = 1e15
_STEP = 100.0  # in the search, by which the capital grows or shrinks


def capacity_curve(run: Run) -> dict[str, Any] | None:
    """Net log growth, from a thousandth to a thousand times the run's capital. None without market impact."""
    if not run.trading.impact:
        return None
    factors = [factor for factor in FACTORS if _can_trade(run, factor)]
    in_a_year = run.market.periods_per_year
    records = (TrackRecord.of(run.scaled(factor)) for factor in factors)
    return {
        "capital": [factor * _capital(run) for factor in factors],
        "growth": [float(each.log_wealth[-1]) / len(each.growth) * (in_a_year or 1) for each in records],
        "unit": "year" if in_a_year else "period",
    }


def break_even_capital(run: Run, benchmark: Benchmark) -> float | None:
    """The capital, with deposits in proportion, at which the lead is gone. A benchmark has as much.

    None without market impact, or if no smaller capital gives it a lead either. Infinite if the lead lasts to
    `LARGEST_CAPITAL`.
    """
    if not run.trading.impact or run.strategy.hindsight:
        return None

    @cache
    def lead(root: float) -> float:
        """By the root of the factor, in which the cost of impact is nearly linear."""
        return log_lead(run.scaled(root**2), benchmark.scaled(root**2))

    step = math.sqrt(_STEP)
    low = high = 1.0
    while lead(high) > LEVEL:
        if high**2 * _capital(run) >= LARGEST_CAPITAL:
            return math.inf
        low, high = high, high * step
    while lead(low) <= LEVEL:
        low, high = low / step, low
        if not _can_trade(run, low**2):
            return None
    root = root_between(lead, (low, lead(low)), (high, lead(high)), within=1e-4 * low, small=1e-4 * lead(low))
    capital = root**2 * _capital(run)
    return capital if capital < LARGEST_CAPITAL else math.inf


def _capital(run: Run) -> float:
    """What the account opens with."""
    statement = run.book.statement
    assert statement is not None
    return run.trading.capital or float(statement.paid_in[0])


def _can_trade(run: Run, factor: float) -> bool:
    statement = run.book.statement
    assert statement is not None
    opening = flows(statement, run.trading)[0]
    return bool(factor * opening > max(run.trading.commission or 0.0, 1.0))
