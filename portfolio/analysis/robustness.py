"""Does a result survive other costs, and other days of trading?"""

import math
from collections.abc import Callable
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from portfolio.analysis import metrics
from portfolio.analysis.benchmark import Benchmark
from portfolio.analysis.track_record import TrackRecord
from portfolio.arrays import Ints
from portfolio.engine.run import Run
from portfolio.ledger import log_wealth
from portfolio.ledger.schedule import SCHEDULED, schedule

COSTS = (0.0, 0.0002, 0.0005, 0.001, 0.002, 0.0035, 0.005, 0.01)
HIGHEST_COST = 0.1
_EXTREME_COSTS = (0.03, HIGHEST_COST)
MOST_OFFSETS = 21
LEVEL = 1e-9  # a smaller lead in log wealth is rounding
_RUIN = -1e6  # finite, so that two ruins are level


class _Ending(NamedTuple):
    log_wealth: float
    span: tuple[int, int]  # its periods with money, and those left after them


_endings: WeakKeyDictionary[Run, dict[float, _Ending]] = WeakKeyDictionary()


def _ending_at(run: Run, cost: float) -> _Ending:
    """Kept, since the cost curve and the break-even search of every row ask for the same replays."""
    known = _endings.setdefault(run, {})
    if cost not in known:
        record = TrackRecord.of(run.at_cost(cost))
        known[cost] = _Ending(float(record.log_wealth[-1]), (len(record.growth), record.periods_left))
    return known[cost]


def cost_curve(run: Run) -> list[float]:
    """Final log wealth with each of `COSTS` on every asset."""
    return [_ending_at(run, cost).log_wealth for cost in COSTS]


def log_lead(run: Run, benchmark: Benchmark) -> float:
    """In final log wealth, over the periods in which both held money."""
    own, other = (float(log_wealth(growth)[-1]) for growth in TrackRecord.of(run).beside(benchmark.record))
    return max(own, _RUIN) - max(other, _RUIN)


def break_even_cost(run: Run, benchmark: Benchmark) -> float | None:
    """The one rate on every asset, paid by both, at which a rising cost first takes the run's lead away.

    A lead can grow with the cost, if the benchmark trades more, so this walks along the cost curve: from the
    run's own rate if it leads there, or else from 0. None if it leads nowhere on that curve; infinite if the
    lead lasts to `HIGHEST_COST`.
    """

    @cache
    def lead(cost: float) -> float:
        own = _ending_at(run, cost)
        if benchmark.run is not None and (other := _ending_at(benchmark.run, cost)).span == own.span:
            return max(own.log_wealth, _RUIN) - max(other.log_wealth, _RUIN)
        if benchmark.run is None and own.span == (len(benchmark.growth), 0):
            return max(own.log_wealth, _RUIN) - max(float(benchmark.record.log_wealth[-1]), _RUIN)
        return log_lead(run.at_cost(cost), benchmark.at_cost(cost))

    leading = next((cost for cost in (run.trading.cost, *COSTS) if lead(cost) > LEVEL), None)
    if leading is None:
        return None
    dearer = [cost for cost in (*COSTS, *_EXTREME_COSTS) if cost > leading]
    for low, high in pairwise([leading, *dearer]):
        if lead(high) <= LEVEL:
            return root_between(lead, (low, lead(low)), (high, lead(high)), within=1e-8, small=1e-7)
    return math.inf


def root_between(
    function: Callable[[float], float],
    old: tuple[float, float],
    new: tuple[float, float],
    *,
    within: float,
    small: float,
) -> float:
    """The Illinois method, between two points of opposite sign. Importing scipy takes longer than a run."""
    for _ in range(40):
        if abs(new[1]) < small or abs(new[0] - old[0]) < within:
            break
        guess = new[0] - new[1] * (new[0] - old[0]) / (new[1] - old[1])
        value = function(guess)
        old = new if value * new[1] < 0 else (old[0], old[1] / 2)
        new = (guess, value)
    return new[0]


def rebalancing_days(run: Run) -> dict[str, Any] | None:
    """The run with its calendar put off by each of some periods. None if it has no other days."""
    days = _calendar_days(run)
    spacing = round(np.median(np.diff(days))) if len(days) > 1 else 1
    if spacing < 2:
        return None
    count = min(spacing, MOST_OFFSETS)
    offsets = [step * spacing // count for step in range(count)]
    logs = []
    rates = []
    for offset in offsets:
        record = TrackRecord.of_book(run.on_days(days + offset), run.market, run.trading)
        logs.append(metrics.final_log_wealth(record))
        rates.append(metrics.cagr(record))
    return {"offsets": offsets, "log_wealth": logs, "cagr": None if None in rates else rates}


def _calendar_days(run: Run) -> Ints:
    """The closes that the calendar names, whether or not the money goes in on one."""
    decisions = run.decisions
    calendar = run.trading.rebalance
    if decisions.own_calendar is not None:
        return np.array([], dtype=np.int64)
    if isinstance(calendar, int):
        return np.arange(decisions.first % calendar, decisions.market.periods + 1, calendar)
    return np.flatnonzero(schedule(decisions.market, calendar, first=0, lag=0) == SCHEDULED)
