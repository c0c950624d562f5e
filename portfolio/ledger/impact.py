"""What an order's size costs, and how large it may be. Sizes are shares of an account's `balance`."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, frozen
from portfolio.errors import SettingError
from portfolio.ledger.liquidity import YEARLY_VOLATILITY, Liquidity, require_liquidity
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.numerics.compiler import kernel
from portfolio.settings import Trading


class Impact(NamedTuple):
    """An order of u in money pays strength x volatility x u^1.5 / sqrt(volume)."""

    strength: float
    steepness: Floats  # closes x assets: volatility / sqrt(volume)
    participation: float  # the largest order, as a share of the volume; infinite if there is no limit
    volume: Floats
    # For the close that is being traded, so that loops over the assets are vectorised.
    rate_per_root: Floats  # of an order in money
    most_money: Floats  # in one order


def impact_of(market: Market, trading: Trading, first: int) -> Impact | None:
    """For trades from close `first` on."""
    if not trading.impact and trading.max_participation is None:
        return None
    known = require_liquidity(
        market, first, Flag("--impact") if trading.impact else Flag("--max-participation")
    )
    steepness = market.remembered("steepness", lambda: _steepness(market, known))
    participation = trading.max_participation or math.inf
    today = np.zeros((2, steepness.shape[1]))
    return Impact(trading.impact or 0.0, steepness, participation, known.volume, *today)


def _steepness(market: Market, known: Liquidity) -> Floats:
    in_a_year = (market.whole or market).periods_per_year
    if in_a_year is None:
        raise SettingError(
            t"Market impact starts from a yearly volatility, and this data has no dates. "
            t"Add {Flag('--periods-per-year', 252)}, or as many as it has."
        )
    volatility = np.nan_to_num(known.volatility, nan=YEARLY_VOLATILITY / math.sqrt(in_a_year))
    # Where no volume is known, nothing is traded but on paper.
    return frozen(volatility / np.sqrt(np.where(known.volume > 0, known.volume, np.inf)))


@kernel
def turn_to(impact: Impact | None, close: int) -> None:
    if impact is not None:
        steepness = impact.steepness[close]
        volume = impact.volume[close]
        for i in range(len(volume)):
            impact.rate_per_root[i] = impact.strength * steepness[i]
        for i in range(len(volume)):
            impact.most_money[i] = impact.participation * volume[i] if volume[i] > 0.0 else math.inf


@kernel
def impact_rate(impact: Impact | None, asset: int, size: float, balance: float) -> float:
    """The share of an order that its own size costs."""
    if impact is None:
        return 0.0
    return impact.rate_per_root[asset] * math.sqrt(size * balance)


@kernel
def largest_order(impact: Impact | None, asset: int, balance: float) -> float:
    if impact is None:
        return math.inf
    return impact.most_money[asset] / balance
