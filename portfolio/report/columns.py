"""The columns of the result tables, shared by the terminal and the HTML report."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from portfolio.analysis.metrics import METRICS
from portfolio.analysis.regret import QUANTITIES
from portfolio.analysis.verdict import has_real_lead, judged_lead
from portfolio.errors import listing
from portfolio.report import formats

_EXACT_ENOUGH = 5e-4  # an error in regret that the tables would not show
_SMALLEST_SHARE = 0.001  # of wealth; under it, only the logarithm says anything


class Column(NamedTuple):
    heading: str
    key: str
    spell: Callable[[Any], str]

    def text(self, result: Mapping[str, Any]) -> str:
        return self.spell(result.get(self.key))


def of(*metrics: str) -> tuple[Column, ...]:
    """The columns of these metrics. Wealth is spelled from its logarithm, which cannot overflow."""
    return tuple(
        Column(
            METRICS[name].heading,
            "log_wealth" if name == "wealth" else name,
            formats.STYLES[METRICS[name].style],
        )
        for name in metrics
    )


def _interval(ends: Sequence[float] | None) -> str:
    return formats.MISSING if ends is None else " to ".join(map(formats.growth, ends))


UNTRADED = of("wealth", "cagr", "volatility", "sharpe", "max_drawdown")
PERFORMANCE = (*UNTRADED, *of("turnover"))
DOWNSIDE = of("sortino", "calmar")
COSTS = of("costs")
BOUNDED_REGRET = of("regret", "realised_bound", "worst_case_bound", "average_regret")
REGRET_DETAIL = (*BOUNDED_REGRET, *of("net_regret", "best_asset_regret"))
INTERVAL = Column("95% interval", "interval", _interval)
LUCK = (
    *of("excess_growth"),
    INTERVAL,
    *of("p_value", "p_adjusted", "tracking_error", "information_ratio", "beta", "alpha"),
)
SURVIVAL = of("excess_growth", "delayed_excess_growth", "break_even_cost")
ACCOUNT = of("value", "deposited", "irr", "fees", "orders")
RAN_DRY = Column("ran dry", "ran_dry", formats.plain)
ACCOUNT_LEGEND = "Paid in is net of withdrawals. IRR is the yearly money-weighted return."
BREACH_HEADINGS = ("limit", "worst", "on", "closes in breach")


def compared(results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The results other than the benchmark, with their figures against it among their own."""
    rows = [{**result, **result["versus"]} for result in results if result["versus"]]
    for row in rows:
        if not has_real_lead(row["versus"]):  # the cost that would end a lead of noise says nothing
            row["break_even_cost"] = math.nan
    return rows


def judged(results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """As `compared`, for `verdict_columns`: the interval and p-value are of the lead that is judged."""
    rows = []
    for result in compared(results):
        lead = judged_lead(result["versus"])
        money = result["money"]
        luck = None
        if lead["p_adjusted"] is not None and lead["excess_growth"] > 0:
            luck = "unlikely" if result["luck_unlikely"] else "can explain it"
        figures = {
            "more_money": money and money["value"] - money["benchmark_value"],
            "rule_growth": lead["excess_growth"] if result["judged"] == "rule" else None,
            "interval": lead["interval"],
            "p_adjusted": lead["p_adjusted"],
            "luck": luck,
        }
        rows.append(result | figures)
    return rows


def verdict_columns(rows: Sequence[Mapping[str, Any]]) -> list[Column]:
    """Those that some row of `judged` has a figure for."""
    every = (
        Column("extra money", "more_money", formats.money),
        Column(f"lead a {rows[0]['unit']}", "excess_growth", formats.growth),
        Column("rule's part", "rule_growth", formats.growth),
        INTERVAL,
        *of("p_adjusted"),
        Column("luck", "luck", formats.plain),
        *of("break_even_cost", "break_even_capital"),
        Column("until", "until", formats.plain),
    )
    return filled(every, rows)


def verdict_legend(rows: Sequence[Mapping[str, Any]]) -> str:
    """What luck was judged on, where the benchmark is an asset or an index."""
    split = [row for row in rows if row["over_equal_weights"] and not row["hindsight"]]
    legend = {
        "A rule is judged on its own part, its lead over equal weights.": "rule",
        "Fixed weights are judged whole, so picking assets with hindsight would pass for skill.": "whole",
    }
    return " ".join(text for text, part in legend.items() if any(row["judged"] == part for row in split))


def filled(shown: Sequence[Column], results: Sequence[Mapping[str, Any]]) -> list[Column]:
    """Without the columns that would be all dashes."""
    return [column for column in shown if any(column.text(result) != formats.MISSING for result in results)]


def performance(trading: Mapping[str, Any], data: Mapping[str, Any]) -> tuple[Column, ...]:
    """Under a calendar most periods have no trade, so turnover is for a year."""
    is_yearly = trading["rebalance"] not in ("every", 1) and data["periods_per_year"]
    return (*UNTRADED, *of("annual_turnover")) if is_yearly else PERFORMANCE


def accounts(results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The results that have an account, with its figures among their own."""
    return [{**result, **result["account"]} for result in results if result["account"]]


def account_columns(accounts: Sequence[Mapping[str, Any]]) -> tuple[Column, ...]:
    size = of("impact", "largest_participation") if any(account["impact"] for account in accounts) else ()
    return (*ACCOUNT, *size, *filled([RAN_DRY], accounts))


def has_friction(results: Sequence[Mapping[str, Any]]) -> bool:
    """Whether some wealth is not that of the targets traded in every period at no cost."""
    return any(abs(result["net_regret"] - result["regret"]) > 1e-7 for result in results)


def switching_regret(results: Sequence[Mapping[str, Any]]) -> tuple[Column, ...]:
    """Its column, if it was asked for."""
    return of("switching_regret") if "switching_regret" in results[0] else ()


def main_regret(results: Sequence[Mapping[str, Any]]) -> tuple[Column, ...]:
    """The regret that agrees with the wealth beside it. No bound covers net regret."""
    return of("net_regret") if has_friction(results) else of("regret", "regret_bound")


def breach_rows(results: Sequence[Mapping[str, Any]]) -> list[list[str]]:
    return [
        [
            f"{result['name']}: {limit['limit']}",
            formats.percent(limit["worst"]),
            limit["date"],
            formats.percent(limit["share"]),
        ]
        for result in results
        for limit in result["limits"]
    ]


def describe_comparator(comparator: Mapping[str, Any]) -> str:
    ranked = sorted(comparator["weights"].items(), key=lambda pair: -pair[1])
    shares = listing([f"{asset} {formats.percent(weight)}" for asset, weight in ranked], 6)
    text = f"Regret is against the best constant portfolio in hindsight: {shares}."
    if comparator["gap"] > _EXACT_ENOUGH:
        text += f" It was not found exactly, so regret may be up to {comparator['gap']:.2g} higher."
    if comparator["carried_prices"]:
        text += " Where a quote is missing, regret assumes trades at the last price, which nobody could make."
    return text


def describe_bound(result: Mapping[str, Any]) -> str | None:
    """What the bounds say, of the targets and not of the money traded. Only a worst case is a promise."""
    bounds = [bound for bound in result["bounds"] if math.isfinite(bound["value"])]
    if not bounds:
        return None
    on = bounds[0]["on"]
    tightest = min((bound for bound in bounds if bound["on"] == on), key=lambda bound: bound["value"])
    limit = formats.decimal(tightest["value"])
    if tightest["kind"] == "worst_case":
        claim = f"Its worst-case bound promises at most {limit}"
    else:
        claim = f"Its realised bound, worked out afterwards, is {limit}"
    opening = f"{result['name']}: with its targets traded every period at no cost,"
    if on == "regret":
        kept = f"it would end with {_share_kept(result[on])} the best constant portfolio's wealth"
        return f"{opening} {kept}, a regret of {formats.decimal(result[on])}. {claim}."
    if on in result:
        return f"{opening} {QUANTITIES[on]} is {formats.decimal(result[on])}. {claim}."
    return f"{opening} what is bounded is {QUANTITIES[on]}. {claim}."


def _share_kept(regret: float) -> str:
    if regret < 0:
        return f"{formats.multiple(-regret)} times"
    share = math.exp(-regret)
    return f"{formats.percent(share)} of" if share >= _SMALLEST_SHARE else f"under {_SMALLEST_SHARE:.1%} of"
