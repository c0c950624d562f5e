"""What stops a run: prices and holdings that cannot both be right."""

import math

import numpy as np

from portfolio.data.prices.jumps import SMALLEST, ends_in_a_split
from portfolio.errors import DataError
from portfolio.experiments.orders.latest import Latest
from portfolio.experiments.orders.stated import Stated
from portfolio.market.listings import QUOTED
from portfolio.market.market import Market
from portfolio.messages import Flag

_ALWAYS_EXPLAINED = math.log(1.2)  # by another venue, another hour or another currency
_DEVIATIONS = 5
_UNDATED_DAYS = 5.0  # how far an export with no date is taken to be from the last close
_DAILY_DEVIATION = 0.02  # where the data is too short to say


def require_no_fresh_split(market: Market, since: int) -> None:
    """Stop at a move after this close that looks like a split. Vendors adjust for one a day or more late."""
    if market.origin.allow_jumps:
        return
    moves = market.table[since:, : len(market.assets) - market.has_cash]
    is_large = (moves > 0) & ((moves > SMALLEST) | (moves < 1 / SMALLEST))
    for period, asset in np.argwhere(is_large).tolist():
        close = since + period + 1
        is_quoted = market.status[: close + 1, asset] == QUOTED
        prices = np.where(is_quoted, market.prices[: close + 1, asset], np.nan)
        if is_quoted[-1] and ends_in_a_split(prices):
            raise DataError(
                t"{market.assets[asset]} goes from {market.prices[close - 1, asset]:.6g} to {prices[-1]:.6g} "
                t"on {market.label(close)}, which looks like a split that the earlier prices do not allow "
                t"for yet. Get prices that do, or pass {Flag('--allow-jumps', True)} if the move is real."
            )


def require_agreeing_prices(stated: Stated, latest: Latest) -> None:
    """Stop if an export prices a share otherwise than the data does, since it then counts other shares."""
    export = stated.export
    market = latest.market
    close = market.periods
    days = _UNDATED_DAYS
    if export.date is not None and market.dated:
        close = int(np.abs(market.moments - export.date).argmin())
        days = abs((market.moments[close] - export.date).days) + 1.0
    for name, asset in stated.places.items():
        count = export.shares[name]
        if not (count > 0 and latest.tradable[asset] and market.prices[close, asset] > 0):
            continue
        # In today's shares, so that an export from before a split disagrees too.
        expected = latest.prices[asset] * market.prices[close, asset] / market.prices[-1, asset]
        explained = max(_ALWAYS_EXPLAINED, _DEVIATIONS * _daily_deviation(market, asset) * math.sqrt(days))
        for what, price in ("price", export.prices.get(name)), ("value", export.values.get(name, 0) / count):
            if price and price > 0 and abs(math.log(price / expected)) > explained:
                raise DataError(
                    f"By its {what} in the holdings, a share of {name} is worth {price:,.6g}, and by the "
                    f"prices of {market.label(close)} it is worth {expected:,.6g}. A split between the two "
                    "would do that, or another currency. Bring both up to date; or, if the holdings do count "
                    "the shares that the prices quote, give them as a table of asset,shares."
                )


def _daily_deviation(market: Market, asset: int) -> float:
    """Of the asset's recent log moves, over one day of the calendar."""
    prices = market.prices[-250:, asset]
    is_listed = prices > 0
    if not market.dated or is_listed.sum() < 20:
        return _DAILY_DEVIATION
    moments = market.moments[-250:][is_listed]
    days = (moments[-1] - moments[0]).total_seconds() / 86_400
    return math.sqrt(np.square(np.diff(np.log(prices[is_listed]))).sum() / days)
