"""The ledger's side in money: the balance, what is paid in and out, and the record of orders."""

from typing import Literal, NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.errors import SettingError
from portfolio.ledger.book import Statement
from portfolio.ledger.costs import Costs, order_fee
from portfolio.ledger.deposits import deposit_schedule
from portfolio.ledger.impact import Impact, impact_rate, largest_order
from portfolio.ledger.position import DUST, Position
from portfolio.market.listings import GAP, QUOTED
from portfolio.market.market import Market
from portfolio.market.traded import traded_prices
from portfolio.messages import Flag
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import fill, plus, scale
from portfolio.settings import Trading
from portfolio.settings.trading import ACCOUNT


class Account(NamedTuple):
    capital: float
    min_trade: float
    whole_shares: Literal[True] | None  # not False, so that fractions need no rounding to be compiled
    deposits: Floats  # by close
    balance: Floats  # one cell: the wealth that the position's amounts are shares of
    owed: Floats  # one cell: a withdrawal that waits for quotes, as a negative amount
    statement: Statement


class Liquidation(NamedTuple):
    """Selling everything, as shares of wealth."""

    frozen: float  # what has no quote
    fees: float  # on the rest
    too_large: float  # what is past the largest order that one close allows


def backtest_account(market: Market, trading: Trading, first: int) -> Account | None:
    """The account that these terms ask for, if any. It opens at close `first`."""
    if trading.capital is None:
        for name in ACCOUNT:
            if getattr(trading, name):
                option = Flag(Trading.declared()[name].flags[-1])
                raise SettingError(t"{option} needs money. Add {Flag('--capital', 10000)}.")
        return None
    market.require_one_currency("An account")
    deposits = deposit_schedule(market, trading, first)
    opening = trading.capital + deposits[first]
    if opening <= 0:
        raise SettingError(
            t"The withdrawal on {market.label(first)} would take all the capital before it is invested. "
            t"Raise {Flag('--capital')}, or withdraw less."
        )
    if trading.commission and trading.commission >= opening:
        raise SettingError(
            t"One commission of {trading.commission:,.10g} would take all the capital of {opening:,.10g}. "
            t"Lower {Flag('--commission')}, or raise {Flag('--capital')}."
        )
    if trading.whole_shares and market.origin.quotes.kind != "prices":
        raise SettingError(
            t"{Flag('--whole-shares', True)} needs prices, and this data holds ratios or returns. "
            t"Leave it out."
        )
    prices = traded_prices(market) if trading.whole_shares else market.prices
    account = new_account(trading, trading.capital, deposits, prices)
    account.balance[0] = trading.capital or opening  # on paper, until it opens
    return account


def new_account(trading: Trading, capital: float, deposits: Floats, prices: Floats) -> Account:
    """`deposits` and `prices` have a row for each close."""
    statement = Statement(
        value=np.zeros(len(prices)),
        paid_in=np.zeros(len(prices)),
        prices=prices,
        shares=np.zeros(prices.shape),
        fees=np.zeros(prices.shape),
        impact=np.zeros(len(prices)),
    )
    return Account(
        capital=capital,
        min_trade=trading.min_trade or 0.0,
        whole_shares=trading.whole_shares or None,
        deposits=deposits,
        balance=np.array([capital]),
        owed=np.zeros(1),
        statement=statement,
    )


@kernel
def hold_money(account: Account, close: int, opens: bool) -> None:
    """A close at which nothing is invested yet, or any more. The real money comes in where it `opens`."""
    if opens:
        account.balance[0] = account.capital
        account.owed[0] = 0.0
    if opens or account.balance[0] > 0.0:
        _pay_in(account, close, max(account.deposits[close], -account.balance[0]))
    record_value(account, close, 1.0, 1.0)


@kernel
def take_flow(account: Account, position: Position, close: int, flow: float) -> float:
    """Pay money in or out, and return it as a share of the new wealth."""
    before = account.balance[0]
    _pay_in(account, close, flow)
    kept = before / account.balance[0]
    scale(position.holdings, kept)
    scale(position.earmarks, kept)
    position.uninvested[0] *= kept
    return flow / account.balance[0]


@kernel
def liquidation(account: Account, position: Position, costs: Costs, status: Codes) -> Liquidation:
    frozen = 0.0
    fees = 0.0
    too_large = 0.0
    for i in range(len(costs.rates)):
        if status[i] == QUOTED:
            too_large += max(position.holdings[i] - largest_order(costs.impact, i, account.balance[0]), 0.0)
        if status[i] == GAP:
            frozen += position.holdings[i]
        else:
            fees += order_fee(costs, i, position.holdings[i], account.balance[0])
    return Liquidation(frozen, fees, too_large)


@kernel
def close_out(account: Account, position: Position, costs: Costs, close: int, fees: float) -> None:
    """Sell everything, and pay out what these fees leave."""
    fill(position.earmarks, 0.0)
    nothing = position.earmarks
    record_orders(account, costs, close, position.holdings, nothing, 1.0 / max(fees, 1.0))
    _pay_in(account, close, -account.balance[0] * max(1.0 - fees, 0.0))
    account.balance[0] = 0.0
    fill(position.holdings, 0.0)
    position.uninvested[0] = 0.0
    position.is_invested[0] = False
    record_value(account, close, 0.0, 0.0)


@kernel
def record_orders(
    account: Account, costs: Costs, close: int, held: Floats, after: Floats, paid: float
) -> None:
    """Those that turn `held` into `after`. `paid` is the part of their fees that there was money for."""
    balance = account.balance[0]
    prices = account.statement.prices[close]
    shares = account.statement.shares[close]
    fees = account.statement.fees[close]
    for i in range(len(shares)):
        amount = after[i] - held[i]
        shares[i] = amount * balance / prices[i] if abs(amount) > DUST else 0.0
    if account.whole_shares is not None:
        for i in range(len(costs.rates)):
            shares[i] = np.rint(shares[i]) if abs(shares[i] - np.rint(shares[i])) < 1e-6 else shares[i]
    for i in range(len(costs.rates)):
        size = abs(after[i] - held[i])
        fee = order_fee(costs, i, size, balance)
        fees[i] = paid * fee * balance if size > DUST else 0.0
    account.statement.impact[close] = paid * _impact_paid(costs.impact, held, after, balance) * balance


@kernel
def _impact_paid(impact: Impact | None, held: Floats, after: Floats, balance: float) -> float:
    paid = 0.0
    if impact is not None:
        for i in range(len(impact.rate_per_root)):
            size = abs(after[i] - held[i])
            fee = impact_rate(impact, i, size, balance) * size
            paid = plus(paid, fee if size > DUST else 0.0)
    return paid


@kernel
def record_value(account: Account, close: int, kept: float, growth: float) -> None:
    """Record the value after this close's fees, and carry the balance to the next."""
    value = account.statement.value
    value[close] = account.balance[0] * kept
    account.balance[0] *= growth
    if close + 1 < len(value):
        value[close + 1] = account.balance[0]


@kernel
def _pay_in(account: Account, close: int, flow: float) -> None:
    account.balance[0] += flow
    account.statement.paid_in[close] += flow
