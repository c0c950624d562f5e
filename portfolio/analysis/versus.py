"""Runs against one benchmark: how far ahead, how sure, and how robust."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from portfolio.analysis import metrics, robustness, significance
from portfolio.analysis.benchmark import Benchmark, default_benchmark
from portfolio.analysis.track_record import TrackRecord
from portfolio.arrays import Floats
from portfolio.engine.run import Run
from portfolio.errors import SettingError
from portfolio.ledger import log_wealth
from portfolio.market.benchmark import between_closes
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Trading


@dataclass(frozen=True, eq=False, repr=False)
class Standings:
    """The runs that share a benchmark. The more that were asked for, the more luck can explain."""

    market: Market  # as it was given
    trading: Trading  # the terms that the runs have in common
    named: Benchmark | None  # None for the default, which is run only if it is wanted
    asked: Sequence[Run]
    added: Sequence[Run] = ()  # shown beside them, but not counted as tries

    @cached_property
    def benchmark(self) -> Benchmark:
        runs = [*self.asked, *self.added]
        return (self.named or default_benchmark(self.market, self.trading, runs)).among(runs)

    @property
    def tried(self) -> int:
        return sum(map(self._is_tested, self.asked))

    def versus(self, run: Run) -> dict[str, Any] | None:
        """Over the periods in which both held money. Rates are for a year, or a period without years."""
        benchmark = self.benchmark
        if run is benchmark.run:
            return None
        record = TrackRecord.of(run)
        market = _shared_market(run.name, record, benchmark)
        own, other = record.beside(benchmark.record)
        scale = market.periods_per_year or 1.0
        evidence = self._evidence.get(run.name)
        delayed = TrackRecord.of(run.delayed())
        return {
            "benchmark": benchmark.name,
            "unit": "year" if market.periods_per_year else "period",
            "until": market.label(-1) if record.until or benchmark.record.until else None,
            "excess_growth": _mean_lead(own, other) * scale,
            "interval": evidence and [evidence.low * scale, evidence.high * scale],
            "p_value": evidence and evidence.p_value,
            "p_adjusted": evidence and evidence.p_adjusted,
            **_tracking(record, benchmark, market),
            "break_even_cost": robustness.break_even_cost(run, benchmark),
            "delayed_excess_growth": _mean_lead(*delayed.beside(benchmark.record)) * scale,
        }

    def _is_tested(self, run: Run) -> bool:
        return not run.strategy.hindsight and run is not self.benchmark.run

    @cached_property
    def _evidence(self) -> dict[str, significance.Evidence]:
        benchmark = self.benchmark.record
        leads = {}
        starts = {}
        for run in filter(self._is_tested, [*self.asked, *self.added]):
            record = TrackRecord.of(run)
            own, other = record.beside(benchmark)
            with np.errstate(divide="ignore", invalid="ignore"):
                leads[run.name] = np.log(own / other)
            starts[run.name] = benchmark.shared_with(record).start
        return significance.weigh(leads, {run.name for run in self.asked}, starts)


def _shared_market(name: str, record: TrackRecord, benchmark: Benchmark) -> Market:
    shared = record.shared_with(benchmark.record)
    if shared.start == shared.stop:
        raise SettingError(
            t"{name} and the benchmark {benchmark.name} never hold money at the same time: one runs dry "
            t"before the other begins. Start both on one date, with {Flag('--trade-from')}."
        )
    return record.market.until(shared.stop).since(shared.start)


def _tracking(record: TrackRecord, benchmark: Benchmark, market: Market) -> dict[str, float | None]:
    """Only between the closes at which the benchmark has a price of its own: a carried one bends beta."""
    own, other = record.beside(benchmark.record)
    risk_free = market.interest(record.trading.risk_free_rate)
    scale = market.periods_per_year or 1.0
    if benchmark.priced is not None:
        shared = benchmark.record.shared_with(record)
        priced = benchmark.priced[shared.start : shared.stop + 1]
        if priced.sum() < 2:
            return dict.fromkeys(("tracking_error", "information_ratio", "beta", "alpha"))
        scale /= float(np.diff(np.flatnonzero(priced)).mean())
        own, other, risk_free = (between_closes(growth, priced) for growth in (own, other, risk_free))
    ratio = metrics.period_sharpe(own - other)
    beta, alpha = _least_squares(own - risk_free, other - risk_free)
    return {
        "tracking_error": float((own - other).std(ddof=1)) * math.sqrt(scale) if len(own) > 1 else None,
        "information_ratio": ratio and ratio * math.sqrt(scale),
        "beta": beta,
        "alpha": alpha and alpha * scale,
    }


def _mean_lead(own: Floats, other: Floats) -> float:
    """In log growth. Infinite if one of them lost everything, and 0 if both did."""
    lead = float(log_wealth(own)[-1]) - float(log_wealth(other)[-1])
    return lead / len(own) if abs(lead) > robustness.LEVEL else 0.0


def _least_squares(own: Floats, other: Floats) -> tuple[float | None, float | None]:
    """The slope and the intercept."""
    if other.std() <= 1e-14:
        return None, None
    centred = other - other.mean()
    slope = float((centred * own).sum() / (centred * centred).sum())
    return slope, float(own.mean() - slope * other.mean())
