"""Runs against one benchmark: how far ahead, how sure, and how robust."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from portfolio.analysis import capacity, robustness
from portfolio.analysis.benchmark import Benchmark, default_benchmark
from portfolio.analysis.leads import Leads, mean_lead
from portfolio.analysis.track_record import TrackRecord
from portfolio.engine.run import Run
from portfolio.market.market import Market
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
        return (self.named or self._equal_weights).among(self._runs)

    def versus(self, run: Run) -> dict[str, Any] | None:
        """Its figures against the benchmark, and what other terms would leave of its lead."""
        benchmark = self.benchmark
        if run is benchmark.run:
            return None
        record = TrackRecord.of(run)
        targets = run.decisions.targets
        is_fixed = bool((targets == targets[0]).all())
        figures = self._leads.versus(run.name, record, self._leads_of_rules, fixed_weights=is_fixed)
        delayed = mean_lead(TrackRecord.of(run.delayed()), benchmark)
        return {
            **figures,
            "break_even_cost": math.nan
            if run.strategy.hindsight
            else robustness.break_even_cost(run, benchmark),
            "break_even_capital": capacity.break_even_capital(run, benchmark) if run in self.asked else None,
            "delayed_excess_growth": delayed * (record.shared_market(benchmark.record).periods_per_year or 1),
        }

    @property
    def _runs(self) -> list[Run]:
        return [*self.asked, *self.added]

    @cached_property
    def _equal_weights(self) -> Benchmark:
        return default_benchmark(self.market, self.trading, self._runs)

    @cached_property
    def _leads(self) -> Leads:
        return self._leads_over(self.benchmark)

    @cached_property
    def _leads_of_rules(self) -> Leads | None:
        """Against an asset or an index, a lead may come from the choice of assets alone."""
        return self._leads_over(self._equal_weights) if self.benchmark.kind == "prices" else None

    def _leads_over(self, benchmark: Benchmark) -> Leads:
        tested = [run for run in self._runs if not run.strategy.hindsight and run is not benchmark.run]
        records = {run.name: TrackRecord.of(run) for run in tested}
        return Leads(benchmark, records, [run.name for run in tested if run in self.asked])
