"""A slow ledger in shares and money, which follows docs/reference/ledger.md literally.

It shares no code with the package. `Exchange` says what has a price, `Plan` what is wanted and when, and
`Account` what a trade does; `backtest` walks through the closes. `literal_broker` turns a plan into orders.
Each rare branch leaves its name in `events`, so that a test can tell that it was reached.
"""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd

from tests.literal_broker import DUST, Broker, shared_out
from tests.literal_exchange import YEAR, Exchange
from tests.literal_mandate import CASH, Mandate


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
    universe: list[tuple] | None = None  # asset, start, end
    max_weight: dict | None = None  # by name, with None for each asset
    min_weight: dict | None = None
    groups: dict | None = None  # the members of each
    max_turnover: float | None = None
    costs: dict | None = None  # by asset
    capital: float | None = None
    deposit: str | dict[datetime, float] | None = None  # as "500/month", or by date
    commission: float = 0.0
    min_trade: float = 0.0
    whole_shares: bool = False
    no_sell: bool = False
    volumes: pd.DataFrame | None = None  # money traded
    impact: float | None = None
    max_participation: float | None = None

    def mandate(self, events):
        if not (self.max_weight or self.min_weight):
            return None
        return Mandate(self.max_weight or {}, self.min_weight or {}, self.groups or {}, events)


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


def deposits(deposit, exchange, opening):
    """The money that is due at each close."""
    dates, due = exchange.dates, Counter()
    if isinstance(deposit, str):
        amount, period = deposit.split("/")
        for close in range(opening + 1, len(dates)):
            days = pd.date_range(dates[close - 1].date(), dates[close].date()).to_pydatetime()
            begun = len({period_of(day, period + "ly") for day in days}) - 1
            if begun > 1:
                exchange.events["several deposits arrive at one close"] += 1
            due[close] = float(amount) * begun
    elif deposit:
        for date, amount in deposit.items():
            if date.date() >= dates[opening].date() and exchange.first_close_from(date) >= opening:
                due[exchange.first_close_from(date)] += amount
    return due


class Now(NamedTuple):
    holdings: np.ndarray
    tradable: np.ndarray
    wealth: float


class RulePlan:
    """The targets of a rule, which has `update(state, ratios, weights, now)`."""

    def __init__(self, rule, exchange, terms):
        self.rule = rule
        self.exchange = exchange
        self.terms = terms
        self.start = exchange.first_close_from(terms.trade_from or exchange.dates[0])
        self.first_purchase = self.start
        n = len(exchange.assets)
        if hasattr(rule, "initial_weights"):
            self.targets = [list(rule.initial_weights(n))]
        else:
            exchange.events["a rule is asked for its first purchase"] += 1
            self.targets = [list(rule.update((), np.ones(n), np.full(n, 1 / n), self.now(0, [0.0] * n, 1.0)))]

    def now(self, close, holdings, wealth):
        tradable = [asset in self.exchange.having(close, "quoted") for asset in self.exchange.assets]
        return Now(np.array(holdings), np.array(tradable), wealth)

    def observe(self, close, holdings, wealth):
        now = self.now(close, self.after_waiting_trades(close, holdings), wealth)
        ratios = np.array(self.exchange.ratios(close))
        self.targets.append(list(self.rule.update((), ratios, np.array(self.targets[-1]), now)))

    def after_waiting_trades(self, close, holdings):
        exchange = self.exchange
        terms = self.terms
        holdings = np.array(holdings)
        for later in range(close, min(close + terms.lag, len(exchange.dates) - 1)):
            mandate = terms.mandate(Counter())
            wanted = exchange.on_listed(
                mandate.project(self.target(later)) if mandate else self.target(later), close
            )
            move = np.array([wanted.get(asset, 0.0) for asset in exchange.assets]) - holdings
            if later == self.first_purchase:
                holdings = holdings + move
            elif self.is_scheduled(later) and not terms.no_sell and np.abs(move).max() > terms.band:
                exchange.events["a rule is shown a trade that waits"] += 1
                turnover = (np.abs(move).sum() + abs(move.sum())) / 2
                holdings = holdings + move * min(1, (terms.max_turnover or 1) / turnover)
        return holdings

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

    def observe(self, close, holdings, wealth):
        """A table learns nothing."""

    def target(self, close):
        return self.rows[max(due for due in self.rows if due <= close)]

    def is_scheduled(self, close):
        return close in self.rows


# Trading


class Account:
    """Shares, and money that is not yet invested. `close` is the close that it stands at."""

    def __init__(self, exchange, terms, plan, first_purchase, events, pro_rata):
        self.exchange = exchange
        self.terms = terms
        self.plan = plan
        self.events = events
        self.pro_rata = pro_rata  # how `bah` moves money
        self.first_purchase = first_purchase
        self.close = 0
        self.mandate = terms.mandate(events)
        self.money = terms.capital or 1.0  # all that is not invested
        self.deposited = self.money
        self.flow = 0.0  # what came in at this close
        self.owed = 0.0  # withdrawals that wait for a quote
        self.due = False  # whether a trade is due at this close
        self.trades = []  # date, asset, shares, price, cost
        self.earmarked = {}  # the part of that which waits for each asset
        self.shares = dict.fromkeys(exchange.assets, 0.0)
        self.awaited = set()  # assets for which a scheduled trade is to be done again
        self.unfinished = {}  # for each asset whose order was cut, whether that was in a rebalance
        self.forced = False  # whether this close's trade finishes a rebalance, whatever the band
        self.turnover = 0.0  # summed over the trades
        self.within_limits = []  # the closes whose trades must leave the holdings in K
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

    def as_weights(self, amounts):
        wealth = self.wealth
        return {asset: amount / wealth for asset, amount in amounts.items()}

    def for_sale(self):
        return self.values("delisted", "outside")

    def target(self):
        target = self.plan.target(self.close)
        if not self.mandate:
            return self.exchange.on_listed(target, self.close)
        return self.mandate.project(self.exchange.on_listed(self.mandate.project(target), self.close))

    def broker(self):
        held = self.values("quoted") | self.for_sale()
        prices = {asset: self.exchange.price(asset, self.close) for asset in held}
        forced = set(self.for_sale())
        caps = [
            (members, most * self.wealth - sum(self.values("gap").get(asset, 0) for asset in members))
            for members, _, most in (self.mandate.limits(self.exchange.assets) if self.mandate else [])
        ]
        stocks = [asset for asset in held if asset != CASH]
        steepness = {}
        largest = {}
        if self.terms.impact:
            steepness = {asset: self.exchange.steepness(asset, self.close) for asset in stocks}
        if share := self.terms.max_participation:
            largest = {
                a: share * self.exchange.usual_volume(a, self.close) for a in stocks if a not in forced
            }
        withdrawing = self.flow < 0
        return Broker(
            self.terms, held, prices, forced, withdrawing, self.wealth, caps, steepness, largest, self.events
        )

    def receive(self, amount):
        """Take in a deposit, or pay out a withdrawal that this close's trade must then raise."""
        amount, self.owed, self.flow = amount - self.owed, 0.0, 0.0
        if self.wealth == 0:
            return
        broker = self.broker()
        fees = broker.fee({})
        within_reach = self.money + max(sum(broker.held.values()) - fees, 0)
        if amount < 0 and any(broker.held[asset] > most for asset, most in broker.largest.items()):
            at_once = self.money + sum(
                min(held, broker.largest.get(a, held)) for a, held in broker.held.items()
            )
            self.owed = max(-amount - at_once, 0)
            self.flow = amount + self.owed
            self.money += self.flow
            self.deposited += self.flow
        elif -amount > within_reach and any(self.values("gap").values()):
            self.events["a withdrawal waits for a quote"] += 1
            self.owed = -amount
        elif amount < 0 and -amount >= within_reach:
            self.events["a withdrawal empties the account"] += 1
            paid_out = max(self.wealth - fees, 0)
            self.fill({}, self.wealth - paid_out)
            self.deposited -= paid_out
            self.money = 0.0
        else:
            self.flow = amount
            self.money += amount
            self.deposited += amount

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
        taken_up = {asset: kind for asset, kind in self.unfinished.items() if asset not in in_gap or not kind}
        self.unfinished = {asset: kind for asset, kind in self.unfinished.items() if asset not in taken_up}
        self.forced = any(taken_up.values())
        self.due = bool(scheduled or back or taken_up)
        may_rebalance = self.close == self.first_purchase or not self.terms.no_sell
        if not ((scheduled or back or self.forced) and may_rebalance and self.rebalance(self.target())):
            self.settle()

    def note_repeat(self, back, in_gap):
        self.events["a trade is done again"] += 1
        if back <= set(self.exchange.having(self.close, "lost")):
            self.events["a trade is done again at a total loss"] += 1
        if in_gap - self.awaited:
            self.events["a repeat finds another asset without a quote"] += 1

    def earmarks(self, target):
        """The money that is not invested, shared afresh among the assets with no quote."""
        lacks = {
            asset: max(target[asset] * self.wealth - held, 0) for asset, held in self.values("gap").items()
        }
        amount = min(self.money, sum(lacks.values()))
        return shared_out(amount, lacks) if amount > DUST * self.wealth else {}

    def within_mandate(self, aims, earmarked):
        """Amounts for the quoted assets, projected around those with no quote."""
        if not self.mandate:
            return aims
        frozen = {asset: held + earmarked.get(asset, 0) for asset, held in self.values("gap").items()}
        weights = self.mandate.project_around(self.as_weights(aims), self.as_weights(frozen))
        return {asset: weight * self.wealth for asset, weight in weights.items()}

    def rebalance(self, target):
        """Whether it happened."""
        held, earmarked = self.values("quoted") | self.for_sale(), self.earmarks(target)
        wanted = {asset: target[asset] for asset in self.exchange.having(self.close, "quoted")}
        if not any(wanted.values()):
            self.events["the target has no weight on a quoted asset"] += 1
            if self.close == self.first_purchase:
                self.earmarked = earmarked
            return False
        everything = sum(held.values()) + self.money
        if everything - sum(earmarked.values()) <= DUST * self.wealth:
            self.events["everything is frozen"] += 1
            self.earmarked = earmarked
            return False
        aims = self.within_mandate(shared_out(everything - sum(earmarked.values()), wanted), earmarked)
        capped = False
        if self.close > self.first_purchase:
            largest_move = max(abs(aims.get(asset, 0) - value) for asset, value in held.items())
            if self.terms.band and not self.forced and largest_move <= self.terms.band * self.wealth:
                self.events["the band stops a trade"] += 1
                return False
            if self.terms.max_turnover is not None:
                aims, earmarked, capped = self.capped(aims, earmarked)
        if earmarked:
            self.events["a rebalance earmarks money"] += 1
        if any(self.for_sale().values()):
            self.events["a scheduled trade includes a forced sale"] += 1
        self.execute(aims, earmarked, payers=aims, rebalances=True)
        if not capped and not self.values("gap"):
            self.within_limits.append(self.close)
        return True

    def capped(self, aims, earmarked):
        """The aims and earmarks, moved only as far as the cap on turnover allows, and whether it binds."""
        placed, waiting = self.placed()
        idle_change = (
            sum(aims.values()) + sum(earmarked.values()) - sum(placed.values()) - sum(waiting.values())
        )
        distance = sum(abs(aims[asset] - placed[asset]) for asset in aims) + abs(idle_change)
        distance += sum(abs(earmarked.get(asset, 0) - waiting.get(asset, 0)) for asset in earmarked | waiting)
        if distance / 2 <= self.terms.max_turnover * self.wealth:
            return aims, earmarked, False
        self.events["the cap on turnover binds"] += 1
        step = self.terms.max_turnover * self.wealth / (distance / 2)

        def between(old, new):
            return {asset: (1 - step) * old.get(asset, 0) + step * new.get(asset, 0) for asset in old | new}

        return between(placed, aims), between(waiting, earmarked), True

    def proceeds(self):
        """Of forced sales, with the money that is earmarked for assets that are gone."""
        listed = self.exchange.listed(self.close)
        freed = sum(amount for asset, amount in self.earmarked.items() if asset not in listed)
        return sum(self.for_sale().values()) + freed

    def new_money(self):
        """Negative if a withdrawal is more than the left-over money."""
        loose = self.money - sum(self.earmarked.values())
        if (self.flow > 0 or self.due or loose < 0) and abs(loose) > DUST * self.wealth:
            return loose
        return 0.0

    def placed(self):
        """The quoted holdings and the earmarks, before fees, once all that cannot wait is placed."""
        aims, waiting = self.reinvested()
        amount = self.new_money()
        if amount > 0:
            return self.paid_in(amount, aims, waiting)
        if amount < 0:
            return self.paid_out(-amount, aims, waiting)
        return aims, waiting

    def paid_in(self, amount, aims, waiting):
        if not self.flow:
            self.events["left-over money counts as new"] += 1
        held = aims | {asset: value + waiting[asset] for asset, value in self.values("gap").items()}
        if self.pro_rata and any(held.values()):
            parts = shared_out(amount, held)
        else:
            target = self.target()
            parts = shared_out(amount, {a: max(target[a] * self.wealth - held[a], 0) for a in held})
        if any(parts[asset] for asset in waiting):
            self.events["new money is earmarked"] += 1
        return {a: aims[a] + parts[a] for a in aims}, {a: waiting[a] + parts[a] for a in waiting}

    def paid_out(self, amount, aims, waiting):
        if earmarked := sum(waiting.values()):
            self.events["a withdrawal takes earmarked money"] += 1
            waiting = shared_out(max(earmarked - amount, 0), waiting)
            amount -= earmarked
        if amount <= 0:
            return aims, waiting
        if not self.pro_rata:
            target = self.target()
            excess = {asset: max(aim - target[asset] * self.wealth, 0) for asset, aim in aims.items()}
            if sum(excess.values()) >= amount:
                sales = shared_out(amount, excess)
                return {asset: aim - sales[asset] for asset, aim in aims.items()}, waiting
            amount -= sum(excess.values())
            aims = {asset: aim - excess[asset] for asset, aim in aims.items()}
        return shared_out(sum(aims.values()) - amount, aims), waiting

    def reinvested(self):
        """The quoted holdings and the earmarks, once earmarked money and forced sales are placed."""
        aims = {asset: held + self.earmarked.get(asset, 0) for asset, held in self.values("quoted").items()}
        waiting = {asset: self.earmarked.get(asset, 0) for asset in self.values("gap")}
        if not (proceeds := self.proceeds()):
            return aims, waiting
        target = self.target()
        wanted = {asset: target[asset] for asset in aims}
        if any(self.values("quoted").values()):
            self.events["proceeds go to the holdings"] += 1
            more = shared_out(proceeds, self.values("quoted"))
            return {asset: aims[asset] + more[asset] for asset in aims}, waiting
        if any(wanted.values()):
            self.events["proceeds go to the targets"] += 1
            more = shared_out(proceeds, wanted)
            return {asset: aims[asset] + more[asset] for asset in aims}, waiting
        self.events["proceeds are earmarked"] += 1
        more = shared_out(proceeds, {asset: target[asset] for asset in waiting})
        return aims, {asset: waiting[asset] + more[asset] for asset in waiting}

    def settle(self):
        """What is traded with no rebalance: forced sales, earmarked money, deposits and withdrawals."""
        arrived = any(self.earmarked.get(asset) for asset in self.values("quoted"))
        if not (arrived or self.proceeds() or self.new_money()):
            return
        if arrived:
            self.events["earmarked money buys its asset"] += 1
        if any(self.values("outside").values()):
            self.events["a leaver is sold between rebalances"] += 1
        broker, (aims, waiting) = self.broker(), self.placed()
        if self.mandate and self.proceeds() and any(aims.values()) and not self.terms.no_sell:
            aims, capped = self.within_mandate(aims, waiting), False
            if self.terms.max_turnover is not None:
                aims, waiting, capped = self.capped(aims, waiting)
            if not capped and not self.values("gap"):
                self.within_limits.append(self.close)
            self.execute(aims, waiting, payers=aims, rebalances=True)
        elif self.flow < 0 and any(sales := broker.sales(aims).values()):
            payers = {asset: min(sale, aims[asset]) for asset, sale in zip(aims, sales, strict=True)}
            if sum(payers.values()) < 2 * broker.fee(aims):
                payers = aims
            self.execute(aims, waiting, payers)
        else:
            self.execute(aims, waiting, broker.purchases(aims))

    def execute(self, aims, earmarked, payers, rebalances=False):
        """Trade towards the aims. The fee comes from the payers, in proportion."""
        broker = self.broker()
        after, fee, self.earmarked = broker.orders(aims, earmarked, payers, self.money)
        self.unfinished |= dict.fromkeys(broker.too_large(aims), rebalances)
        lacking = sum(after.values()) + fee - sum(broker.held.values()) - self.money
        if self.flow < 0 and self.terms.max_participation and lacking > DUST * self.wealth:
            self.events["a part of a withdrawal waits for its sales"] += 1
            self.owed += lacking
            self.money += lacking
            self.deposited += lacking
        self.fill(after, fee)

    def fill(self, aims, fee):
        """Buy and sell until each asset that can be traded is worth its aim."""
        broker, wealth = self.broker(), self.wealth
        orders = {asset: aims.get(asset, 0) - value for asset, value in broker.held.items()}
        invested = max(sum(orders.values()) + fee, 0)
        traded = sum(abs(orders[asset]) for asset in orders if asset != CASH)
        self.turnover += max(traded - invested, 0) / 2 / wealth
        self.kept *= 1 - fee / wealth
        self.money -= sum(orders.values()) + fee
        if abs(self.money) < DUST * wealth:
            self.money = 0.0
        fees = broker.fees(aims)
        for asset, price in broker.prices.items():
            if abs(orders[asset]) > DUST * wealth:
                cost = fee * fees[asset] / sum(fees.values()) if fees.get(asset) else 0.0
                self.trades.append(
                    (self.exchange.dates[self.close], asset, orders[asset] / price, price, cost)
                )
            self.shares[asset] = aims[asset] / price if asset in aims else 0.0


class Record(NamedTuple):
    wealth: pd.Series  # at each close, before trading
    weights: pd.DataFrame  # after trading, dated by the close that ends the period
    turnover: float
    annual_turnover: float
    costs: float
    within_limits: dict[int, list]  # rows of `weights`, with the assets that are listed there
    events: Counter
    value: pd.Series  # at each close, after its deposit and trades
    deposited: pd.Series
    trades: pd.DataFrame


def backtest(prices, strategy, terms, pro_rata=False):
    """`strategy` is a rule or a DataFrame of weights."""
    events = Counter()
    exchange = Exchange(prices, terms, events)
    plan = (TablePlan if isinstance(strategy, pd.DataFrame) else RulePlan)(strategy, exchange, terms)
    account = Account(exchange, terms, plan, plan.first_purchase, events, pro_rata)
    paper = Account(exchange, terms, plan, 0, Counter(), pro_rata)  # a rule sees this until the money goes in

    last, wealth, weights = len(exchange.dates) - 1, [], []
    due, value, deposited = deposits(terms.deposit, exchange, plan.start), [], []
    growth = 1.0  # before fees
    for close in range(last + 1):
        account.close = paper.close = close
        if close > plan.start and value[-1]:
            growth *= account.wealth / value[-1]
        if close > 0:
            held = paper.weights if close <= plan.start else account.weights
            plan.observe(close, held, growth * account.kept)
        if close < plan.start:
            if isinstance(plan, RulePlan):
                paper.trade_if_due()
            continue
        wealth.append(growth * account.kept)
        if close < last:
            account.receive(due[close])
            account.trade_if_due()
            weights.append(account.weights)
        value.append(account.wealth)
        deposited.append(account.deposited)

    dates = exchange.dates[plan.start :]
    return Record(
        wealth=pd.Series(wealth, dates),
        weights=pd.DataFrame(weights, dates[1:], exchange.assets),
        turnover=account.turnover / len(weights),
        annual_turnover=account.turnover / ((dates[-1] - dates[0]) / YEAR),
        costs=1 - account.kept,
        within_limits={close - plan.start: exchange.listed(close) for close in account.within_limits},
        events=events,
        value=pd.Series(value, dates),
        deposited=pd.Series(deposited, dates),
        trades=pd.DataFrame(account.trades, columns=["date", "asset", "shares", "price", "cost"]),
    )
