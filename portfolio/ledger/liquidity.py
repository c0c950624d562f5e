"""Each asset's usual volume and volatility, as they were known at each close."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats, frozen
from portfolio.errors import DataError, SettingError, listing
from portfolio.market.listings import QUOTED, UNLISTED, delisting_periods
from portfolio.market.market import Market
from portfolio.market.volumes import money_traded
from portfolio.messages import Flag, Text
from portfolio.numerics.compiler import compiled, kernel

WINDOW = 63  # of an asset's own closes
FEWEST_RETURNS = 5
YEARLY_VOLATILITY = 0.3  # until there are so many
LARGEST_SURGE = 1000.0  # times the usual volume: more is taken for a fault, which would make trading free
ABSURD = 1e17  # in money, at one close


class Liquidity(NamedTuple):
    """Closes x assets, without cash."""

    volume: Floats  # the mean money traded; 0 where none is known
    volatility: Floats  # for one period; NaN until there are enough returns


def liquidity(market: Market) -> Liquidity | None:
    """None if the data has no volumes."""
    whole = market.whole
    if whole is not None:
        known = liquidity(whole)
        return known and Liquidity(*(table[market.place_in(whole)] for table in known))
    return market.remembered("liquidity", lambda: _measure(market))


def require_liquidity(market: Market, first: int, option: Flag) -> Liquidity:
    """For trades from close `first` on, none of which may be free for want of a volume."""
    known = liquidity(market)
    if known is None:
        raise SettingError(
            t"{option} needs volumes, and this data has none. {_other_source(market)}, "
            t"or give a dated table of money traded with {Flag('--volumes', 'FILE')}."
        )
    market.remembered(("volumes checked", first), lambda: _check(market, known, first))
    return known


def _other_source(market: Market) -> Text:
    if market.origin.download is None:
        return "Use files of bars with a volume column"
    return t"If the prices were cached without volumes, download them again with {Flag('--refresh', True)}"


def _check(market: Market, known: Liquidity, first: int) -> None:
    traded = money_traded(market)
    assert traded is not None
    names = np.array(market.assets[: traded.shape[1]])
    remedy = (
        t"{_other_source(market)}, give its volumes with {Flag('--volumes', 'FILE')}, "
        t"or leave it out with {Flag('--assets')}"
    )
    for close, asset in np.argwhere((traded < 0) | (traded > ABSURD))[:1]:
        raise DataError(
            f"{names[asset]} has a volume of {traded[close, asset]:.3g} in money on {market.label(close)}, "
            "which is impossible. Correct or blank that cell."
        )
    status = market.status[:, : len(names)]
    may_trade = status == QUOTED
    may_trade[1:] |= delisting_periods(status)
    unknown = (may_trade & (known.volume == 0))[first:]
    if (never := unknown.any(axis=0) & ~known.volume.any(axis=0)).any():
        raise DataError(t"There is no volume for {listing(names[never])}. {remedy}.")
    for close, asset in np.argwhere(unknown)[-1:]:
        date = market.label(first + close)
        raise DataError(
            t"{names[asset]} has no volume above zero in its last {WINDOW} closes up to {date}, so an order "
            t"then cannot be priced. {remedy}, or keep that date out with {Flag('--trade-from')} or "
            t"{Flag('--end')}."
        )


def _measure(market: Market) -> Liquidity | None:
    traded = money_traded(market)
    if traded is None:
        return None
    known = Liquidity(np.empty(traded.shape), np.empty(traded.shape))
    n_assets = traded.shape[1]
    _roll(traded, market.prices, market.status, _Window.of(n_assets), _Window.of(n_assets), known)
    return Liquidity(*map(frozen, known))


class _Window(NamedTuple):
    """Each asset's latest values. A blank takes a place, and counts for nothing."""

    ring: Floats
    seen: Floats
    known: Floats
    positive: Floats  # counted, since rounding may keep a running sum off zero
    total: Floats

    @classmethod
    def of(cls, n_assets: int) -> _Window:
        return cls(np.full((WINDOW, n_assets), np.nan), *np.zeros((4, n_assets)))


@compiled
def _roll(
    traded: Floats, prices: Floats, status: Codes, volumes: _Window, squares: _Window, known: Liquidity
) -> None:
    for close in range(len(traded)):
        for i in range(traded.shape[1]):
            volume = traded[close, i] if 0.0 <= traded[close, i] <= ABSURD else math.nan
            # Outside a universe an asset counts as not listed, though it goes on trading.
            is_outsider = status[close, i] == UNLISTED and volume > 0.0
            if prices[close, i] > 0.0 and (status[close, i] == QUOTED or is_outsider):
                usual = _mean(volumes, i)
                _push(volumes, i, LARGEST_SURGE * usual if 0.0 < LARGEST_SURGE * usual < volume else volume)
                if close > 0 and prices[close - 1, i] > 0.0:
                    _push(squares, i, (prices[close, i] / prices[close - 1, i] - 1.0) ** 2)
            known.volume[close, i] = _mean(volumes, i)
            has_enough = squares.known[i] >= FEWEST_RETURNS
            known.volatility[close, i] = math.sqrt(_mean(squares, i)) if has_enough else math.nan


@kernel
def _push(window: _Window, asset: int, value: float) -> None:
    place = int(window.seen[asset]) % WINDOW
    _count(window, asset, window.ring[place, asset], -1.0)
    _count(window, asset, value, 1.0)
    window.ring[place, asset] = value
    window.seen[asset] += 1.0


@kernel
def _count(window: _Window, asset: int, value: float, sign: float) -> None:
    if not math.isnan(value):
        window.known[asset] += sign
        window.positive[asset] += sign if value > 0.0 else 0.0
        window.total[asset] += sign * value


@kernel
def _mean(window: _Window, asset: int) -> float:
    return max(window.total[asset], 0.0) / window.known[asset] if window.positive[asset] else 0.0
