"""Benchmarks that know the whole table. Nobody could have traded them."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import convex
from portfolio.market.listings import UNLISTED
from portfolio.market.market import Market
from portfolio.strategies.base import Preset, Strategy
from portfolio.strategies.capped import Capped
from portfolio.theory import comparators


class Hindsight(Strategy):
    """Constant weights chosen from the ratios of every period that is traded."""

    hindsight = True
    work = "one pass over the table"

    def choose(self, market: Market) -> Floats:
        raise NotImplementedError

    def preset(self, market: Market, first: int) -> Preset:
        traded = market.since(first)
        weights = self.choose(traded)
        notes = (_borrowed_history(traded, int(asset)) for asset in np.flatnonzero(weights > 1e-6))
        return Preset(weights[None], notes=tuple(filter(None, notes)))


def _borrowed_history(market: Market, asset: int) -> str | None:
    absent = market.status[:-1, asset] == UNLISTED
    if not absent.any():
        return None
    if market.has_universe:
        when = "while it is not a listed member"
    else:
        when = " and ".join(np.array(["before its listing", "after its delisting"])[absent[[0, -1]]])
    name = market.assets[asset]
    return f"{name} cannot be held {when}, so its share is spread equally over the listed assets then."


class BestStock(Hindsight):
    """The best single asset, in hindsight.

    Everything in the asset that grew most, of those listed at the first close.
    """

    key = "best-stock"
    under_mandate = "ignored"

    def choose(self, market: Market) -> Floats:
        logs = comparators.asset_log_wealth(market, np.array([market.periods]))[0]
        listed = np.flatnonzero(market.status[0] != UNLISTED)
        weights = np.zeros(len(logs))
        weights[listed[logs[listed].argmax()]] = 1.0
        return weights


class BCRP(Hindsight, Capped):
    """The best constant rebalanced portfolio, in hindsight.

    The constant weights with the most final wealth, solved by cvxpy and checked by the duality gap.
    """

    key = "bcrp"
    paper = "Cover 1991"
    work = "a few passes over the table"
    by_cvxpy: bool = True  # the row that a comparison adds takes regret's comparator, and so loads no cvxpy

    def choose(self, market: Market) -> Floats:
        if self.by_cvxpy:
            return convex.log_optimal(self.feasible, market.table)
        return comparators.best_constant(market, self.feasible).weights
