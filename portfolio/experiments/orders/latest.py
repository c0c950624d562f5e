"""What can be traded at the last close, and at what price."""

from dataclasses import dataclass

import numpy as np

from portfolio.arrays import Codes, Flags, Floats
from portfolio.errors import DataError, listing
from portfolio.market.listings import GAP, QUOTED, UNLISTED
from portfolio.market.market import Market
from portfolio.market.traded import traded_prices
from portfolio.settings import Trading

FROZEN_CLOSES = 20


@dataclass(frozen=True)
class Latest:
    market: Market
    prices: Floats
    status: Codes
    tradable: Flags  # quoted, whether or not it is still in the universe
    stale: Flags
    as_traded: list[str]  # the assets whose traded close is not the adjusted one

    def in_play(self, shares: Floats) -> Floats:
        """The value of each holding, but for a delisted one: it cannot be sold, now or later."""
        return np.where(self.tradable | (self.status == GAP), shares * self.prices, 0.0)

    def notes(self, held: Floats, wanted: Floats) -> list[str]:
        notes = []
        date = self.market.label(-1)
        for asset in np.flatnonzero(~self.tradable & ((held > 0) | (self.stale & (wanted > 0)))):
            why = (
                f"has not moved for {FROZEN_CLOSES} closes"
                if self.stale[asset]
                else f"has no quote on {date}"
            )
            notes.append(
                f"{self.market.assets[asset]} {why}: it is not traded, "
                f"and is valued at {self.prices[asset]:g} a share."
            )
        if self.as_traded:
            notes.append(
                f"Shares of {listing(self.as_traded)} are counted at the traded close, not the adjusted one."
            )
        return notes


def latest_quotes(given: Market, market: Market, trading: Trading) -> Latest:
    """`market` is `given` on these terms."""
    _require_prices(market)
    history = market.prices
    status = market.status[-1].copy()
    prices = history[-1].copy()
    risky = len(status) - market.has_cash
    prices[risky:] = 1.0  # cash is counted in money
    # A vendor pads a dead price. A money-market fund's has never moved.
    stale = (status == QUOTED) & (np.arange(len(status)) < risky) & (len(history) > FROZEN_CLOSES)
    stale &= (history[-FROZEN_CLOSES - 1 :] == history[-1]).all(axis=0)
    stale[stale] = ((history[:, stale] != history[-1, stale]) & (history[:, stale] > 0)).any(axis=0)
    quoted = {asset for asset, code in zip(given.assets, given.status[-1], strict=True) if code == QUOTED}
    tradable = ((status == QUOTED) | np.isin(market.assets, list(quoted))) & ~stale
    status[stale] = GAP
    as_traded = _use_traded_closes(market, prices)
    if trading.delisted == "zero":
        prices[~tradable & (status == UNLISTED)] = 0.0
    return Latest(market, prices, status, tradable, stale, as_traded)


def _require_prices(market: Market) -> None:
    quotes = market.origin.quotes
    if quotes.kind != "prices":
        raise DataError("Orders need prices to count shares, and this data holds ratios or returns.")
    market.require_one_currency("Orders")


def _use_traded_closes(market: Market, prices: Floats) -> list[str]:
    risky = len(prices) - market.has_cash
    traded = traded_prices(market)[-1, :risky]
    changed = np.flatnonzero(~np.isclose(traded, prices[:risky], rtol=1e-6))
    prices[:risky] = traded
    return [market.assets[asset] for asset in changed]
