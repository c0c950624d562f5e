"""The ledger's side in money: the balance, what is paid in and out, and the record of orders."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Flags, Floats
from portfolio.errors import SettingError
from portfolio.ledger.deposits import deposit_schedule
from portfolio.ledger.position import Position, Terms
from portfolio.market.listings import GAP
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import fill, scale
from portfolio.settings import Trading
from portfolio.settings.trading import ACCOUNT

DUST = 1e-12  # of wealth: less than this is rounding


class Statement(NamedTuple):
    """By close, in money."""

    value: Floats  # after the close's deposit and trades
    paid_in: Floats  # without the capital
    shares: Floats  # bought, or sold if negative, of each asset
    commissions: Floats  # for each order


class Account(NamedTuple):
    capital: float
    commission: float
    min_trade: float
    whole_shares: bool
    prices: Floats
    deposits: Floats
    balance: Floats  # one cell: the wealth that the position's amounts are shares of
    owed: Floats  # one cell: a withdrawal that waits for quotes
    has_traded: Flags  # one cell
    statement: Statement


def new_account(market: Market, trading: Trading, first: int) -> Account | None:
    if trading.capital is None:
        for name in ACCOUNT:
            if getattr(trading, name):
                raise SettingError(
                    t"{Trading.declared()[name].flags[-1]} needs money. Add {Flag('--capital', '10000')}."
                )
        return None
    if trading.commission and trading.commission >= trading.capital > 0:
        raise SettingError(
            t"One commission of {trading.commission:,.10g} would take all the capital of "
            t"{trading.capital:,.10g}. Lower {Flag('--commission')}, or raise {Flag('--capital')}."
        )
    if trading.whole_shares and market.origin.quotes.kind != "prices":
        raise SettingError(
            t"{Flag('--whole-shares', True)} needs prices, and this data holds ratios or returns. Leave it "
            t"out."
        )
    value, paid_in, commissions = np.zeros((3, market.periods + 1))
    return Account(
        trading.capital,
        trading.commission or 0.0,
        trading.min_trade or 0.0,
        bool(trading.whole_shares),
        market.prices,
        deposit_schedule(market, trading.deposit, first),
        np.array([trading.capital]),
        np.zeros(1),
        np.zeros(1, dtype=np.bool_),
        Statement(value, paid_in, np.zeros(market.status.shape), commissions),
    )


@kernel
def pay_in(account: Account, close: int, flow: float) -> None:
    account.balance[0] += flow
    account.statement.paid_in[close] = flow


@kernel
def hold_money(account: Account, close: int, buys: bool) -> None:
    """A close at which nothing is invested yet, or any more."""
    if buys:
        if account.has_traded[0]:  # that was on paper
            account.balance[0], account.owed[0] = account.capital, 0.0
        account.has_traded[0] = True
    if buys or account.balance[0] > 0.0:
        pay_in(account, close, max(account.deposits[close], -account.balance[0]))
    note_value(account, close, 1.0, 1.0)


@kernel
def note_value(account: Account, close: int, kept: float, growth: float) -> None:
    """Record the value after this close's fees, and carry the balance to the next."""
    value = account.statement.value
    value[close] = account.balance[0] * kept
    account.balance[0] *= growth
    if close + 1 < len(value):
        value[close + 1] = account.balance[0]


@kernel
def take_flow(account: Account, position: Position, terms: Terms, status: Codes, close: int) -> float:
    """Pay in what is due, and return it as a share of the new wealth; minus infinity if it is too much."""
    flow, balance = account.deposits[close] + account.owed[0], account.balance[0]
    account.owed[0] = 0.0
    if flow < 0.0:
        frozen, fees = _liquidation(account, position, terms, terms.rates, status)
        if -flow >= balance * (1.0 - frozen - fees - DUST):
            if frozen == 0.0:
                return -np.inf
            account.owed[0], flow = flow, 0.0
    if flow == 0.0:
        return 0.0
    pay_in(account, close, flow)
    kept = balance / account.balance[0]
    scale(position.holdings, kept)
    scale(position.earmarks, kept)
    position.uninvested[0] *= kept
    return flow / account.balance[0]


@kernel
def record_orders(account: Account, close: int, terms: Terms, after: Floats, before: Floats) -> None:
    shares, prices, balance = account.statement.shares[close], account.prices[close], account.balance[0]
    for i in range(len(after)):
        shares[i] = (after[i] - before[i]) * balance / prices[i] if abs(after[i] - before[i]) > DUST else 0.0
    if account.whole_shares:
        for i in range(terms.risky):
            shares[i] = np.rint(shares[i]) if abs(shares[i] - np.rint(shares[i])) < 1e-6 else shares[i]


@kernel
def close_out(account: Account, position: Position, terms: Terms, status: Codes, close: int) -> float:
    """Sell everything, and pay out what the fees leave. Returns their share."""
    balance, holdings, orders = account.balance[0], position.holdings, 0
    _, fees = _liquidation(account, position, terms, terms.rates, status)
    fill(position.earmarks, 0.0)
    record_orders(account, close, terms, position.earmarks, holdings)  # nothing is held after
    for i in range(terms.risky):
        orders += holdings[i] > DUST
    account.statement.commissions[close] = account.commission - max(fees - 1.0, 0.0) * balance / max(
        orders, 1
    )
    pay_in(account, close, -balance * max(1.0 - fees, 0.0))
    fill(holdings, 0.0)
    account.balance[0] = position.uninvested[0] = 0.0
    return min(fees, 1.0)


@kernel
def _liquidation(
    account: Account, position: Position, terms: Terms, rates: Floats, status: Codes
) -> tuple[float, float]:
    """The share of wealth that cannot be sold, and what selling the rest would cost."""
    frozen, fees = 0.0, 0.0
    for i in range(terms.risky):
        if status[i] == GAP:
            frozen += position.holdings[i]
        elif position.holdings[i] > DUST:
            fees += rates[i] * position.holdings[i] + account.commission / account.balance[0]
    return frozen, fees
