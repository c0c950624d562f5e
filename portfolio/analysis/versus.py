"""Results against one benchmark: how far ahead, how sure, and how robust."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from portfolio.analysis import metrics, robustness, significance
from portfolio.arrays import Floats
from portfolio.ledger.ledger import log_wealth

if TYPE_CHECKING:
    from portfolio.analysis.benchmark import Benchmark
    from portfolio.analysis.result import Result


@dataclass(frozen=True, eq=False)
class Contest:
    """The results that share a benchmark. The more that were asked for, the more luck can explain."""

    benchmark: Benchmark
    growth: dict[str, Floats]  # of those that could be traded, but for the benchmark
    asked: frozenset[str]

    @classmethod
    def of(cls, benchmark: Benchmark, asked: Sequence[Result], others: Sequence[Result] = ()) -> Contest:
        benchmark = benchmark.among([*asked, *others])
        rivals = [each for each in (*asked, *others) if not each.strategy.hindsight]
        growth = {each.name: each.book.growth for each in rivals if not _is_it(benchmark, each)}
        return cls(benchmark, growth, frozenset(each.name for each in asked))

    @property
    def tried(self) -> int:
        return len(self.asked & self.growth.keys())

    @cached_property
    def evidence(self) -> dict[str, significance.Evidence]:
        leads = {}
        for name, growth in self.growth.items():
            own, other = _shared(growth, self.benchmark.growth)
            with np.errstate(divide="ignore", invalid="ignore"):
                leads[name] = np.log(own / other)
        return significance.weigh(leads, self.asked)

    def versus(self, result: Result) -> dict[str, Any] | None:
        """Over the periods that both traded. Rates are for a year, or a period if there are no years."""
        benchmark = self.benchmark
        if _is_it(benchmark, result):
            return None
        own, other = _shared(result.book.growth, benchmark.growth)
        market = result.market.since(result.market.periods - len(own))
        scale, risk_free = market.periods_per_year or 1.0, market.interest(result.trading.risk_free_rate)
        evidence, ratio = self.evidence.get(result.name), metrics.period_sharpe(own - other)
        beta, alpha = _least_squares(own - risk_free, other - risk_free)
        delayed = result.book_with(lag=result.trading.lag + 1).growth
        return {
            "benchmark": benchmark.name,
            "unit": "year" if market.periods_per_year else "period",
            "excess_growth": _mean_lead(own, other) * scale,
            "interval": evidence and [evidence.low * scale, evidence.high * scale],
            "p_value": evidence and evidence.p_value,
            "p_adjusted": evidence and evidence.p_adjusted,
            "tracking_error": float((own - other).std(ddof=1)) * math.sqrt(scale) if len(own) > 1 else None,
            "information_ratio": ratio and ratio * math.sqrt(scale),
            "beta": beta,
            "alpha": alpha and alpha * scale,
            "break_even_cost": robustness.break_even_cost(result, benchmark),
            "delayed_excess_growth": _mean_lead(*_shared(delayed, other)) * scale,
        }


def _is_it(benchmark: Benchmark, result: Result) -> bool:
    return benchmark.result is not None and benchmark.result.decisions is result.decisions


def _shared(own: Floats, other: Floats) -> tuple[Floats, Floats]:
    periods = min(len(own), len(other))
    return own[-periods:], other[-periods:]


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
