"""Where the holdings that a user states are not those that the journal expects."""

from dataclasses import replace

import numpy as np

from portfolio.arrays import Flags, Floats
from portfolio.data.quotes import label
from portfolio.errors import listing
from portfolio.experiments.orders.entry import Entry
from portfolio.experiments.orders.result import Difference, Doubt, Remarks
from portfolio.experiments.orders.stated import Stated
from portfolio.market.market import Market


def reconciled(
    entry: Entry, previous: Entry | None, stated: Stated, market: Market, remarks: Remarks
) -> Entry:
    """`entry` has what the journal expects. The stated holdings take its place."""
    shares = stated.shares.copy()
    if market.has_cash and len(shares) - 1 not in stated.places.values():
        shares[-1] = entry.positions.held[-1]
    if previous is not None:
        _list_differences(entry, previous, shares, remarks)
    return replace(entry, money=_money(entry.money, stated.export.cash, remarks)).holding(shares)


def _money(expected: float, cash: float | None, remarks: Remarks) -> float:
    """No more than an export's cash can be spent. What it has to spare may be meant for other things."""
    if cash is None:
        return expected
    money = max(expected, 0.0)
    if cash < money - 0.01 and expected:
        remarks.notes.append(
            f"The journal left {expected:,.2f}, but the holdings' cash of {cash:,.2f} counts."
        )
        return cash
    if abs(cash - money) > 0.01:
        beside = f", {cash - money:,.2f} more than the journal left" if money else ""
        remarks.notes.append(f"The holdings have {cash:,.2f} in cash{beside}. Only --deposit invests it.")
    return money


def _differs(shares: Floats, expected: Floats, prices: Floats) -> Flags:
    """By more than a broker's rounding of fractions."""
    off = np.abs(shares - expected)
    return (off > 1e-3) | (off * prices > max(1e-4 * float(shares @ prices), 1.0))


def _list_differences(entry: Entry, previous: Entry, shares: Floats, remarks: Remarks) -> None:
    expected = entry.positions.held
    prices = entry.positions.price
    for asset in np.flatnonzero(_differs(shares, expected, prices)):
        remarks.differences.append(
            Difference(entry.assets[asset], float(expected[asset]), float(shares[asset]))
        )
    if not remarks.differences:
        return
    listed = listing(
        f"{each.asset} {each.held:,.10g} (not {each.journal:,.10g})" for each in remarks.differences
    )
    if previous.has_orders and not _differs(shares, previous.positions.held, prices).any():
        date = label(previous.date)
        advice = (
            f"They are those from before the orders of {date}. If those were placed, run this again with "
            f"newer holdings. If not, delete the entries from {date} on, and run it again with their "
            "deposits."
        )
    else:
        gained = float((shares - expected) @ prices)
        advice = (
            f"They count, and are worth {abs(gained):,.2f} {'more' if gained > 0 else 'less'}. "
            "Pass any money that this freed or used with --deposit."
        )
    remarks.doubts.append(Doubt("differences", f"The holdings differ from the journal: {listed}. {advice}"))
