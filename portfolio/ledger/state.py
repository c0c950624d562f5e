"""All that the ledger's compiled code works on. Only this package writes into it."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Codes, Floats
from portfolio.ledger.account import Account
from portfolio.ledger.book import Book
from portfolio.ledger.compliance import Compliance
from portfolio.ledger.costs import Costs
from portfolio.ledger.position import Position, Terms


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


class Close(NamedTuple):
    """The close that is being traded."""

    number: int
    status: Codes
    target: Floats
    due: int
    deposit: float  # as a share of wealth: negative for a withdrawal, and 1 at the first purchase
