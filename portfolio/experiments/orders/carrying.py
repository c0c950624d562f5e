"""From the journal's last entry to the last close: the shares, the money and the wealth that it leaves."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from portfolio.arrays import Floats
from portfolio.data.prices.jumps import nearest_split
from portfolio.data.quotes import find_asset, label
from portfolio.errors import DataError, listing
from portfolio.experiments.orders.calendar import close_of, has_long_rows
from portfolio.experiments.orders.entry import Entry, Positions
from portfolio.experiments.orders.journal import Journal
from portfolio.experiments.orders.latest import Latest
from portfolio.experiments.orders.reconciling import reconciled
from portfolio.experiments.orders.result import Remarks
from portfolio.experiments.orders.stated import Stated
from portfolio.market.market import Market
from portfolio.market.traded import traded_prices
from portfolio.messages import Flag

_SLACK = 0.08  # of a log price: a fill, a correction or a dividend, and not a split
_LONG_ROW_SLACK = 0.2  # the same, and the rest of a week or month that was not over
_YIELD = 0.1  # so much more a year, for dividends
_MOST_SLACK = 0.3  # short of a 3:2 split


def entries_on(journal: Journal, market: Market, settings: str, stated: Stated | None) -> list[Entry]:
    """The entries with a cell for each of the market's assets, if the journal goes with this run."""
    if not journal.entries:
        return []
    _require_same_plan(journal, market, settings)
    places = {}
    for name in set().union(*(entry.assets for entry in journal.entries)):
        with suppress(DataError):
            places[name] = market.assets.index(find_asset(name, market.assets))
    last = journal.entries[-1]
    held = np.maximum(last.positions.held * (last.date == market.index[-1]), last.positions.after)
    lost = [name for name, count in zip(last.assets, held, strict=True) if count and name not in places]
    if lost and stated is None:
        raise DataError(
            t"{journal.path} holds {listing(lost)}, and this run has no such asset. If it is the right "
            t"journal, add the prices, or pass what you hold now with {Flag('--holdings')}."
        )
    return [entry.on(market.assets, places) for entry in journal.entries]


def _require_same_plan(journal: Journal, market: Market, settings: str) -> None:
    first = journal.entries[0]
    last = journal.entries[-1]
    if last.settings not in ("", settings):
        raise DataError(
            f"{journal.path} is the journal of '{last.settings}', and this run is of '{settings}'. Name that "
            "account's own journal. If this account has changed its plan, clear 'settings' in the last entry."
        )
    if isinstance(last.date, int) == market.dated:
        raise DataError(f"{journal.path} was kept on other prices: one has dates, and the other has none.")
    if last.date > market.index[-1]:
        raise DataError(
            f"{journal.path} goes on to {label(last.date)}, and the prices end on {market.label(-1)}. "
            "Bring the prices up to date."
        )
    if first.date < market.index[0]:
        raise DataError(
            f"{journal.path} begins on {label(first.date)}, before the prices do ({market.label(0)}). "
            "Add the earlier prices, or move the earlier entries to another file."
        )


def opening_entry(
    previous: Entry | None,
    replaced: Entry | None,
    stated: Stated | None,
    latest: Latest,
    *,
    is_lagged: bool,
    remarks: Remarks,
) -> Entry:
    """Today's entry before its deposit and orders. `replaced` is that of an earlier run at this close."""
    market = latest.market
    positions = Positions.none(len(market.assets))._replace(price=latest.prices)
    entry = Entry(market.index[-1], market.assets, positions)
    is_stated = stated is not None
    if previous is not None:
        entry = _carried(previous, entry, market, is_lagged)
    if replaced is not None and not is_stated:  # it may have started from holdings
        held = replaced.positions.held
        return replace(entry, money=replaced.money).holding(held * _splits(replaced, held, latest, remarks))
    if previous is not None:
        held = entry.positions.held
        entry = entry.holding(held * _splits(previous, held, latest, remarks, is_stated=is_stated))
        if not is_stated:
            _note_dividends(previous, latest, remarks)
    return entry if stated is None else reconciled(entry, previous, stated, market, remarks)


def _carried(previous: Entry, entry: Entry, market: Market, is_lagged: bool) -> Entry:
    """With the previous orders filled: under a lag, at the prices of the close after."""
    before = previous.positions
    risky = slice(len(market.assets) - market.has_cash)
    worth = _worth_since(previous, market)
    worth[-1, entry.positions.price == 0] = 0.0  # written off
    shares = before.after
    money = previous.left
    if is_lagged and len(worth) > 1:
        money -= float(before.ordered[risky] @ (worth[1] - before.price)[risky])
        if market.has_cash:
            swept = max(money - previous.left, -shares[-1])
            shares[-1] += swept
            money -= swept

    opening = float(before.held @ before.price) + previous.money + previous.deposit
    values = worth @ shares + money
    wealth = previous.wealth * (values / opening if opening > 0 else np.ones(1))
    peak = float(wealth[1:].max(initial=max(previous.peak, wealth[-1])))
    if market.has_cash:
        shares[-1] *= worth[-1, -1]  # its interest
    carried = replace(entry, money=round(money, 8), wealth=max(float(wealth[-1]), 0.0), peak=peak)
    return carried.holding(shares)


def _worth_since(entry: Entry, market: Market) -> Floats:
    """What one of the entry's shares is worth at each close from its own on, with its dividends."""
    close = close_of(entry, market)
    written = entry.positions.price
    traded = traded_prices(market)[close]
    # The data's close may have been finished or corrected since, but one that is far off counts other shares.
    slack = math.exp(_slack(close, market))
    is_same_share = (traded <= written * slack) & (written <= traded * slack)
    is_same_share[len(written) - market.has_cash :] = False
    return np.where(is_same_share, traded, written) * _growth(market, close)


def _slack(close: int, market: Market) -> float:
    """How far a log price at this close may since have been restated, short of a split."""
    years = 0.0 if market.elapsed_years is None else market.elapsed_years[-1] - market.elapsed_years[close]
    slack = _LONG_ROW_SLACK if has_long_rows(market) else _SLACK
    return min(slack + _YIELD * years, _MOST_SLACK)


def _growth(market: Market, close: int) -> Floats:
    """What a holding at this close has grown by, at each close from it on."""
    prices = market.prices[close:]
    return np.divide(prices, prices[0], out=np.ones_like(prices), where=prices[0] > 0)


def _shares_implied(prices_then: Floats, close: int, latest: Latest) -> Floats:
    """How many of today's shares the adjusted prices make of one that had this price at that close."""
    market = latest.market
    worth = prices_then * _growth(market, close)[-1]
    implied = np.divide(worth, latest.prices, out=np.ones_like(worth), where=worth * latest.prices > 0)
    implied[len(implied) - market.has_cash :] = 1.0
    return implied


def _splits(
    entry: Entry, held: Floats, latest: Latest, remarks: Remarks, *, is_stated: bool = False
) -> Floats:
    """What each share of the entry has become. Only a split that the data's traded closes show is trusted."""
    market = latest.market
    close = close_of(entry, market)
    slack = _slack(close, market)
    prices = entry.positions.price
    implied = _shares_implied(prices, close, latest)
    factors = np.ones_like(implied)
    for asset in np.flatnonzero((held > 0) & (np.abs(np.log(implied)) > slack)):
        name = market.assets[asset]
        split = nearest_split(math.log(implied[asset]))
        is_split = abs(math.log(implied[asset] / split)) <= slack
        traded = traded_prices(market)[close, asset]
        is_shown = abs(math.log(traded / prices[asset])) <= _SLACK
        if is_split and (is_shown or is_stated):
            factors[asset] = split
            remarks.notes.append(f"{name} has split since {label(entry.date)}: a share is now {split:.6g}.")
        elif not is_stated:
            raise DataError(
                t"The journal has {name} at {prices[asset]:,.6g} on {label(entry.date)}, and by today's "
                t"prices a share was worth {prices[asset] / implied[asset]:,.6g} then. A split would do "
                t"that, so the journal's shares cannot be trusted. Pass what you hold now with "
                t"{Flag('--holdings')}."
            )
    return factors


def _note_dividends(previous: Entry, latest: Latest, remarks: Remarks) -> None:
    market = latest.market
    close = close_of(previous, market)
    yields = _shares_implied(traded_prices(market)[close], close, latest) - 1
    payers = np.flatnonzero((previous.positions.after > 0) & (yields > 5e-4) & (yields < _SLACK))
    if len(payers):
        remarks.notes.append(
            f"The prices show dividends of {listing(market.assets[asset] for asset in payers)} since "
            f"{label(previous.date)}. They are not assumed: add what you were paid to --deposit."
        )
