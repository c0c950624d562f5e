"""The ledger's door: open one from nothing or from real holdings, advance it, and read its book."""

from typing import NamedTuple, Self

import numpy as np

from portfolio.arrays import Codes, Floats, frozen
from portfolio.feasible.mandate import Mandate
from portfolio.ledger.account import backtest_account, new_account
from portfolio.ledger.book import Book
from portfolio.ledger.compliance import new_compliance
from portfolio.ledger.position import Position
from portfolio.ledger.schedule import FIRST_PURCHASE, NO_TRADE, SCHEDULED
from portfolio.ledger.settling import settle
from portfolio.ledger.state import Rules, State, new_state, new_workspace
from portfolio.market.listings import DISRUPTED
from portfolio.market.market import Market
from portfolio.numerics.compiler import compiled


class RealHoldings(NamedTuple):
    """An account as it stands before a close's deposit and trade, in money."""

    values: Floats
    money: float  # left over from earlier trades. Unlike a deposit, it waits for the next one
    earmarks: Floats  # the part of that money which waits for each asset's next quote
    postponed: Codes  # for each asset, the trade that was put off

    @property
    def total(self) -> float:
        return float(self.values.sum()) + self.money


class RealClose(NamedTuple):
    """The close at which real holdings are traded."""

    prices: Floats
    status: Codes
    deposit: float
    rebalances: bool


class Ledger:
    """`state` is only for compiled loops to hand back, to `settle` and `expected_holdings`."""

    def __init__(self, state: State) -> None:
        self.state = state

    @classmethod
    def open(
        cls,
        market: Market,
        rules: Rules,
        schedule: Codes,
        first: int,
        *,
        keeps_weights: bool = False,
        trades_last_close: bool = False,
    ) -> Self:
        """With nothing held. Deposits begin at close `first`."""
        account = backtest_account(market, rules.trading, first)
        closes = market.periods + trades_last_close
        return cls(new_state(market, rules, schedule, account, closes, keeps_weights, first))

    @classmethod
    def holding(cls, market: Market, rules: Rules, held: RealHoldings, close: RealClose) -> Self:
        """A ledger of one close, the market's last. With nothing held, its trade is a first purchase."""
        due = FIRST_PURCHASE if held.total == 0 else SCHEDULED if close.rebalances else NO_TRADE
        prices = frozen(close.prices[None])
        account = new_account(rules.trading, held.total, np.array([close.deposit]), prices)
        state = new_state(market.since(market.periods), rules, np.array([due], np.int8), account, 1, False)
        ledger = cls(state._replace(status=close.status[None], conditions=np.array([DISRUPTED], np.int8)))
        if held.total > 0:
            ledger.assume(held)
        return ledger

    def advance(self, targets: Floats, start: int, stop: int) -> None:
        """Trade at the closes from `start` up to `stop`. `targets` has a row for each, or one for all."""
        _settle_each(self.state, frozen(targets), start, stop)

    @property
    def book(self) -> Book:
        return self.state.book

    @property
    def holdings(self) -> Floats:
        """As shares of wealth. They are all 0 before the first purchase, and after ruin."""
        return self.state.position.holdings * self.state.position.is_invested

    @property
    def earmarks(self) -> Floats:
        """The money of an account that waits for each asset's next quote."""
        assert self.state.account is not None
        return self.state.position.earmarks * self.state.account.balance[0]

    @property
    def postponed(self) -> Codes:
        """For each asset, the trade that is still to be done."""
        return self.state.position.postponed.copy()

    def assume(self, held: RealHoldings) -> None:
        """Go on as if this were held. It must be worth something."""
        position = self.state.position
        position.holdings[:] = held.values / held.total
        position.uninvested[0] = held.money / held.total
        position.earmarks[:] = held.earmarks / held.total
        position.postponed[:] = held.postponed
        position.rescalings[:] = 0.0
        position.is_invested[0] = True
        if self.state.account is not None:
            self.state.account.balance[0] = held.total
            self.state.account.owed[0] = 0.0

    def assume_wealth(self, wealth: float, peak: float) -> None:
        """Go on from this time-weighted wealth, and the most that it has been."""
        self.state.position.wealth[0] = wealth
        self.state.position.peak[0] = peak

    def skip_trade(self, close: int) -> None:
        """Take what is scheduled at this close off the calendar."""
        self.state.schedule[close] = NO_TRADE

    def take_over(self, other: Ledger, close: int) -> None:
        """Go on from where a ledger on the same terms stands before this close, and trade as it does."""
        mine = self.state
        theirs = other.state
        mine.schedule[close] = theirs.schedule[close]
        if not theirs.position.is_invested[0]:
            return
        for part in Position._fields:
            np.copyto(getattr(mine.position, part), getattr(theirs.position, part))
        if mine.account is not None and theirs.account is not None:
            mine.account.balance[:] = theirs.account.balance
            mine.account.owed[:] = theirs.account.owed

    def follow(self, mandate: Mandate | None) -> None:
        """Keep to another mandate from here on."""
        state = self.state._replace(compliance=new_compliance(mandate))
        if mandate is not None:
            workspace = new_workspace(len(state.position.holdings))
            state = state._replace(workspace=workspace, terms=state.terms._replace(is_limited=True))
        self.state = state


@compiled
def _settle_each(state: State, targets: Floats, start: int, stop: int) -> None:
    for close in range(start, stop):
        settle(state, targets, close)
