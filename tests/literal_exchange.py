"""What has a price at each close, as docs/reference/ledger.md has it, for the literal ledger."""

import math
from datetime import time, timedelta
from itertools import groupby, pairwise
from statistics import fmean
from typing import NamedTuple

from tests.literal_mandate import CASH

YEAR = timedelta(days=365.25)


class Quote(NamedTuple):
    status: str  # unborn, quoted, gap, delisted, outside (the universe) or lost
    price: float  # what a share counts for


def covers(spell, moment):
    _, start, end = spell
    if start and moment < start:
        return False
    return not end or moment <= end or (end.time() == time() and moment.date() == end.date())


class Exchange:
    """Each asset's quote at each close, from a frame of prices with blanks and zeros."""

    def __init__(self, prices, terms, events):
        self.events = events
        prices = prices.dropna(how="all")
        prices = prices.where((prices > 0).cummax())  # leading zeros mean not yet listed
        first = self.first_row(prices)
        self.dates = [date.to_pydatetime() for date in prices.index[first:]]
        self.stocks = [asset for asset in prices if (prices[asset].iloc[first:] > 0).any()]
        self.quotes = {asset: self.listing(list(prices[asset]), terms)[first:] for asset in self.stocks}
        self.prices = prices.iloc[first:].to_dict("list")
        self.volumes = None if terms.volumes is None else terms.volumes.loc[self.dates].to_dict("list")
        if terms.universe:
            self.keep_members(terms.universe)
        if terms.cash is not None:
            self.quotes[CASH] = self.savings(terms.cash)
        self.assets = list(self.quotes)

    def keep_members(self, spells):
        for asset in list(self.stocks):
            member = [
                any(covers(spell, date) for spell in spells if spell[0] == asset) for date in self.dates
            ]
            quotes = self.quotes[asset]
            for close, quote in enumerate(quotes):
                if member[close] or quote.status not in ("quoted", "gap"):
                    continue
                if quote.status == "gap" and close > 0 and quotes[close - 1].status in ("quoted", "gap"):
                    self.events["a leaver is frozen"] += 1
                else:
                    quotes[close] = quote._replace(status="outside")
            if not any(member):
                self.events["a column is never a member"] += 1
                self.stocks.remove(asset)
                del self.quotes[asset]

    def first_row(self, prices):
        quoted, opening = prices > 0, prices.index[0]
        early = quoted.loc[: opening + timedelta(days=7)].any()
        for row, everything in enumerate(quoted.loc[: opening + timedelta(days=14), early].all(axis=1)):
            if everything:
                if row > 0:
                    self.events["the run waits for a row that quotes everything"] += 1
                return row
        return 0

    def listing(self, prices, terms):
        known = [close for close, price in enumerate(prices) if not math.isnan(price)]
        first, last = known[0], known[-1]
        ends = prices[last] > 0 and self.is_delisting(prices[first:])
        quotes, carried = [], 0.0
        for close, price in enumerate(prices):
            if close < first:
                quotes.append(Quote("unborn", 0.0))
            elif price > 0:
                quotes.append(Quote("quoted", price))
                carried = price
            elif price == 0 or quotes[-1].status == "lost":
                quotes.append(Quote("lost", 0.0))
            elif close > last and ends:
                quotes.append(Quote("delisted", carried if terms.delisted == "sell" else 0.0))
            else:
                quotes.append(Quote("gap", carried))
        return quotes

    def is_delisting(self, prices):
        """Whether blanks at the end are more than a gap."""
        if not math.isnan(prices[-1]):
            return False
        *gaps, final = [len(list(run)) for blank, run in groupby(prices, math.isnan) if blank]
        if final <= 2:
            self.events["final blanks are late data"] += 1
            return False
        if final <= max(gaps, default=0):
            self.events["final blanks are no longer than an earlier gap"] += 1
            return False
        return True

    def savings(self, rate):
        quotes = [Quote("quoted", 1.0)]
        for opening, closing in pairwise(self.dates):
            known = self.rate_known_at(opening, rate) if isinstance(rate, dict) else rate
            quotes.append(Quote("quoted", quotes[-1].price * (1 + known) ** ((closing - opening) / YEAR)))
        return quotes

    def rate_known_at(self, moment, rates):
        if any(date.time() != time() for date in self.dates):
            moment -= timedelta(days=1)  # within a day, that day's rate is not known yet
        return rates[max(day for day in rates if day <= moment)]

    def at_own_closes(self, table, asset, close):
        """Up to this close, wherever the asset has a price, member or not."""
        return [table[asset][earlier] for earlier in range(close + 1) if self.prices[asset][earlier] > 0]

    def usual_volume(self, asset, close):
        return fmean(self.at_own_closes(self.volumes, asset, close)[-63:] or [1.0])

    def volatility(self, asset, close):
        prices = self.at_own_closes(self.prices, asset, close)
        if len(prices) <= 5:
            return 0.3 / math.sqrt((len(self.dates) - 1) / ((self.dates[-1] - self.dates[0]) / YEAR))
        return math.sqrt(fmean([(later / price - 1) ** 2 for price, later in pairwise(prices)][-63:]))

    def steepness(self, asset, close):
        return self.volatility(asset, close) / math.sqrt(self.usual_volume(asset, close))

    def first_close_from(self, date):
        """The first close on or after a date, or one past the last."""
        return sum(close < date for close in self.dates)

    def price(self, asset, close):
        return self.quotes[asset][close].price

    def having(self, close, *statuses):
        return [asset for asset in self.assets if self.quotes[asset][close].status in statuses]

    def listed(self, close):
        return self.having(close, "quoted", "gap")

    def ratios(self, close):
        """The completed ratios of the period that ends at this close."""
        real = {
            asset: self.price(asset, close) / self.price(asset, close - 1) for asset in self.listed(close - 1)
        }
        of_stocks = [real[asset] for asset in real if asset != CASH]
        return [real.get(asset, sum(of_stocks) / len(of_stocks)) for asset in self.assets]

    def on_listed(self, target, close):
        """The target, with its weight on unlisted assets spread over the listed ones, cash aside."""
        listed = self.listed(close)
        stocks = [asset for asset in listed if asset != CASH]
        stray = sum(target[asset] for asset in self.assets if asset not in listed)
        if stray > 0:
            self.events["weight on an unlisted asset is spread"] += 1
        return {asset: target[asset] + (stray / len(stocks) if asset in stocks else 0) for asset in listed}
