"""The columns of the result tables, shared by the terminal and the HTML report."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from portfolio.analysis.regret import QUANTITIES
from portfolio.analysis.robustness import HIGHEST_COST
from portfolio.errors import listing
from portfolio.report import formats


class Column(NamedTuple):
    heading: str
    key: str
    spell: Callable[[Any], str]

    def text(self, result: Mapping[str, Any]) -> str:
        return self.spell(result.get(self.key))


PERFORMANCE = (
    Column("wealth", "log_wealth", formats.multiple),
    Column("CAGR", "cagr", formats.percent),
    Column("volatility", "volatility", formats.percent),
    Column("Sharpe", "sharpe", lambda value: formats.decimal(value, 2)),
    Column("drawdown", "max_drawdown", formats.percent),
    Column("turnover", "turnover", formats.percent),
)
COSTS = Column("costs", "costs", formats.percent)
REGRET = Column("regret", "regret", formats.decimal)
BOUND = Column("bound", "regret_bound", formats.decimal)
NET_REGRET = Column("net regret", "net_regret", formats.decimal)
BREACH_HEADINGS = ("limit", "worst", "on", "closes in breach")
REGRET_DETAIL = (
    REGRET,
    Column("realised bound", "realised_bound", formats.decimal),
    Column("worst-case bound", "worst_case_bound", formats.decimal),
    Column(
        "per period", "average_regret", lambda value: formats.MISSING if value != value else f"{value:z.2e}"
    ),
    NET_REGRET,
    Column("vs best asset", "best_asset_regret", formats.decimal),
)
ACCOUNT = (
    Column("value", "value", formats.money),
    Column("paid in", "deposited", formats.money),
    Column("IRR", "irr", formats.percent),
    Column("fees", "fees", formats.money),
    Column("orders", "orders", "{:,}".format),
)
RAN_DRY = Column("ran dry", "ran_dry", lambda date: formats.MISSING if date is None else str(date))
ACCOUNT_LEGEND = "Paid in is net of withdrawals. IRR is the yearly money-weighted return."


def _two_places(value: float | None) -> str:
    return formats.decimal(value, 2)


def _p_value(value: float | None) -> str:
    return "<0.001" if value is not None and value < 0.001 else formats.decimal(value)


def _break_even(cost: float | None) -> str:
    if cost is None:
        return "no lead"
    return f"over {HIGHEST_COST:.0%}" if math.isinf(cost) else f"{cost * 1e4:,.1f} bp"


def _growth(value: float | None) -> str:
    return formats.percent(value, 2)


def _interval(ends: Sequence[float] | None) -> str:
    return formats.MISSING if ends is None else " to ".join(map(_growth, ends))


EXCESS = Column("excess growth", "excess_growth", _growth)
LUCK = (
    EXCESS,
    Column("95% interval", "interval", _interval),
    Column("p", "p_value", _p_value),
    Column("adjusted p", "p_adjusted", _p_value),
    Column("tracking error", "tracking_error", formats.percent),
    Column("information ratio", "information_ratio", _two_places),
    Column("beta", "beta", _two_places),
    Column("alpha", "alpha", formats.percent),
)
SURVIVAL = (
    EXCESS,
    Column("one period later", "delayed_excess_growth", _growth),
    Column("break-even cost", "break_even_cost", _break_even),
)
DOWNSIDE = (Column("Sortino", "sortino", _two_places), Column("Calmar", "calmar", _two_places))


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
    asked = "switching_regret" in results[0]
    return (Column("switching regret", "switching_regret", formats.decimal),) if asked else ()


def main_regret(results: Sequence[Mapping[str, Any]]) -> tuple[Column, ...]:
    """The regret that agrees with the wealth beside it. No bound covers net regret."""
    return (NET_REGRET,) if has_friction(results) else (REGRET, BOUND)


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
