"""What is held, and the terms of trading. Amounts are shares of the wealth before a trade."""

from typing import Any, NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.market.aligning import positions_named
from portfolio.market.listings import UNLISTED
from portfolio.market.market import Market
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import plus
from portfolio.settings import Trading


class Terms(NamedTuple):
    cost: float
    rates: Any  # each asset's cost, as Floats; None where `cost` serves for all
    band: float
    max_turnover: float
    risky: int  # the assets before this position; cash, if any, comes after
    no_sell: bool
    pro_rata: bool  # money comes and goes in proportion to the holdings, not by the target


class Position(NamedTuple):
    holdings: Floats
    uninvested: Floats  # one cell: all the money, earmarked or not
    earmarks: Floats  # the money that waits for each asset's next quote
    postponed: Codes  # for each asset with no quote, the trade that is due when it has one


def terms_of(market: Market, trading: Trading, *, pro_rata: bool = False) -> Terms:
    turnover = 1.0 if trading.max_turnover is None else trading.max_turnover
    rates = None if trading.costs is None and trading.capital is None else cost_rates(market, trading)
    risky = len(market.assets) - market.has_cash
    return Terms(trading.cost, rates, trading.band, turnover, risky, bool(trading.no_sell), pro_rata)


def cost_rates(market: Market, trading: Trading) -> Floats:
    """For each asset; cash costs nothing to trade."""
    rates, risky = (
        np.full(len(market.assets), trading.cost),
        market.assets[: len(market.assets) - market.has_cash],
    )
    rates[len(risky) :] = 0.0
    if trading.costs is not None:
        positions = positions_named(trading.costs, risky, market.origin.quotes.table.columns)
        for asset, rate in trading.costs.table[["asset", "cost"]].itertuples(index=False):
            if asset in positions:
                rates[positions[asset]] = rate
    return rates


def empty_position(n_assets: int) -> Position:
    return Position(np.zeros(n_assets), np.zeros(1), np.zeros(n_assets), np.zeros(n_assets, dtype=np.int8))


@kernel
def spread_unlisted(weights: Floats, status: Codes, risky: int) -> None:
    """Hand the weight of assets that are not listed equally to those that are, or else to cash."""
    absent, listed = 0.0, 0
    for i in range(risky):
        absent = plus(absent, weights[i] if status[i] == UNLISTED else 0.0)
        listed += status[i] != UNLISTED
    share = absent / max(listed, 1)
    for i in range(risky):
        weights[i] = 0.0 if status[i] == UNLISTED else weights[i] + share
    if listed == 0 and risky < len(weights):
        weights[risky] += absent


@kernel
def outside_band(aim: Floats, held: Floats, band: float) -> bool:
    if band == 0.0:
        return True
    outside = 0
    for i in range(len(aim)):
        outside += abs(aim[i] - held[i]) > band + 1e-12
    return outside > 0


@kernel
def cap_turnover(aim: Floats, held: Floats, most: float) -> None:
    """Pull the aim back towards the holdings until it is one trade of at most this size away."""
    distance, difference = 0.0, 0.0
    for i in range(len(aim)):
        distance = plus(distance, abs(aim[i] - held[i]))
        difference = plus(difference, aim[i] - held[i])
    distance = (distance + abs(difference)) / 2  # what is left uninvested counts like an asset
    if distance > most:
        for i in range(len(aim)):
            aim[i] = held[i] + (aim[i] - held[i]) * (most / distance)
