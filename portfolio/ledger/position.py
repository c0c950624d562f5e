"""What is held, and the terms on which it may move. Amounts are shares of the wealth before a trade."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Flags, Floats
from portfolio.ledger.schedule import NO_TRADE
from portfolio.market.listings import UNLISTED
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import drift
from portfolio.numerics.vectors import plus, scale

DUST = 1e-12  # of wealth: less than this is rounding


class Terms(NamedTuple):
    lag: int
    band: float
    max_turnover: float
    risky: int  # the assets before this position; cash, if any, comes after
    no_sell: bool
    pro_rata: bool  # money comes and goes in proportion to the holdings, not by the target
    is_limited: bool  # by a mandate or an account, so that no trade goes straight to its target
    spreads_orders: bool  # so that the rest of one may be due at any close


class Position(NamedTuple):
    """A single number is an array of one cell, so that compiled code can change it."""

    holdings: Floats
    uninvested: Floats  # one cell: all the money, earmarked or not
    earmarks: Floats  # the money that waits for each asset's next quote
    postponed: Codes  # for each asset that had no quote, or a cut order: what is due at its next quote
    rescalings: Floats  # how often each holding has been scaled up to keep it from underflowing
    is_rescaled: Flags  # one cell: whether any has
    is_invested: Flags  # one cell: false before the first purchase, and after ruin
    wealth: Floats  # one cell: net and time-weighted, from 1 at the first purchase
    peak: Floats  # one cell: the most that `wealth` has been


def empty_position(n_assets: int) -> Position:
    return Position(
        holdings=np.zeros(n_assets),
        uninvested=np.zeros(1),
        earmarks=np.zeros(n_assets),
        postponed=np.zeros(n_assets, dtype=np.int8),
        rescalings=np.zeros(n_assets),
        is_rescaled=np.zeros(1, dtype=np.bool_),
        is_invested=np.zeros(1, dtype=np.bool_),
        wealth=np.ones(1),
        peak=np.ones(1),
    )


@kernel
def start_afresh(position: Position) -> None:
    """For a first purchase. Whatever was held before it was held on paper."""
    for i in range(len(position.holdings)):
        position.holdings[i] = 0.0
        position.earmarks[i] = 0.0
        position.rescalings[i] = 0.0
        position.postponed[i] = NO_TRADE
    position.uninvested[0] = 0.0
    position.is_invested[0] = True
    position.wealth[0] = 1.0
    position.peak[0] = 1.0


@kernel
def move_with_prices(position: Position, ratios: Floats) -> float:
    """Take the position through one period, and return its growth."""
    growth = drift(position.holdings, ratios, position.uninvested[0])
    position.is_invested[0] = growth > 0.0
    position.wealth[0] *= growth
    position.peak[0] = max(position.peak[0], position.wealth[0])
    if position.uninvested[0] > 0.0:
        position.uninvested[0] /= growth
        scale(position.earmarks, 1.0 / growth)
    return growth


@kernel
def keep_in_range(position: Position) -> None:
    """An untraded holding may sink past the smallest float and come back. Meanwhile it stays negligible."""
    holdings = position.holdings
    rescalings = position.rescalings
    straying = 0
    for i in range(len(holdings)):
        straying += 1 if ((holdings[i] > 0.0) & (holdings[i] < 1e-200)) | (rescalings[i] > 0.0) else 0
    position.is_rescaled[0] = straying > 0
    if straying:
        for i in range(len(holdings)):
            if 0.0 < holdings[i] < 1e-200:
                holdings[i] *= 1e50
                rescalings[i] += 1.0
            elif rescalings[i] > 0.0 and holdings[i] > 1e-100:
                holdings[i] *= 1e-50
                rescalings[i] -= 1.0


@kernel
def spread_unlisted(weights: Floats, status: Codes, risky: int) -> None:
    """Hand the weight of assets that are not listed equally to those that are, or else to cash."""
    absent = 0.0
    listed = 0
    for i in range(risky):
        is_absent = status[i] == UNLISTED
        weight = weights[i]
        absent = plus(absent, weight if is_absent else 0.0)
        listed += 0 if is_absent else 1
    share = absent / max(listed, 1)
    for i in range(risky):
        raised = weights[i] + share
        weights[i] = 0.0 if status[i] == UNLISTED else raised
    if listed == 0 and risky < len(weights):
        weights[risky] += absent


@kernel
def outside_band(aim: Floats, held: Floats, band: float) -> bool:
    if band == 0.0:
        return True
    outside = 0
    for i in range(len(aim)):
        outside += abs(aim[i] - held[i]) > band + DUST
    return outside > 0


@kernel
def cap_turnover(aim: Floats, held: Floats, most: float) -> None:
    """Pull the aim back towards the holdings until it is one trade of at most this size away."""
    distance = 0.0
    difference = 0.0
    for i in range(len(aim)):
        distance = plus(distance, abs(aim[i] - held[i]))
        difference = plus(difference, aim[i] - held[i])
    turnover = (distance + abs(difference)) / 2  # what is left uninvested counts like an asset
    if turnover > most:
        for i in range(len(aim)):
            aim[i] = held[i] + (aim[i] - held[i]) * (most / turnover)
