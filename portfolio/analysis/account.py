"""An account's statement as tables and figures."""

from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.ledger.account import Statement
from portfolio.ledger.position import cost_rates
from portfolio.market.market import Market
from portfolio.settings import Trading


def flows(statement: Statement, trading: Trading) -> Floats:
    """What was paid in at each close, the capital included."""
    paid_in = statement.paid_in.copy()
    paid_in[0] += trading.capital
    return paid_in


def trade_list(statement: Statement, market: Market, trading: Trading) -> pd.DataFrame:
    """A row for each order, and for each change in the cash asset."""
    is_traded = statement.shares != 0
    counts = np.count_nonzero(is_traded, axis=1)
    positions = np.arange(len(market.assets), dtype=np.int16 if len(market.assets) < 2**15 else np.int32)
    assets = np.broadcast_to(positions, is_traded.shape)[is_traded]
    columns = {
        "date": market.index.repeat(counts),
        "asset": pd.Categorical.from_codes(assets, list(market.assets), validate=False),
        "shares": statement.shares[is_traded],
        "price": market.prices[is_traded],
        "cost": order_costs(statement, market, market.prices, trading)[is_traded],
    }
    return pd.DataFrame(columns, copy=False)


def order_costs(statement: Statement, market: Market, prices: Floats, trading: Trading) -> Floats:
    """In money, by close and asset."""
    costs = np.abs(statement.shares)
    costs *= prices
    costs *= cost_rates(market, trading)
    risky = slice(len(market.assets) - market.has_cash)
    np.add(
        costs[:, risky],
        statement.commissions[:, None],
        out=costs[:, risky],
        where=statement.shares[:, risky] != 0,
    )
    return costs


def describe_account(statement: Statement, market: Market, trading: Trading) -> dict[str, Any]:
    paid_in, value, years = flows(statement, trading), float(statement.value[-1]), market.elapsed_years
    return {
        "value": value,
        "deposited": float(paid_in.sum()),
        "irr": None if years is None else money_weighted_return(paid_in, years[-1] - years, value),
        "fees": float(order_costs(statement, market, market.prices, trading).sum()),
        "orders": int(np.count_nonzero(statement.shares[:, : len(market.assets) - market.has_cash])),
        "ran_dry": market.label(int((statement.value == 0).argmax())) if value == 0 else None,
    }


def money_weighted_return(paid_in: Floats, years_left: Floats, value: float) -> float:
    """The yearly rate at which the flows grow to the value, by bisection on its logarithm."""
    amounts, years = np.append(paid_in[paid_in != 0], -value), np.append(years_left[paid_in != 0], 0.0)
    amounts, years = amounts[amounts != 0], years[amounts != 0]
    if (amounts > 0).all():
        return -1.0

    def surplus(log_rate: float) -> float:
        exponents = log_rate * years
        return float(amounts @ np.exp(exponents - exponents.max()))

    # Outwards from 0, so that of several roots a near one is found.
    near, far = 0.0, -0.01 if surplus(0.0) > 0 else 0.01
    while surplus(far) * surplus(0.0) > 0 and abs(far) < 1e6:
        near, far = far, 2 * far
    for _ in range(80):
        middle = (near + far) / 2
        near, far = (middle, far) if surplus(middle) * surplus(0.0) > 0 else (near, middle)
    with np.errstate(over="ignore"):
        return float(np.expm1(near))
