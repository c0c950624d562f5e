"""The holdings that a user states, as shares of the market's assets."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.data.holdings import Holdings
from portfolio.data.quotes import find_asset
from portfolio.errors import DataError, SettingError, listing
from portfolio.market.market import ADD_CASH, CASH, Market
from portfolio.messages import Flag


class Stated(NamedTuple):
    export: Holdings
    shares: Floats
    places: dict[str, int]  # of the export's names, among the market's assets
    outside: dict[str, float]  # the shares of the others


def stated_holdings(export: Holdings, given: Market, market: Market, *, leaves_others: bool) -> Stated:
    """`market` is `given` on the run's terms. Unless it `leaves_others`, each holding must be in it."""
    shares = np.zeros(len(market.assets))
    places = {}
    outside = {}
    for name, count in export.shares.items():
        if not 0 <= count < math.inf:
            raise DataError(f"The holding of {name} must be 0 or more shares, not {count}.")
        if name in given.assets and name not in market.assets:
            raise SettingError(
                t"{name} is never in the universe. Sell it, and pass the money with {Flag('--deposit')}."
            )
        try:
            places[name] = market.assets.index(find_asset(str(name), market.assets))
        except DataError as error:
            if str(name).lower() == CASH or not leaves_others:
                raise _no_price(str(name), error) from None
            outside[str(name)] = float(count)
        else:
            shares[places[name]] += count
    return Stated(export, shares, places, outside)


def _no_price(name: str, unknown: DataError) -> DataError:
    if name.lower() == CASH:
        remedy = t"Pass money with {Flag('--deposit')}, or keep it as an asset. {ADD_CASH}"
    else:
        remedy = t"{unknown} To leave it alone, name the plan's assets with {Flag('--assets')}."
    return DataError(t"There is no price for the holding '{name}'. {remedy}")


def outside_note(outside: dict[str, float]) -> str:
    held = listing((f"{name} ({count:,.10g} shares)" for name, count in outside.items()), 20)
    return f"These holdings are outside the plan, and are neither counted nor traded: {held}."
