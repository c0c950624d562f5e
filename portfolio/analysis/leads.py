"""Track records against one benchmark: how far ahead each is, and whether luck can explain it."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from portfolio.analysis import metrics, significance
from portfolio.analysis.account import flows
from portfolio.analysis.benchmark import Benchmark
from portfolio.analysis.robustness import LEVEL
from portfolio.analysis.track_record import TrackRecord
from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.ledger import log_wealth
from portfolio.market.benchmark import between_closes
from portfolio.market.listings import UNLISTED
from portfolio.market.market import Market
from portfolio.messages import Flag

SURVIVAL_YEARS = 5


@dataclass(frozen=True, eq=False, repr=False)
class Leads:
    """Each is measured over the periods in which both held money. Rates are for a year, or else a period."""

    benchmark: Benchmark
    tested: Mapping[str, TrackRecord]  # those that get an interval and a p-value
    tried: Collection[str]  # those of them that the adjusted p-value allows for

    def lead(self, name: str, record: TrackRecord) -> dict[str, Any]:
        market = _shared_market(name, record, self.benchmark)
        scale = market.periods_per_year or 1.0
        evidence = self._evidence.get(name)
        return {
            "until": market.label(-1) if record.until or self.benchmark.record.until else None,
            "excess_growth": mean_lead(record, self.benchmark) * scale,
            "interval": evidence and [evidence.low * scale, evidence.high * scale],
            "p_value": evidence and evidence.p_value,
            "p_adjusted": evidence and evidence.p_adjusted,
            "tried": len(self.tried),
        }

    def versus(
        self, name: str, record: TrackRecord, equal_weights: Leads | None, *, fixed_weights: bool = False
    ) -> dict[str, Any]:
        """The lead over `equal_weights` is what a rule adds to the choice of assets."""
        market = _shared_market(name, record, self.benchmark)
        whole = self.lead(name, record)
        rule = None if equal_weights is None else equal_weights.lead(name, record)
        judged = whole if rule is None or fixed_weights else rule
        return {
            "benchmark": self.benchmark.name,
            "unit": "year" if market.periods_per_year else "period",
            **whole,
            "over_equal_weights": rule,
            "judged": "whole" if judged is whole else "rule",
            "luck_unlikely": is_beyond_luck(judged),
            "survivors": _has_only_survivors(record.market),
            "money": _money(record, self.benchmark.record),
            **_tracking(record, self.benchmark, market),
        }

    @cached_property
    def _evidence(self) -> dict[str, significance.Evidence]:
        benchmark = self.benchmark.record
        leads = {}
        starts = {}
        for name, record in self.tested.items():
            own, other = record.beside(benchmark)
            with np.errstate(divide="ignore", invalid="ignore"):
                leads[name] = np.log(own / other)
            starts[name] = benchmark.shared_with(record).start
        return significance.weigh(leads, self.tried, starts)


def is_beyond_luck(lead: Mapping[str, Any]) -> bool:
    """The one test of whether a lead may be called real."""
    if lead["p_adjusted"] is None or lead["excess_growth"] <= 0:
        return False
    return bool(lead["p_adjusted"] <= significance.UNLIKELY and lead["interval"][0] > 0)


def mean_lead(record: TrackRecord, benchmark: Benchmark) -> float:
    """In log growth for a period. Infinite if one of them lost everything, and 0 if both did."""
    own, other = record.beside(benchmark.record)
    lead = float(log_wealth(own)[-1]) - float(log_wealth(other)[-1])
    return lead / len(own) if abs(lead) > LEVEL else 0.0


def _has_only_survivors(market: Market) -> bool:
    """Whether no asset ever leaves the data, over so many years that some would have."""
    while market.whole is not None:
        market = market.whole
    years = market.elapsed_years
    if years is None or years[-1] < SURVIVAL_YEARS:
        return False
    listed = market.status != UNLISTED
    return not (listed[:-1] & ~listed[1:]).any()


def _money(record: TrackRecord, benchmark: TrackRecord) -> dict[str, float] | None:
    """What each account ends with. With deposits, the one that grew faster may have less."""
    statement = record.statement
    if statement is None or record.trading.deposit is None:
        return None
    shared = record.shared_with(benchmark)
    if benchmark.statement is not None and _has_same_payments(record, benchmark):
        other = float(benchmark.statement.value[shared.stop])
    else:
        paid_in = flows(statement, record.trading)[shared.start : shared.stop + 1]
        if shared.start:
            paid_in[0] = statement.value[shared.start]
        other = _value_of_payments(paid_in, record.beside(benchmark)[1])
    return {"value": float(statement.value[shared.stop]), "benchmark_value": other}


def _has_same_payments(one: TrackRecord, other: TrackRecord) -> bool:
    return (
        one.trading.capital == other.trading.capital
        and one.trading.deposit == other.trading.deposit
        and one.market.index[0] == other.market.index[0]
    )


def _value_of_payments(paid_in: Floats, growth: Floats) -> float:
    """Invested at no cost. A withdrawal takes no more than there is."""
    value = 0.0
    previous = 0
    for close in np.flatnonzero(paid_in).tolist():
        value = max(value * growth[previous:close].prod() + paid_in[close], 0.0)
        previous = close
    return float(value * growth[previous:].prod())


def _shared_market(name: str, record: TrackRecord, benchmark: Benchmark) -> Market:
    shared = record.shared_with(benchmark.record)
    if shared.start == shared.stop:
        raise SettingError(
            t"{name} and the benchmark {benchmark.name} never hold money at the same time: one runs dry "
            t"before the other begins. Start both on one date, with {Flag('--trade-from')}."
        )
    return record.shared_market(benchmark.record)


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


def _least_squares(own: Floats, other: Floats) -> tuple[float | None, float | None]:
    """The slope and the intercept."""
    if other.std() <= 1e-14:
        return None, None
    centred = other - other.mean()
    slope = float((centred * own).sum() / (centred * centred).sum())
    return slope, float(own.mean() - slope * other.mean())
