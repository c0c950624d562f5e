"""A second run at one close. It replaces the first one's entry, whose orders may have been placed."""

import datetime

import numpy as np

from portfolio.errors import DataError, listing
from portfolio.experiments.orders.calendar import is_stale
from portfolio.experiments.orders.entry import Entry
from portfolio.experiments.orders.result import Doubt
from portfolio.experiments.orders.stated import Stated
from portfolio.market.market import Market


def written_today(entry: Entry) -> bool:
    return entry.written.startswith(datetime.date.today().isoformat())


def require_replaceable(
    replaced: Entry, previous: Entry | None, stated: Stated | None, market: Market
) -> None:
    """Stop where the earlier orders have been filled, or very likely have."""
    date = market.label(-1)
    positions = replaced.positions
    if stated is not None:
        is_filled = np.abs(stated.shares - positions.after) < 0.01 * np.abs(positions.ordered)
        if previous is not None:  # the earlier run may have had an old export, and this one puts that right
            is_filled &= ~np.isclose(stated.shares, previous.positions.after)
        if is_filled[: len(is_filled) - market.has_cash].any():
            raise DataError(
                f"The holdings show that the journal's orders of {date} have been placed, and the prices end "
                "on that date. Run this again when there are newer prices."
            )
    if (replaced.has_orders or replaced.deposit) and is_stale(market) and not written_today(replaced):
        raise DataError(
            f"The prices still end on {date}, for which the journal has an entry from an earlier day. Bring "
            "the prices up to date. To redo that entry instead, delete its rows."
        )


def doubts_of(replaced: Entry | None, entry: Entry) -> list[Doubt]:
    if replaced is None or not replaced.has_orders:
        return []
    before = replaced.positions.ordered
    if np.allclose(before, entry.positions.ordered, rtol=1e-6):
        text = "An earlier run on these prices gave the same orders. Place them only once."
    else:
        orders = listing(
            (f"{entry.assets[asset]} {before[asset]:+,.10g}" for asset in np.flatnonzero(before)), 20
        )
        text = (
            f"These orders replace those of an earlier run on the same prices: {orders}. "
            "If you placed those, trade only the difference."
        )
    return [Doubt("repeated", text)]
