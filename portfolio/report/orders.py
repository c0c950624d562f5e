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
    line()

    def shares(count: float) -> str:
        return f"{count:z,.6f}".rstrip("0").rstrip(".")

    rows = [
        [
            order["asset"],
            f"{order['price']:,.2f}" if order["price"] >= 1 else f"{order['price']:.4g}",
            formats.percent(order["weight"]),
            formats.percent(order["target_weight"]),
            shares(order["shares"]),
            f"{order['value']:z,.2f}",
            f"{order['cost']:,.2f}",
        ]
        for order in summary["orders"] + summary["untraded"]
    ]
    table(["asset", "price", "weight", "target", "shares", "value", "cost"], rows)
    line(
        f"Worth {summary['wealth']:,.2f}; costs {summary['cost']:,.2f}; "
        f"left over {summary['cash_left']:,.2f}. Nothing was placed."
    )
