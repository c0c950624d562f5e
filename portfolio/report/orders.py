"""Orders, for a terminal."""

from collections.abc import Mapping
from typing import Any

from portfolio.report import formats
from portfolio.report.terminal import line, table


def print_orders(summary: Mapping[str, Any]) -> None:
    prices = f"the prices of {summary['as_of']}"
    if summary["age_days"] is not None:
        prices += f" ({formats.counted(summary['age_days'], 'day')} old)"
    line(f"Orders for {summary['strategy']}, at {prices}. Sales are negative.")
    if summary["for_close"] != summary["as_of"]:
        line(f"They are for the next close, which should be {summary['for_close']}.")
    if summary["journal"]:
        line(_occasion(summary))
    line()
    rows = map(_row, summary["orders"] + summary["untraded"])
    table(["asset", "price", "held", "weight", "target", "shares", "value", "cost"], rows)
    line(
        f"Worth {summary['wealth']:,.2f}; costs {summary['cost']:,.2f}; "
        f"left over {summary['cash_left']:z,.2f}. Nothing was placed."
    )
    if summary["journal"] and any(order["shares"] for order in summary["orders"]):
        line(f"The next run takes these orders as filled, from {summary['journal']}.")


def _occasion(summary: Mapping[str, Any]) -> str:
    upcoming = summary["next_due"]
    if not summary["due"]:
        occasion = "No rebalance is due."
    elif any(order["held"] for order in summary["orders"] + summary["untraded"]):
        occasion = "A rebalance is due."
    else:
        return "This is the first purchase." + (
            f" The first rebalance is due from {upcoming}." if upcoming else ""
        )
    return occasion + (f" The next is due from {upcoming}." if upcoming else "")


def _row(order: Mapping[str, Any]) -> list[str]:
    return [
        order["asset"],
        f"{order['price']:,.2f}" if order["price"] >= 1 else f"{order['price']:.4g}",
        _shares(order["held"]),
        formats.percent(order["weight"]),
        formats.percent(order["target_weight"]),
        _shares(order["shares"]),
        f"{order['value']:z,.2f}",
        f"{order['cost']:,.2f}",
    ]


def _shares(count: float) -> str:
    return f"{count:z,.6f}".rstrip("0").rstrip(".")
