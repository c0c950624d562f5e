"""The engine equals a literal ledger in shares and money, over random markets, rules and terms."""

import dataclasses
import inspect
import re
from collections import Counter
from datetime import datetime, time, timedelta
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import portfolio
from tests import literal_broker, literal_exchange, literal_ledger, literal_mandate
from tests.literal_exchange import Exchange
from tests.literal_ledger import Terms

SEEDS = range(850)
LIMITED = SEEDS[500:740]  # these have position limits
ACCOUNTS = [*SEEDS[250:600], *SEEDS[700:]]  # these are run in money
LARGE = SEEDS[700:]  # and these pay for their size, or have it limited
CALENDARS = [
    *("every", "daily", "weekly", "monthly", "quarterly", "yearly"),
    *("month-end", "quarter-end", "year-end", "never", 2, 7),
]


# Rules. Both ledgers run the same objects.


class Rule:
    def initial_weights(self, n_assets):
        return np.full(n_assets, 1 / n_assets)


class Fixed(Rule):
    def __init__(self, weights):
        self.weights = np.array(weights)

    def initial_weights(self, n_assets):
        return self.weights.copy()

    def update(self, state, ratios, weights, now=None):
        return self.weights.copy()


def jump(ratios, weights):
    """All in one asset, which mostly stays the same. The choice turns on every ratio's digits."""
    draw = int(1e4 * (ratios @ np.sqrt(np.arange(2, len(ratios) + 2))) + 0.5)
    return weights.copy() if draw % 3 else np.eye(len(ratios))[draw // 3 % len(ratios)]


def tilt(ratios, weights):
    scores = np.sqrt(weights) * (0.1 + ratios) ** 4
    return scores / scores.sum()


class Sparse(Rule):
    def initial_weights(self, n_assets):
        return np.eye(n_assets)[1 % n_assets]

    def update(self, state, ratios, weights):
        return jump(ratios, weights)


class Dense(Rule):
    def update(self, state, ratios, weights):
        return tilt(ratios, weights)


def lean_on_holdings(state, ratios, weights, now):
    scores = now.holdings + 0.2 * weights + 0.1 * ratios * now.tradable * min(now.wealth, 2.0)
    return scores / scores.sum()


class Watchful:
    def update(self, state, ratios, weights, now):
        return lean_on_holdings(state, ratios, weights, now)


class CompiledWatchful:
    update = portfolio.compiled(lean_on_holdings)


class Peeking:
    """A rule of three parameters, given a fourth: it reads its holdings, and ignores them."""

    def __init__(self, rule):
        self.rule = rule
        self.initial_weights = rule.initial_weights

    def update(self, state, ratios, weights, now):
        assert now.holdings.sum() <= 1 + 1e-9
        return self.rule.update(state, ratios, weights)


# Random cases


def pick(random, choices):
    return choices[random.integers(len(choices))]


def random_dates(random):
    opening = pd.Timestamp("2019-11-20") + pd.Timedelta(days=int(random.integers(420)))
    closes = random.integers(25, 60)
    span = pick(random, ["daily", "daily", "intraday", "years"])
    if span == "daily":
        steps = np.full(closes, 24)
    elif span == "intraday":
        steps = random.choice([1, 2, 6, 17], closes)
    else:
        steps = 24 * random.integers(1, 45, closes)
    return pd.DatetimeIndex(opening + pd.to_timedelta(steps.cumsum(), unit="h"), name="date")


def random_prices(random):
    """A may close for weekends and halts, but stays listed. Anything can befall the others."""
    dates = random_dates(random)
    closes, names = len(dates), list("ABCDE"[: random.integers(2, 6)])
    levels = 100 * np.exp(random.normal(0, 0.06, (closes, len(names))).cumsum(axis=0))
    holidays = (dates.day_of_week >= 5) | (random.random(closes) < 0.08)
    for name, prices in zip(names, levels.T, strict=True):
        if random.random() < 0.4:
            prices[holidays] = np.nan
        for _ in range(random.integers(3)):
            halt = random.integers(1, closes - 9)
            prices[halt : halt + random.integers(1, 7)] = np.nan
        if random.random() < 0.2:
            prices[-random.integers(1, 3) :] = np.nan
        if name == "A":
            prices[[0, -3]] = 100.0
            continue
        if random.random() < 0.25:
            prices[: random.integers(1, closes // 3)] = pick(random, [np.nan, 0.0])
        end = random.integers(closes // 2, closes - 3)
        fate = pick(random, ["lives", "lives", "delisted", "delisted", "lost"])
        if fate == "delisted":
            prices[end:] = np.nan
        elif fate == "lost":
            prices[end - random.integers(4) : end] = np.nan
            prices[end:] = 0.0
    return pd.DataFrame(levels, dates, names)


def random_terms(random, dates):
    days = pd.date_range(dates[0] - pd.Timedelta(days=1), dates[-1], periods=6).normalize().unique()
    dated_rates = {day.to_pydatetime(): random.integers(-100, 900) / 1e4 for day in days}
    trade_from = pd.Timestamp(dates[random.integers(len(dates) // 2)]).normalize().to_pydatetime()
    return Terms(
        cost=pick(random, [0.0, 0.001, 0.02]),
        rebalance=pick(random, CALENDARS),
        lag=pick(random, [0, 0, 1, 3]),
        band=pick(random, [0.0, 0.0, 0.013, 0.17]),
        cash=pick(random, [None, None, 0.04, dated_rates]),
        delisted=pick(random, ["sell", "sell", "zero"]),
        trade_from=pick(random, [None, None, trade_from]),
    )


def random_universe(random, exchange):
    """A is always a member. Spells start at a close, and end at one, between two, or with a day."""
    spells, dates = (
        [("A", None, None), ("GONE", None, exchange.dates[0] - timedelta(days=400))],
        exchange.dates,
    )
    for asset in exchange.stocks[1:]:
        edges = np.sort(random.choice(len(dates), 2 * pick(random, [0, 1, 2, 3, 3]), replace=False))
        for first, last in edges.reshape(-1, 2):
            if any(asset in exchange.listed(close) for close in range(first, last)):
                day = datetime.combine(dates[last], time())
                start = pick(random, [dates[first], None]) if first == edges[0] else dates[first]
                end = pick(random, [dates[last], dates[last] + timedelta(minutes=30), day])
                spells.append((asset, start, pick(random, [end, None]) if last == edges[-1] else end))
    return spells


def random_limits(random, exchange, terms):
    """Caps, floors and two groups that may overlap, drawn until they can be met at every close."""
    stocks = exchange.stocks
    listings = {tuple(exchange.listed(close)) for close in range(len(exchange.dates))} | {
        tuple(exchange.assets)
    }
    throughout = [asset for asset in exchange.assets if all(asset in listed for listed in listings)]
    while True:
        groups = {name: list(random_weights(random, stocks)) for name in ("G", "H")} | {"All": stocks}
        names = [None, "G", "H", pick(random, throughout)]
        caps = {name: int(random.integers(25, 101)) / 100 for name in names if random.random() < 0.6}
        floors = {name: int(random.integers(1, 18)) / 100 for name in names if random.random() < 0.4}
        limited = dataclasses.replace(
            terms, max_weight=caps or None, min_weight=floors or None, groups=groups
        )
        mandate = limited.mandate(Counter())
        if mandate and all(mandate.project(dict.fromkeys(listed, 1 / len(listed))) for listed in listings):
            return limited


def random_account(random, exchange, terms):
    """Some withdrawals are small, and some empty the account."""
    dates = exchange.dates
    sizes = pick(random, [[503, 2011], [503, -307, -1709], [907, -4001, -6007]])
    dated = {
        dates[close] - pick(random, [timedelta(0), timedelta(minutes=30)]): float(pick(random, sizes))
        for close in sorted(set(random.integers(len(dates), size=12)))
    }
    recurring = f"{pick(random, sizes)}/{pick(random, ['week', 'week', 'month', 'quarter', 'year'])}"
    costs = {asset: int(random.integers(150)) / 1e4 for asset in random_weights(random, exchange.stocks)}
    return dataclasses.replace(
        terms,
        capital=10_037.0,
        deposit=pick(random, [None, recurring, recurring, dated, dated]),
        costs=pick(random, [None, costs]),
        commission=pick(random, [0.0, 0.0, 1.0, 7.0]),
        min_trade=pick(random, [0.0, 0.0, 190.0]),
        whole_shares=pick(random, [False, False, True]),
        no_sell=pick(random, [False, False, False, True]),
    )


def random_liquidity(random, prices, terms):
    """The account's 10,000 are near a day's volume. Some volumes are zero."""
    volumes = pd.DataFrame(np.exp(random.normal(10, 1, prices.shape)), prices.index, prices.columns)
    volumes = volumes.where(prices > 0)
    if terms.universe is None:
        volumes = volumes.mask(
            (random.random(prices.shape) < 0.1) & (prices.notna() & (prices > 0)).cumsum().gt(12), 0.0
        )
    impact, participation = pick(random, [(1.0, None), (0.5, 0.03), (None, 0.01), (1.0, 0.1)])
    return dataclasses.replace(terms, volumes=volumes, impact=impact, max_participation=participation)


def random_weights(random, assets):
    """On some of the assets."""
    chosen = random.choice(assets, random.integers(1, len(assets) + 1), replace=False)
    return dict(zip(map(str, chosen), random.dirichlet(np.ones(len(chosen))).tolist(), strict=True))


def random_table(random, exchange, terms):
    """Rows fall on closes and between them. Some need rescaling, and some leave a part in cash."""
    first, dates = random.integers(len(exchange.dates) // 3), exchange.dates
    start = exchange.first_close_from(terms.trade_from or dates[0])
    rows = {}
    for close in [first, *random.integers(first + 1, len(dates), 6)]:
        date = dates[close]
        if close > 0:
            date -= (date - dates[close - 1]) * pick(random, [0, 0, 0.5])
        traded_at = min(max(close + terms.lag, start), len(dates) - 1)
        listed = set(exchange.stocks) & set(exchange.listed(close)) & set(exchange.listed(traded_at))
        total = pick(random, [1, 1, 0.997, 1.003, 0.7 if "cash" in exchange.assets else 1])
        rows[date] = {asset: total * part for asset, part in random_weights(random, sorted(listed)).items()}
    return pd.DataFrame(list(rows.values()), list(rows)).sort_index()


class Case(NamedTuple):
    prices: pd.DataFrame
    terms: Terms
    strategy: object  # for the engine
    expected: literal_ledger.Record


@cache
def random_case(seed):
    random = np.random.default_rng(seed)
    prices = random_prices(random)
    terms = random_terms(random, Exchange(prices, Terms(), Counter()).dates)
    if random.random() < 0.3:
        terms = dataclasses.replace(
            terms, universe=random_universe(random, Exchange(prices, terms, Counter()))
        )
    exchange = Exchange(prices, terms, Counter())
    if seed in LIMITED:
        terms = random_limits(random, exchange, terms)
    terms = dataclasses.replace(terms, max_turnover=pick(random, [None, None, None, 0.03, 0.21]))
    assets = exchange.assets

    kind = pick(random, ["crp", "bah", "named", "sparse", "sparse", "dense", "watchful", "compiled", "table"])
    if kind in ("crp", "bah"):
        strategy, literal = kind, Fixed([1 / len(assets)] * len(assets))
    elif kind == "named":
        throughout = [a for a in assets if all(a in exchange.listed(c) for c in range(len(exchange.dates)))]
        weights = random_weights(random, throughout or ["A"])
        strategy = pick(random, ["crp:", "bah:"]) + ",".join(f"{a}={w!r}" for a, w in weights.items())
        literal = Fixed([weights.get(asset, 0.0) for asset in assets])
    elif kind in ("sparse", "dense"):
        strategy = Sparse() if kind == "sparse" else Dense()
        literal = Peeking(strategy)
    elif kind in ("watchful", "compiled"):
        strategy, literal = (Watchful() if kind == "watchful" else CompiledWatchful()), Watchful()
    else:
        strategy = literal = random_table(random, exchange, terms)
    if seed in ACCOUNTS:
        terms = random_account(random, exchange, terms)
    if seed in LARGE:
        terms = random_liquidity(random, prices, terms)
    literal_terms, holds = terms, isinstance(strategy, str) and strategy.startswith("bah")
    if holds:
        literal_terms = dataclasses.replace(
            terms, rebalance="never", max_weight=None, min_weight=None, max_turnover=None
        )
    return Case(prices, terms, strategy, literal_ledger.backtest(prices, literal, literal_terms, holds))


def run_engine(prices, strategy, terms):
    options = dataclasses.asdict(terms) | {"cost": f"{terms.cost:%}"}
    if isinstance(terms.cash, dict):
        options["cash"] = 100 * pd.Series(terms.cash, name="rate")
    if isinstance(terms.deposit, dict):
        options["deposit"] = pd.Series(terms.deposit)
    if terms.costs:
        rates = {asset: f"{1e4 * rate:.0f}bp" for asset, rate in terms.costs.items()}
        options["costs"] = pd.Series(rates) if terms.commission else rates
    if terms.trade_from:
        options["trade_from"] = f"{terms.trade_from:%Y-%m-%d}"
    if terms.universe:
        options["universe"] = pd.DataFrame(terms.universe, columns=["asset", "start", "end"])
    if terms.groups:
        options["groups"] = pd.DataFrame(
            [(a, name) for name, members in terms.groups.items() for a in members]
        )
    if terms.max_turnover:
        options["max_turnover"] = f"{terms.max_turnover:%}"
    for side in ("max_weight", "min_weight"):
        if bounds := options[side]:
            options[side] = [f"{name}={bound:%}" if name else f"{bound:%}" for name, bound in bounds.items()]
    market = portfolio.Market.from_prices(prices, allow_jumps=True, volumes=options.pop("volumes"))
    return portfolio.backtest(market, strategy, regret_points=2, **options)


def assert_close(found, expected, margin):
    assert list(found.index) == list(expected.index)
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=margin)


def assert_within_limits(weights, terms, rows):
    """`rows` has the listed assets of each trade that met neither a frozen asset nor the cap on turnover."""
    for row in rows:
        held = weights.iloc[row]
        assert held.sum() == pytest.approx(1, abs=1e-9)
        for members, low, high in terms.mandate(Counter()).limits(rows[row]):
            assert low - 1e-9 <= held[list(members)].sum() <= high + 1e-9, (row, members)


@pytest.mark.parametrize("seed", [seed for seed in SEEDS if seed not in ACCOUNTS])
def test_engine_equals_the_literal_ledger(seed):
    prices, terms, strategy, expected = random_case(seed)
    result = run_engine(prices, strategy, terms)
    margin = 1e-9 if seed in LIMITED else 1e-12  # as near as the literal projections meet their limits
    assert_close(result.wealth, expected.wealth, margin)
    assert_close(result.weights, expected.weights, margin)
    summary = result.summary()
    for figure in ("turnover", "annual_turnover", "costs"):
        assert summary[figure] == pytest.approx(getattr(expected, figure), rel=1e-9, abs=10 * margin), figure
    if seed in LIMITED and not str(strategy).startswith("bah"):
        assert_within_limits(result.weights, terms, expected.within_limits)


def assert_trades_replay(result, exchange, terms):
    """The trade list, the prices and the deposits are enough to give the value."""
    shares, money, paid_in = Counter(), 0.0, 0.0
    by_date = dict(list(result.trades.groupby("date")))
    margin = 1e-9 * terms.capital
    for date, value in result.value.items():
        close = exchange.dates.index(date)
        money += result.deposited[date] - paid_in
        paid_in = result.deposited[date]
        for trade in by_date.pop(date).itertuples() if date in by_date else ():
            status, price = exchange.quotes[trade.asset][close]
            assert status in ("quoted", "delisted", "outside")
            assert trade.price == pytest.approx(price, rel=1e-9)
            shares[trade.asset] += trade.shares
            money -= trade.shares * price + trade.cost
            if terms.whole_shares and trade.asset != "cash":
                assert trade.shares == round(trade.shares)
        held = [count * exchange.price(asset, close) for asset, count in shares.items()]
        assert min([money, *held]) >= -margin, date
        assert money + sum(held) == pytest.approx(value, abs=margin), date
    assert not by_date


@pytest.mark.parametrize("seed", ACCOUNTS)
def test_an_account_equals_the_literal_ledger(seed):
    prices, terms, strategy, expected = random_case(seed)
    result = run_engine(prices, strategy, terms)
    exchange = Exchange(prices, terms, Counter())
    assert_trades_replay(result, exchange, terms)

    margin = 1e-9 * terms.capital
    assert_close(result.value, expected.value, margin)
    assert_close(result.deposited, expected.deposited, margin)
    assert_close(result.wealth, expected.wealth, 1e-9)
    found, wanted = (t.set_index(["date", "asset"]) for t in (result.trades, expected.trades))
    for column in ("shares", "cost"):
        assert (found[column].sub(wanted[column], fill_value=0).abs() <= margin).all(), column

    for trade in result.trades.itertuples() if terms.max_participation else ():
        close = exchange.dates.index(trade.date)
        if trade.asset in set(exchange.having(close, "quoted")) - {"cash"}:
            most = terms.max_participation * exchange.usual_volume(trade.asset, close)
            assert abs(trade.shares) * trade.price <= most + margin

    account, empty = result.summary()["account"], expected.value.index[expected.value == 0]
    assert account["value"] == pytest.approx(expected.value.iloc[-1], abs=margin)
    assert account["deposited"] == pytest.approx(expected.deposited.iloc[-1], abs=margin)
    assert account["fees"] == pytest.approx(expected.trades["cost"].sum(), abs=margin)
    assert account["orders"] == (expected.trades["asset"] != "cash").sum()
    ran_dry = account["ran_dry"] and pd.Timestamp(account["ran_dry"])
    assert ran_dry == min(empty, default=None)


def test_the_cases_reach_every_rare_branch():
    source = "".join(
        map(inspect.getsource, (literal_ledger, literal_mandate, literal_broker, literal_exchange))
    )
    branches = set(re.findall(r'events\["(.+?)"\] \+= 1', source))
    reached = Counter(event for seed in SEEDS for event in random_case(seed).expected.events)
    assert set(reached) == branches
    assert min(reached.values()) >= 3, reached


@pytest.mark.parametrize("rule", [Sparse(), Dense()], ids=["sparse", "dense"])
@pytest.mark.parametrize("seed", [*SEEDS[:15], *ACCOUNTS[:15], *LIMITED[90:110]])
def test_replayed_targets_equal_deciding_beside_the_ledger(seed, rule):
    prices, terms, *_ = random_case(seed)
    replayed, stepped = run_engine(prices, rule, terms), run_engine(prices, Peeking(rule), terms)
    for table in ("wealth", "weights", "targets"):
        assert getattr(replayed, table).equals(getattr(stepped, table)), table
    for figure in ("turnover", "costs", "regret", "net_regret"):
        np.testing.assert_equal(replayed.summary()[figure], stepped.summary()[figure], figure)
