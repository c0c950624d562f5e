"""Numbers as people read them, and as strict JSON."""

import json
import math
from collections.abc import Mapping
from typing import Any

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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_data(data: Mapping[str, Any]) -> str:
    span = f", {data['start']} to {data['end']}" if data["start"] else ""
    size = f"{counted(len(data['assets']), 'asset')}, {counted(data['periods'], 'period')}"
    return f"{data['source']}: {size}{span}"


def describe_trading(trading: Mapping[str, Any]) -> str:
    rebalance = trading["rebalance"]
    if rebalance in ("every", 1):
        when = "rebalanced every period"
    elif isinstance(rebalance, int):
        when = f"rebalanced every {rebalance} periods"
    elif rebalance == "never":
        when = "never rebalanced"
    else:
        when = f"rebalanced at each {rebalance}" if rebalance.endswith("-end") else f"rebalanced {rebalance}"
    free = trading["cost"] == "0bp" and "costs" not in trading and not trading.get("commission")
    parts = ["no costs" if free else f"cost {trading['cost']} a side", when]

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
        f"costs from {trading.get('costs')}": "costs" in trading,
        f"capital {amount('capital')}": "capital" in trading,
        f"deposits {trading.get('deposit')}": "deposit" in trading,
        f"commission {amount('commission')} an order": trading.get("commission"),
        f"no order under {amount('min_trade')}": trading.get("min_trade"),
        "whole shares": trading.get("whole_shares"),
        "no selling": trading.get("no_sell"),
    }
    return ", ".join(parts + [text for text, applies in extras.items() if applies])


def strict_json(content: Any) -> str:
    """JSON with null for NaN and infinity."""
    return json.dumps(_plain(content), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
