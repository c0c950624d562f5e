"""An account's statement as tables and figures."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.ledger import Statement
from portfolio.ledger.liquidity import liquidity
from portfolio.market.market import Market
from portfolio.settings import Trading

_LARGE_ORDER = 0.1


def flows(statement: Statement, trading: Trading) -> Floats:
    """What was paid in at each close, the capital included."""
    paid_in = statement.paid_in.copy()
    paid_in[0] += trading.capital
    return paid_in


def trade_list(statement: Statement, market: Market) -> pd.DataFrame:
    """A row for each order, and for each change in the cash asset."""
    is_traded = statement.shares != 0
    counts = np.count_nonzero(is_traded, axis=1)
    positions = np.arange(len(market.assets), dtype=np.int16 if len(market.assets) < 2**15 else np.int32)
    assets = np.broadcast_to(positions, is_traded.shape)[is_traded]
    columns = {
        "date": market.index.repeat(counts),
        "asset": pd.Categorical.from_codes(assets, list(market.assets), validate=False),
        "shares": statement.shares[is_traded],
        "price": statement.prices[is_traded],
        "cost": statement.fees[is_traded],
    }
    return pd.DataFrame(columns, copy=False)


def describe_account(statement: Statement, market: Market, trading: Trading) -> dict[str, Any]:
    paid_in = flows(statement, trading)
    value = float(statement.value[-1])
    years = market.elapsed_years
    largest = largest_participation(statement, market)
    return {
        "value": value,
        "deposited": float(paid_in.sum()),
        "irr": None if years is None else money_weighted_return(paid_in, years[-1] - years, value),
        "fees": float(statement.fees.sum()),
        "impact": float(statement.impact.sum()),
        "largest_participation": largest and largest.share,
        "orders": int(np.count_nonzero(statement.shares[:, : len(market.assets) - market.has_cash])),
        "ran_dry": market.label(int((statement.value == 0).argmax())) if value == 0 else None,
    }


class Participation(NamedTuple):
    share: float  # of the asset's usual volume
    asset: str
    date: str


def largest_participation(statement: Statement, market: Market) -> Participation | None:
    """Of the orders in assets whose volume is known."""
    known = liquidity(market)
    if known is None or not known.volume.any():
        return None
    risky = slice(known.volume.shape[1])
    shares = np.abs(statement.shares[:, risky]) * statement.prices[:, risky]
    shares /= np.where(known.volume > 0, known.volume, np.inf)
    close, asset = np.unravel_index(shares.argmax(), shares.shape)
    return Participation(float(shares[close, asset]), market.assets[asset], market.label(int(close)))


def size_note(statement: Statement, market: Market, trading: Trading) -> str | None:
    """For a run that charges nothing for size, though it has an order large enough to move a price."""
    largest = None if trading.impact else largest_participation(statement, market)
    if largest is None or largest.share <= _LARGE_ORDER * (1 + 1e-9):
        return None
    return (
        f"Its order for {largest.asset} on {largest.date} is {largest.share:,.0%} of that asset's usual "
        "volume, and nothing is charged for size. Add --impact 1 to see what that costs."
    )


def money_weighted_return(paid_in: Floats, years_left: Floats, value: float) -> float:
    """The yearly rate at which the flows grow to the value, by bisection on its logarithm."""
    amounts = np.append(paid_in, -value)
    years = np.append(years_left, 0.0)[amounts != 0]
    amounts = amounts[amounts != 0]
    if (amounts > 0).all():
        return -1.0

    def surplus(log_rate: float) -> float:
        exponents = log_rate * years
        return float(amounts @ np.exp(exponents - exponents.max()))

    # Outwards from 0, so that of several roots a near one is found.
    near = 0.0
    far = -0.01 if surplus(0.0) > 0 else 0.01
    while surplus(far) * surplus(0.0) > 0 and abs(far) < 1e6:
        near, far = far, 2 * far
    for _ in range(80):
        middle = (near + far) / 2
        near, far = (middle, far) if surplus(middle) * surplus(0.0) > 0 else (near, middle)
    with np.errstate(over="ignore"):
        return float(np.expm1(near))
