"""All that the ledger's compiled code works on. Only this package writes into it."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.feasible.mandate import Mandate
from portfolio.ledger.account import Account
from portfolio.ledger.book import Book
from portfolio.ledger.compliance import Compliance, new_compliance
from portfolio.ledger.costs import Costs, costs_of
from portfolio.ledger.impact import impact_of
from portfolio.ledger.position import Position, Terms, empty_position
from portfolio.market.listings import COMPLETE
from portfolio.market.market import Market
from portfolio.settings import Trading


class Rules(NamedTuple):
    """What a ledger trades by, besides its targets."""

    trading: Trading
    mandate: Mandate | None = None
    pro_rata: bool = False  # money comes and goes in proportion to the holdings, as for buy and hold


class Plan(NamedTuple):
    """A trade before costs. An asset's amount is its holding or, with no quote, its earmarked money."""

    wanted: Floats  # the target, on the listed assets and within the mandate
    base: Floats  # the plan without a rebalance: what must be sold is, and new money is placed
    aim: Floats  # the plan itself
    parts: Floats  # the proportions in which an amount is being shared out


class Orders(NamedTuple):
    """A plan on its way to orders. Each has an amount for each asset."""

    frozen: Floats  # the holdings with no quote. All the others are 0 for those assets
    held: Floats
    planned: Floats  # before fees
    payers: Floats  # what the fees are taken from, in proportion
    exact: Floats  # after fees, and before rounding to whole shares
    after: Floats  # what the orders leave


class Workspace(NamedTuple):
    plan: Plan
    orders: Orders


def new_workspace(n_assets: int) -> Workspace:
    return Workspace(Plan(*np.zeros((4, n_assets))), Orders(*np.zeros((6, n_assets))))


class State(NamedTuple):
    """A part is None where a run has no use for it. numba leaves its code out of any function that is handed
    the part as an argument of its own, which is why some functions take both the state and a part of it."""

    ratios: Floats
    status: Codes
    conditions: Codes
    schedule: Codes
    first: int  # the close at which the money goes in; anything before it is on paper
    terms: Terms
    costs: Costs
    position: Position
    book: Book
    workspace: Workspace | None
    compliance: Compliance | None
    account: Account | None


def new_state(
    market: Market,
    rules: Rules,
    schedule: Codes,
    account: Account | None,
    closes: int,
    keeps_weights: bool,
    first: int = 0,
) -> State:
    trading = rules.trading
    n_assets = len(market.assets)
    terms = Terms(
        lag=trading.lag,
        band=trading.band,
        max_turnover=1.0 if trading.max_turnover is None else trading.max_turnover,
        risky=n_assets - market.has_cash,
        no_sell=bool(trading.no_sell),
        pro_rata=rules.pro_rata,
        is_limited=rules.mandate is not None or account is not None or trading.max_turnover is not None,
        spreads_orders=trading.max_participation is not None,
    )
    book = Book(
        growth=np.ones(market.periods),
        traded=np.zeros(closes),
        fees=np.zeros(closes),
        weights=np.zeros((closes if keeps_weights else 0, n_assets)),
        statement=None if account is None else account.statement,
    )
    may_need_a_plan = terms.is_limited or (market.conditions != COMPLETE).any()
    return State(
        ratios=market.table,
        status=market.status,
        conditions=market.conditions,
        schedule=schedule.copy(),
        first=first,
        terms=terms,
        costs=costs_of(market, trading)._replace(impact=impact_of(market, trading, first)),
        position=empty_position(n_assets),
        book=book,
        workspace=new_workspace(n_assets) if may_need_a_plan else None,
        compliance=new_compliance(rules.mandate),
        account=account,
    )


class Close(NamedTuple):
    """The close that is being traded."""

    number: int
    status: Codes
    target: Floats
    due: int
    deposit: float  # as a share of wealth: negative for a withdrawal, and 1 at the first purchase
