"""Sizes past which input is refused, before the memory for it is taken."""

from portfolio.errors import LimitError
from portfolio.messages import Text

FILE_BYTES = 1_000_000_000  # after decompression
SMALL_FILE_BYTES = 5_000_000  # configs and holdings
ASSETS = 20_000
QUADRATIC_ASSETS = 2_000  # strategies that keep an assets x assets matrix
CELLS = 100_000_000
CANDIDATES = 10_000
RUNS = 200  # strategies in one comparison
GROUPS = 200  # that a mandate limits
WINDOW = 10_000
STATES = 100  # values of a signal that each get a learner
SWITCH_STEPS = 5_000_000_000  # switches x periods x assets


def require_within(count: int, limit: int, what: str, remedy: Text) -> None:
    """Refuse `count` of `what` if that is past `limit`."""
    if count > limit:
        raise LimitError(t"{count:,} {what} is past the limit of {limit:,}. {remedy}")


def require_table(rows: int, assets: int) -> None:
    """Refuse a price table that is too wide or too large."""
    require_within(assets, ASSETS, "assets", "Use fewer assets.")
    require_within(rows * assets, CELLS, "cells (rows x assets)", "Use fewer assets or a shorter span.")
