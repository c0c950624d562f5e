"""What the evidence says about one result, in a sentence or two. It gives no advice."""

import math
from collections.abc import Mapping
from typing import Any

from portfolio.analysis.robustness import HIGHEST_COST
from portfolio.analysis.significance import CONFIDENCE, FEWEST_PERIODS
from portfolio.analysis.track_record import TrackRecord
from portfolio.engine.run import Run
from portfolio.settings import Trading


def verdict(run: Run, versus: Mapping[str, Any] | None, tried: int) -> str:
    if versus is None:
        return f"{run.name} is the benchmark."
    trading = run.trading
    lead = versus["excess_growth"]
    other = versus["benchmark"]
    costs = "after costs" if trading.cost or trading.costs or trading.commission else "with no costs set"
    if not run.book.growth.all():
        return f"{run.name} lost everything, {costs}."
    if run.book.ran_dry == 0:
        return f"{run.name} ran dry at the first close, so there is nothing to measure."
    if math.isinf(lead):
        return f"{run.name} is ahead of {other}, which lost everything, {costs}."
    terms = costs + _span(run, versus)
    if lead == 0:
        return f"{run.name} ends level with {other}, {terms}."
    side = "ahead of" if lead > 0 else "behind"
    standing = f"{run.name} is {side} {other} by {_rate(lead)} a {versus['unit']} in log growth, {terms}"
    if run.strategy.hindsight:
        return f"{standing}. It knows the whole future, so nobody could have traded it."
    return f"{standing}; {_luck(versus, tried)}. {_cost(versus, trading)}, and {_delay(versus)}."


def _span(run: Run, versus: Mapping[str, Any]) -> str:
    if versus["until"] is None:
        return ""
    whose = "its" if TrackRecord.of(run).until == versus["until"] else "the benchmark's"
    return f", up to {versus['until']}, when {whose} account ran dry"


def _luck(versus: Mapping[str, Any], tried: int) -> str:
    if versus["interval"] is None:
        return f"under {FEWEST_PERIODS} periods are too few to tell that from luck"
    if versus["excess_growth"] < 0:
        within = "lies wholly below zero" if versus["interval"][1] < 0 else "reaches above zero"
        return f"the {CONFIDENCE:.0%} interval of its lead {within}"
    chance = versus["p_adjusted"]
    reading = (
        "luck is unlikely to explain that" if chance <= round(1 - CONFIDENCE, 9) else "luck can explain that"
    )
    allowing = f", allowing for the {tried:,} strategies tried" if tried > 1 else ""
    return f"{reading} ({'p < 0.001' if chance < 0.001 else f'p = {chance:.3f}'}{allowing})"


def _cost(versus: Mapping[str, Any], trading: Trading) -> str:
    cost = versus["break_even_cost"]
    ahead = versus["excess_growth"] > 0
    where = " on every asset" if trading.costs else ""
    if cost is None:
        return f"It has no lead {'at' if ahead else 'even at'} a cost rate of zero"
    if math.isinf(cost):
        return f"A cost rate of {HIGHEST_COST:.0%}{where} would still leave it a lead"
    opening = "The lead is gone at" if ahead else "It leads only below"
    return f"{opening} a cost of {cost * 1e4:,.1f} bp{where}"


def _delay(versus: Mapping[str, Any]) -> str:
    lead = versus["delayed_excess_growth"]
    if math.isinf(lead):
        return "trading one period later loses everything"
    standing = f"{_rate(lead)} {'ahead' if lead > 0 else 'behind'}" if lead else "level"
    return f"trading one period later leaves it {standing}"


def _rate(lead: float) -> str:
    """Its size, to two digits or more."""
    size = abs(lead)
    return f"{size:,.{max(1, -1 - math.floor(math.log10(size)))}%}"
