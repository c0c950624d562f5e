"""A slow ledger in shares and money, which follows docs/numbers.md sentence by sentence.

It shares no code with the package. `Exchange` says what has a price, `Plan` what is wanted and when, and
`Account` what a trade does; `backtest` walks through the closes. Each rare branch leaves its name in
`events`, so that a test can tell that it was reached.
"""

import math
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

CASH = "cash"
YEAR = timedelta(days=365.25)
DUST = 1e-12  # of wealth: less money than this is rounding, and is not waiting for anything


@dataclass(frozen=True)
class Terms:
    """Rates are fractions. `cash` is a yearly rate, or {date: rate}."""

    cost: float = 0.0
    rebalance: str | int = "every"
    lag: int = 0
    band: float = 0.0
    cash: float | dict[datetime, float] | None = None
    delisted: str = "sell"
    trade_from: datetime | None = None


def shared_out(amount, proportions):
    total = sum(proportions.values())
    return {asset: amount * part / total for asset, part in proportions.items()}


# Prices and listings


class Quote(NamedTuple):
    status: str  # unborn, quoted, gap, delisted or lost
    price: float  # what a share counts for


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
        if terms.cash is not None:
            self.quotes[CASH] = self.savings(terms.cash)
        self.assets = list(self.quotes)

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


# What is wanted, and when


def period_of(date, calendar):
    if calendar == "daily":
        return date.date()
    if calendar == "weekly":
        return date.date() - timedelta(days=date.weekday())
    if calendar in ("monthly", "month-end"):
        return date.year, date.month
    if calendar in ("quarterly", "quarter-end"):
        return date.year, (date.month - 1) // 3
    assert calendar in ("yearly", "year-end")
    return date.year


def on_calendar(calendar, dates, close, first_purchase):
    if calendar == "every":
        return True
    if calendar == "never":
        return False
    if isinstance(calendar, int):
        return (close - first_purchase) % calendar == 0
    neighbour = close + 1 if calendar.endswith("-end") else close - 1
    return period_of(dates[close], calendar) != period_of(dates[neighbour], calendar)


class Now(NamedTuple):
    holdings: np.ndarray
    tradable: np.ndarray


class RulePlan:
    """The targets of a rule, which has `initial_weights(n)` and `update(state, ratios, weights, now)`."""

    def __init__(self, rule, exchange, terms):
        self.rule, self.exchange, self.terms = rule, exchange, terms
        self.start = exchange.first_close_from(terms.trade_from or exchange.dates[0])
        self.first_purchase = self.start
        self.targets = [list(rule.initial_weights(len(exchange.assets)))]

    def observe(self, close, holdings):
        exchange = self.exchange
        tradable = [asset in exchange.having(close, "quoted") for asset in exchange.assets]
        now = Now(np.array(holdings), np.array(tradable))
        ratios, weights = np.array(exchange.ratios(close)), np.array(self.targets[-1])
        self.targets.append(list(self.rule.update((), ratios, weights, now)))

    def target(self, close):
        return dict(zip(self.exchange.assets, self.targets[max(close - self.terms.lag, 0)], strict=True))

    def is_scheduled(self, close):
        return on_calendar(self.terms.rebalance, self.exchange.dates, close, self.first_purchase)


class TablePlan:
    """The targets of a table of weights, whose rows are its calendar."""

    def __init__(self, table, exchange, terms):
        self.rows = {}  # by the close at which each is due; of two for one close, the later counts
        for date, row in table.fillna(0).iterrows():
            weights = {asset: row.get(asset, 0.0) for asset in exchange.assets}
            if sum(weights.values()) < 0.995:
                exchange.events["a row's shortfall is cash"] += 1
                weights[CASH] += 1 - sum(weights.values())
            self.rows[exchange.first_close_from(date) + terms.lag] = shared_out(1, weights)
        self.start = exchange.first_close_from(max(table.index[0], terms.trade_from or table.index[0]))
        self.first_purchase = max(self.start, min(self.rows))
        if self.first_purchase > self.start:
            exchange.events["money is idle until the first row is due"] += 1

    def observe(self, close, holdings):
        """A table learns nothing."""

    def target(self, close):
        return self.rows[max(due for due in self.rows if due <= close)]

    def is_scheduled(self, close):
        return close in self.rows


# Trading


class Account:
    """Shares, and money that is not yet invested. `close` is the close that it stands at."""

    def __init__(self, exchange, terms, plan, first_purchase, events):
        self.exchange, self.terms, self.plan, self.events = exchange, terms, plan, events
        self.first_purchase = first_purchase
        self.close = 0
        self.money = 1.0
        self.shares = dict.fromkeys(exchange.assets, 0.0)
        self.awaited = set()  # assets for which a scheduled trade is to be done again
        self.turnover = 0.0  # summed over the trades
        self.kept = 1.0  # the share of wealth that fees have left

    def value(self, asset):
        return self.shares[asset] * self.exchange.price(asset, self.close)

    def values(self, *statuses):
        return {asset: self.value(asset) for asset in self.exchange.having(self.close, *statuses)}

    @property
    def wealth(self):
        return self.money + sum(map(self.value, self.shares))

    @property
    def weights(self):
        wealth = self.wealth
        return [self.value(asset) / wealth if wealth else 0.0 for asset in self.shares]

    @property
    def money_waits(self):
        return self.money > DUST * self.wealth

    def trade_if_due(self):
        if self.close < self.first_purchase:
            return
        if self.wealth == 0:
            self.events["ruin"] += 1
            return
        scheduled = self.close == self.first_purchase or self.plan.is_scheduled(self.close)
        in_gap = set(self.exchange.having(self.close, "gap"))
        back = self.awaited - in_gap
        self.awaited -= back
        if scheduled:
            self.awaited |= in_gap
        elif back:
            self.note_repeat(back, in_gap)
        target = self.exchange.on_listed(self.plan.target(self.close), self.close)
        if scheduled or back:
            self.rebalance(target)
        if any(self.values("delisted").values()):
            self.reinvest_delisted(target)
        if back and self.money_waits and in_gap - self.awaited:
            self.events["a repeat leaves money waiting for another asset"] += 1
            self.awaited |= in_gap

    def note_repeat(self, back, in_gap):
        self.events["a trade is done again"] += 1
        if back <= set(self.exchange.having(self.close, "lost")):
            self.events["a trade is done again at a total loss"] += 1
        if in_gap - self.awaited:
            self.events["a repeat finds another asset without a quote"] += 1

    def rebalance(self, target):
        held = self.values("quoted", "delisted")
        wanted = {asset: target[asset] for asset in self.exchange.having(self.close, "quoted")}
        if not any(wanted.values()):
            self.events["the target has no weight on a quoted asset"] += 1
            return
        shortfall = sum(
            max(target[asset] * self.wealth - value, 0) for asset, value in self.values("gap").items()
        )
        spent = max(self.money - shortfall, 0)
        budget = sum(held.values()) + spent
        if budget <= DUST * self.wealth:
            self.events["everything is frozen"] += 1
            return
        aims = shared_out(budget, wanted)
        largest_move = max(abs(aims.get(asset, 0) - value) for asset, value in held.items())
        if self.terms.band and largest_move <= self.terms.band * self.wealth:
            if not self.money_waits:
                self.events["the band stops a trade"] += 1
                return
            self.events["waiting money overrides the band"] += 1
        if self.money_waits and spent == 0:
            self.events["all the money waits"] += 1
        elif self.money_waits and shortfall > 0:
            self.events["some money waits"] += 1
        if any(self.values("delisted").values()):
            self.events["a scheduled trade includes a delisting"] += 1
        self.execute(held, spent, wanted)

    def reinvest_delisted(self, target):
        sold, quoted = self.values("delisted"), self.values("quoted")
        wanted = {asset: target[asset] for asset in quoted}
        if any(quoted.values()):
            self.events["proceeds go to the holdings"] += 1
            self.execute(sold | quoted, 0, quoted)
        elif any(wanted.values()):
            self.events["proceeds go to the targets"] += 1
            self.execute(sold | quoted, 0, wanted)
        else:
            self.events["proceeds wait"] += 1
            self.fill(sold, {}, fee=self.terms.cost * sum(sold.values()))
            self.awaited |= set(self.exchange.having(self.close, "gap"))

    def execute(self, held, spent, proportions):
        """Share `held` and the money `spent` out in these proportions, less the fee for doing so."""
        budget, fee = sum(held.values()) + spent, 0.0
        for _ in range(30):  # each round shrinks the fee's error by the cost rate
            aims = shared_out(budget - fee, proportions)
            fee = self.terms.cost * sum(
                abs(aims.get(asset, 0) - held[asset]) for asset in held if asset != CASH
            )
        self.fill(held, aims, fee)

    def fill(self, held, aims, fee):
        """Buy and sell until each asset in `held` is worth its aim."""
        orders = {asset: aims.get(asset, 0) - value for asset, value in held.items()}
        invested = max(sum(orders.values()) + fee, 0)
        traded = sum(abs(orders[asset]) for asset in orders if asset != CASH)
        self.turnover += max(traded - invested, 0) / 2 / self.wealth
        self.kept *= 1 - fee / self.wealth
        wealth = self.wealth
        self.money -= sum(orders.values()) + fee
        if abs(self.money) < DUST * wealth:
            self.money = 0.0
        for asset in held:
            self.shares[asset] = (
                aims[asset] / self.exchange.price(asset, self.close) if asset in aims else 0.0
            )


class Record(NamedTuple):
    wealth: pd.Series  # at each close, before trading
    weights: pd.DataFrame  # after trading, dated by the close that ends the period
    turnover: float
    annual_turnover: float
    costs: float
    events: Counter


def backtest(prices, strategy, terms):
    """`strategy` is a rule or a DataFrame of weights."""
    events = Counter()
    exchange = Exchange(prices, terms, events)
    plan = (TablePlan if isinstance(strategy, pd.DataFrame) else RulePlan)(strategy, exchange, terms)
    account = Account(exchange, terms, plan, plan.first_purchase, events)
    paper = Account(exchange, terms, plan, 0, Counter())  # a rule sees this until the money goes in

    last, wealth, weights = len(exchange.dates) - 1, [], []
    for close in range(last + 1):
        account.close = paper.close = close
        if close > 0:
            plan.observe(close, paper.weights if close <= plan.start else account.weights)
        if close < plan.start:
            if isinstance(plan, RulePlan):
                paper.trade_if_due()
            continue
        wealth.append(account.wealth)
        if close < last:
            account.trade_if_due()
            weights.append(account.weights)

    dates = exchange.dates[plan.start :]
    return Record(
        wealth=pd.Series(wealth, dates),
        weights=pd.DataFrame(weights, dates[1:], exchange.assets),
        turnover=account.turnover / len(weights),
        annual_turnover=account.turnover / ((dates[-1] - dates[0]) / YEAR),
        costs=1 - account.kept,
        events=events,
    )
