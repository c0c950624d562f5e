"""Parameters that several of these strategies declare alike."""

from typing import Any

from portfolio.strategies.parameters import number


def spread_parameter() -> Any:
    return number(
        2.0,
        "the largest ratio between two assets' moves in a period that you expect",
        least=1.000001,
        most=1e12,
    )
