"""Numbers as people read them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

from portfolio.analysis.capacity import LARGEST_CAPITAL
from portfolio.analysis.metrics import Style
from portfolio.analysis.robustness import HIGHEST_COST
from portfolio.analysis.verdict import spell_capital, spell_rate

MISSING = "-"


def multiple(log_wealth: float | None) -> str:
    """A wealth from its logarithm, so that it may lie past the range of a float."""
    if log_wealth is None or math.isnan(log_wealth):
        return MISSING
    if log_wealth == -math.inf:
        return "0"
    decades = log_wealth / math.log(10)
    if -3 <= decades < 6:
        return f"{10**decades:,.{max(3 - math.floor(decades + 1e-9), 0)}f}"
    exponent = math.floor(decades + 2e-4)
    return f"{10 ** (decades - exponent):.2f}e{exponent}"


def percent(share: float | None, digits: int = 1) -> str:
    if share is None or math.isnan(share):
        return MISSING
    return f"{share:z,.{digits}%}" if abs(share) < 1000 else f"{share * 100:.1e}%"


def growth(rate: float | None) -> str:
    """A rate for one period may be tiny, and still shows two digits."""
    if rate == -math.inf:
        return "lost all"
    return spell_rate(rate, 2) if rate is not None and abs(rate) < 1 else percent(rate, 2)


def plain(value: object) -> str:
    return MISSING if value is None else str(value)


def decimal(value: float | None, digits: int = 3) -> str:
    if value is None or math.isnan(value):
        return MISSING
    if abs(value) >= 1e7:
        return f"{value:.2e}"
    return f"{value:z,.{digits if abs(value) < 100 else 1 if abs(value) < 10_000 else 0}f}"


def estimate(value: float, interval: list[float] | None) -> str:
    """A figure with its interval, if that has any width."""
    if interval is None or interval[0] == interval[1]:
        return f"{value:z.2f}"
    return f"{value:z.2f} ({interval[0]:z.2f} to {interval[1]:z.2f})"


def money(amount: float | None) -> str:
    if amount is None or math.isnan(amount):
        return MISSING
    return f"{amount:z,.2f}" if abs(amount) < 1e13 else f"{amount:.2e}"


def chance(p_value: float | None) -> str:
    return "<0.001" if p_value is not None and p_value < 0.001 else decimal(p_value)


def break_even(cost: float | None) -> str:
    if cost is None:
        return "no lead"
    if math.isnan(cost):
        return MISSING
    return f"over {HIGHEST_COST:.0%}" if math.isinf(cost) else f"{cost * 1e4:,.1f} bp"


def capital(amount: float | None) -> str:
    if amount is None or math.isnan(amount):
        return MISSING
    return f"over {spell_capital(LARGEST_CAPITAL)}" if math.isinf(amount) else spell_capital(amount)


STYLES: dict[Style, Callable[[Any], str]] = {
    "multiple": multiple,
    "percent": percent,
    "growth": growth,
    "ratio": lambda value: decimal(value, 2),
    "decimal": decimal,
    "small": lambda value: MISSING if math.isnan(value) else f"{value:z.2e}",
    "chance": chance,
    "cost": break_even,
    "money": money,
    "capital": capital,
    "count": "{:,.0f}".format,
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_data(data: Mapping[str, Any]) -> str:
    span = f", {data['start']} to {data['end']}" if data["start"] else ""
    size = f"{counted(len(data['assets']), 'asset')}, {counted(data['periods'], 'period')}"
    return f"{data['source']}: {size}{span}"


def _describe_costs(trading: Mapping[str, Any]) -> str:
    has_rate = trading["cost"] != "0bp"
    if "costs" in trading:
        return f"costs from {trading['costs']}" + (f" or else {trading['cost']} a side" if has_rate else "")
    return (
        f"cost {trading['cost']} a side"
        if has_rate or trading.get("commission") or trading.get("impact")
        else "no costs"
    )


def _describe_calendar(rebalance: str | int) -> str:
    if rebalance in ("every", 1):
        return "rebalanced every period"
    if isinstance(rebalance, int):
        return f"rebalanced every {rebalance} periods"
    if rebalance == "never":
        return "never rebalanced"
    return f"rebalanced at each {rebalance}" if rebalance.endswith("-end") else f"rebalanced {rebalance}"


def describe_trading(trading: Mapping[str, Any]) -> str:
    parts = [_describe_costs(trading), _describe_calendar(trading["rebalance"])]

    def amount(key: str) -> str:
        return f"{float(trading.get(key, 0)):,.15g}"

    extras = {
        f"traded {counted(trading['lag'], 'period')} late": trading["lag"],
        f"band {trading['band']}": trading["band"] != "0%",
        "delistings written off": trading["delisted"] == "zero",
        f"cash at {trading.get('cash')}": "cash" in trading,
        f"risk-free rate {trading['risk_free']}": trading["risk_free"] != trading.get("cash", "0%"),
        f"invested from {trading.get('trade_from')}": "trade_from" in trading,
        f"at most {', '.join(trading.get('max_weight', ()))}": trading.get("max_weight"),
        f"at least {', '.join(trading.get('min_weight', ()))}": trading.get("min_weight"),
        f"turnover capped at {trading.get('max_turnover')}": "max_turnover" in trading,
        f"members from {trading.get('universe')}": "universe" in trading,
        f"signals from {trading.get('signals')}": "signals" in trading,
        f"capital {amount('capital')}": "capital" in trading,
        f"deposits {trading.get('deposit')}": "deposit" in trading,
        f"commission {amount('commission')} an order": trading.get("commission"),
        f"no order under {amount('min_trade')}": trading.get("min_trade"),
        "whole shares": trading.get("whole_shares"),
        f"market impact {amount('impact')}": trading.get("impact"),
        f"no order over {trading.get('max_participation')} of the volume": "max_participation" in trading,
        "no selling": trading.get("no_sell"),
    }
    return ", ".join(parts + [text for text, applies in extras.items() if applies])
