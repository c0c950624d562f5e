"""What the evidence says about one result, in a few sentences. It gives no advice."""

import math
from collections.abc import Mapping
from typing import Any

from portfolio.analysis.capacity import LARGEST_CAPITAL
from portfolio.analysis.leads import is_beyond_luck
from portfolio.analysis.robustness import HIGHEST_COST
from portfolio.analysis.significance import CONFIDENCE, FEWEST_PERIODS
from portfolio.analysis.track_record import TrackRecord
from portfolio.settings import Trading

type Figures = Mapping[str, Any]  # a result's `versus`, or the part of it that is over equal weights

_SURVIVORS = "No asset ever leaves this data: these are survivors, which tends to flatter a backtest."


def verdict(name: str, record: TrackRecord, versus: Figures | None, *, hindsight: bool = False) -> str:
    if versus is None:
        return f"{name} is the benchmark."
    if not record.growth.all():
        return f"{name} lost everything, {_costs(record.trading)}."
    if record.statement is not None and record.statement.value[0] == 0:
        return f"{name} ran dry at the first close, so there is nothing to measure."
    if math.isinf(versus["excess_growth"]):
        return f"{name} is ahead of {versus['benchmark']}, which lost everything, {_costs(record.trading)}."
    sentences: list[str | None] = [_standing(name, record, versus)]
    if hindsight:
        sentences.append("It knows the whole future, so nobody could have traded it.")
    else:
        sentences += [
            _parts(versus),
            _luck(versus),
            _robustness(versus, record.trading),
            _capacity(versus, record.trading),
        ]
    if versus["survivors"]:
        sentences.append(_SURVIVORS)
    return " ".join(filter(None, sentences))


def judged_lead(versus: Figures) -> Figures:
    """The figures that the judgement on luck is of."""
    return versus["over_equal_weights"] if versus["judged"] == "rule" else versus


def has_real_lead(versus: Figures) -> bool:
    """Whether luck explains neither the lead over the benchmark nor the rule's part of it."""
    return versus["luck_unlikely"] and is_beyond_luck(versus)


def spell_rate(rate: float, decimals: int = 1) -> str:
    """As a percentage, with more decimals where two digits need them."""
    if not 1e-12 < abs(rate) < math.inf:
        return f"{rate:z.{decimals}%}"
    return f"{rate:,.{max(decimals, -1 - math.floor(math.log10(abs(rate))))}%}"


def spell_capital(amount: float) -> str:
    """To two digits, which is all that a model of impact can bear."""
    rounded = float(f"{amount:.2g}")
    for unit, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if rounded >= unit:
            return f"{rounded / unit:,g} {word}"
    return f"{rounded:,g}"


def _costs(trading: Trading) -> str:
    has_costs = trading.cost or trading.costs or trading.commission or trading.impact
    return "after costs" if has_costs else "with no costs set"


def _standing(name: str, record: TrackRecord, versus: Figures) -> str:
    other = versus["benchmark"]
    lead = versus["excess_growth"]
    size = f"{spell_rate(abs(lead))} a {versus['unit']}"
    terms = _costs(record.trading)
    if versus["until"]:
        whose = "its" if record.until == versus["until"] else "the benchmark's"
        terms += f", up to {versus['until']}, when {whose} account ran dry"
    if versus["money"]:
        pace = f"{size} {'higher' if lead > 0 else 'lower'}" if lead else "the same"
        return (
            f"{name} {_money(versus['money'], other)}, {terms}. "
            f"Its log growth, which ignores when money came and went, is {pace}."
        )
    if lead == 0:
        return f"{name} ends level with {other}, {terms}."
    return f"{name} is {'ahead of' if lead > 0 else 'behind'} {other} by {size} in log growth, {terms}."


def _money(money: Figures, other: str) -> str:
    if money["value"] == money["benchmark_value"] == 0:
        return f"ends with nothing, and the same payments empty {other} too"
    more = round(money["value"] - money["benchmark_value"], 2)
    compared = f"{abs(more):,.2f} {'more' if more > 0 else 'less'} than" if more else "as much as"
    return f"ends with {money['value']:,.2f}, {compared} the same payments leave in {other}"


def _parts(versus: Figures) -> str | None:
    """Against an asset or an index: what the choice of assets gave, and what the rule added."""
    if versus["judged"] != "rule":
        return None
    rule = versus["over_equal_weights"]
    added = rule["excess_growth"]
    if math.isinf(added):
        return "Equal weights in the same assets lost everything."
    effect = (
        f"the rule {'adds' if added >= 0 else 'takes away'} {spell_rate(abs(added)) if added else 'nothing'}"
    )
    if rule["until"] != versus["until"]:
        return f"Against equal weights in the same assets, which ran dry on {rule['until']}, {effect}."
    chosen = _side(versus["excess_growth"] - added)
    return f"Equal weights in the same assets are {chosen}, and {effect}."


def _luck(versus: Figures) -> str | None:
    judged = judged_lead(versus)
    lead = judged["excess_growth"]
    if lead == 0 or math.isinf(lead):
        return None
    subject = _subject(versus)
    if judged["interval"] is None:
        return f"Under {FEWEST_PERIODS} periods are too few to tell {subject} from luck."
    low, high = judged["interval"]
    interval = f"{spell_rate(low)} to {spell_rate(high)}"
    if high < 0:
        whose = " of the rule's part" if versus["judged"] == "rule" else ""
        return f"The {CONFIDENCE:.0%} interval{whose}, {interval}, lies wholly below zero."
    evidence = f"{CONFIDENCE:.0%} interval {interval}"
    if lead > 0:  # the p-values ask only whether it is ahead
        evidence += f"; {_chance(judged)}"
    if not versus["luck_unlikely"]:
        return f"On this data, luck can explain {subject} ({evidence})."
    is_of_assets = versus["judged"] == "whole" and versus["over_equal_weights"] is not None
    unless = ", unless the assets were picked knowing how they did" if is_of_assets else ""
    return f"On this data, luck is unlikely to explain {subject} ({evidence}){unless}."


def _subject(versus: Figures) -> str:
    if versus["judged"] == "rule":
        return "the rule's part"
    return "that difference in growth" if versus["money"] else "that"


def _chance(lead: Figures) -> str:
    chance = "p < 0.001" if lead["p_adjusted"] < 0.001 else f"p = {lead['p_adjusted']:.3f}"
    return f"{chance}, allowing for the {lead['tried']:,} strategies tested" if lead["tried"] > 1 else chance


def _robustness(versus: Figures, trading: Trading) -> str | None:
    """What would take the lead away. Of a lead that may be noise, that would say nothing."""
    if "break_even_cost" not in versus or not has_real_lead(versus):
        return None
    return f"{_break_even_cost(versus, trading)}, and {_delay(versus)}."


def _capacity(versus: Figures, trading: Trading) -> str | None:
    capital = versus.get("break_even_capital")
    if capital is None or (math.isinf(capital) and not has_real_lead(versus)):
        return None
    other = versus["benchmark"]
    size = spell_capital(min(capital, LARGEST_CAPITAL))
    if trading.deposit is not None:
        opening = "capital" if trading.capital else "first deposit"
        size = f"a {opening} of {size}, with all its deposits scaled alike"
    else:
        size = f"a capital of {size}"
    if math.isinf(capital):
        return f"Market impact leaves it ahead of {other} even at {size}."
    if versus["excess_growth"] > 0:
        return f"Market impact brings it level with {other} at {size}."
    return f"Market impact leaves it ahead of {other} only below {size}."


def _break_even_cost(versus: Figures, trading: Trading) -> str:
    cost = versus["break_even_cost"]
    lead = f"Its lead over {versus['benchmark']}"
    where = " on every asset" if trading.costs else ""
    if cost is None:  # only unequal costs give it a lead
        return f"{lead} is gone once one cost rate applies to every trade"
    if math.isinf(cost):
        return f"{lead} outlasts a cost of {HIGHEST_COST:.0%}{where}"
    return f"{lead} is gone at a cost of {cost * 1e4:,.1f} bp{where}"


def _delay(versus: Figures) -> str:
    lead = versus["delayed_excess_growth"]
    if lead == -math.inf:
        return "trading one period later loses everything"
    return f"trading one period later leaves it {_side(lead)}"


def _side(lead: float) -> str:
    return f"{spell_rate(abs(lead))} {'ahead' if lead > 0 else 'behind'}" if abs(lead) > 1e-12 else "level"
