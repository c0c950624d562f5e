"""The columns of the result tables, shared by the terminal and the HTML report."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from portfolio.analysis.metrics import METRICS
from portfolio.analysis.regret import QUANTITIES
from portfolio.errors import listing
from portfolio.report import formats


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
    return formats.MISSING if ends is None else " to ".join(map(formats.STYLES["growth"], ends))


UNTRADED = of("wealth", "cagr", "volatility", "sharpe", "max_drawdown")
PERFORMANCE = (*UNTRADED, *of("turnover"))
DOWNSIDE = of("sortino", "calmar")
COSTS = of("costs")
BOUNDED_REGRET = of("regret", "realised_bound", "worst_case_bound", "average_regret")
GROSS_REGRET = (*BOUNDED_REGRET, *of("best_asset_regret"))
REGRET_DETAIL = (*BOUNDED_REGRET, *of("net_regret", "best_asset_regret"))
LUCK = (
    *of("excess_growth"),
    Column("95% interval", "interval", _interval),
    *of("p_value", "p_adjusted", "tracking_error", "information_ratio", "beta", "alpha"),
)
SURVIVAL = of("excess_growth", "delayed_excess_growth", "break_even_cost")
ACCOUNT = of("value", "deposited", "irr", "fees", "orders")
RAN_DRY = Column("ran dry", "ran_dry", lambda date: formats.MISSING if date is None else str(date))
ACCOUNT_LEGEND = "Paid in is net of withdrawals. IRR is the yearly money-weighted return."
BREACH_HEADINGS = ("limit", "worst", "on", "closes in breach")


def compared(results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The results other than the benchmark, with their figures against it among their own."""
    return [{**result, **result["versus"]} for result in results if result["versus"]]


def accounts(results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The results that have an account, with its figures among their own."""
    return [{**result, **result["account"]} for result in results if result["account"]]


def account_columns(accounts: Sequence[Mapping[str, Any]]) -> tuple[Column, ...]:
    return (*ACCOUNT, RAN_DRY) if any(account["ran_dry"] for account in accounts) else ACCOUNT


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
    text = f"Best constant portfolio: {shares} (optimality gap {comparator['gap']:.0e})."
    if comparator["carried_prices"]:
        text += " Where a quote is missing, regret assumes trades at the last price, which nobody could make."
    return text


def describe_bound(result: Mapping[str, Any]) -> str | None:
    """What the bound means in money, or what else than regret it is a bound on."""
    bounds = [bound for bound in result["bounds"] if math.isfinite(bound["value"])]
    if not bounds:
        return None
    on = bounds[0]["on"]
    tightest = min(bound["value"] for bound in bounds if bound["on"] == on)
    if on == "regret":
        return (
            f"{result['name']}: before costs, its bound promises at least 1/{formats.multiple(tightest)} "
            f"of the best constant portfolio's wealth, and it kept {_share_kept(result['regret'])}."
        )
    measured = f" is {formats.decimal(result[on])}, and" if on in result else ""
    return f"{result['name']}: {QUANTITIES[on]}{measured} is bounded by {formats.decimal(tightest)}."


def _share_kept(regret: float) -> str:
    return f"1/{formats.multiple(regret)}" if regret > 0 else f"{formats.multiple(-regret)} times as much"
