"""The one cost model. Sizes and fees are shares of wealth."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.ledger.impact import Impact, impact_rate
from portfolio.ledger.position import DUST
from portfolio.market.aligning import positions_named
from portfolio.market.market import Market
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import distance, plus
from portfolio.settings import Trading

_EXACT = 1e-16


class Costs(NamedTuple):
    rates: Floats  # for each asset but cash, which is free to trade
    has_rates: bool
    commission: float  # money, for each order
    impact: Impact | None = None  # only an account has one


class Fee(NamedTuple):
    """What a trade pays, and how."""

    share: float  # of the payers
    paid: float  # without commissions
    traded: float  # purchases plus sales, once the fee is taken off them


def costs_of(market: Market, trading: Trading) -> Costs:
    risky = market.assets[: len(market.assets) - market.has_cash]
    rates = np.full(len(risky), trading.cost)
    if trading.costs is not None:
        positions = positions_named(trading.costs, risky, market.origin.quotes.table.columns)
        for asset, rate in trading.costs.table[["asset", "cost"]].itertuples(index=False):
            if asset in positions:
                rates[positions[asset]] = rate
    return Costs(rates, bool(rates.any()), trading.commission or 0.0)


def no_costs(n_assets: int) -> Costs:
    return Costs(np.zeros(n_assets), False, 0.0)


@kernel
def order_fee(costs: Costs, asset: int, size: float, balance: float) -> float:
    """What one order pays, in an account that is worth `balance`."""
    rate = costs.rates[asset] + impact_rate(costs.impact, asset, size, balance)
    return rate * size + (costs.commission / balance if size > DUST else 0.0)


@kernel
def rebalancing_fee(costs: Costs, aim: Floats, held: Floats) -> Fee:
    """For a trade of everything to `aim`, which sums to 1 and pays in proportion. It has no account."""
    if not costs.has_rates:
        return Fee(0.0, 0.0, distance(aim[: len(costs.rates)], held))
    return solve_fee(costs, None, aim, held, aim, 1.0, 0.0, 1.0)


@kernel
def solve_fee(
    costs: Costs,
    impact: Impact | None,
    aim: Floats,
    held: Floats,
    payers: Floats,
    paying: float,
    fixed: float,
    balance: float,
) -> Fee:
    """Find the share f of `payers` that pays for moving from `held` to aim - f payers.

    `paying` is the sum of the payers, so f paying = fixed + the fees of the orders aim - f payers - held. The
    right side is convex in f, so Newton's method rises from 0 to the least root. With none, all is paid.
    """
    share = 0.0
    while True:
        # The tangents at `share`: traded - f untraded, and charged - f spared.
        traded = 0.0
        untraded = 0.0
        charged = 0.0
        spared = 0.0
        for i in range(len(costs.rates)):
            change = aim[i] - held[i]
            payer = payers[i]
            is_purchase = change > share * payer
            size = change if is_purchase else -change
            relief = payer if is_purchase else -payer
            flat_rate = costs.rates[i]
            traded = plus(traded, size)
            untraded = plus(untraded, relief)
            charged = plus(charged, flat_rate * size)
            spared = plus(spared, flat_rate * relief)
            if impact is not None:  # a fee that grows as the size to the power 1.5
                now = abs(size - share * relief)
                rate = impact_rate(impact, i, now, balance)
                charged = plus(charged, rate * (1.5 * size - 0.5 * now))
                spared = plus(spared, rate * 1.5 * relief)
        slope = paying + spared
        needed = min((fixed + charged) / slope, 1.0) if slope > 0.0 else 1.0
        if not needed > share + _EXACT or fixed + charged <= share * slope:
            return Fee(share, max(charged - share * spared, 0.0), max(traded - share * untraded, 0.0))
        share = needed
