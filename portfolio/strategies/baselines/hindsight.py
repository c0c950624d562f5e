"""Benchmarks that know the whole table. Nobody could have traded them."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.convex import CappedSolver, require_feasible_cap
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number


def log_multiples(ratios: Floats) -> Floats:
    """Each asset's log wealth over these periods."""
    with np.errstate(divide="ignore"):
        blocks = np.array_split(ratios, ratios.size // 2**17 + 1)
        return np.sum([np.log(block).sum(axis=0) for block in blocks], axis=0)


class Hindsight(Strategy):
    """Constant weights chosen from every period's ratios."""

    hindsight = True
    work = "one pass over the table"

    def choose(self, ratios: Floats) -> Floats:
        raise NotImplementedError


class BestStock(Hindsight):
    """The best single asset, in hindsight.

    Everything in the asset that grew most.
    """

    key = "best-stock"

    def choose(self, ratios: Floats) -> Floats:
        weights = np.zeros(ratios.shape[1])
        weights[np.argmax(log_multiples(ratios))] = 1.0
        return weights


class BCRP(Hindsight):
    """The best constant rebalanced portfolio, in hindsight.

    The constant weights with the most final wealth, solved by cvxpy and checked by the duality gap.
    """

    key = "bcrp"
    paper = "Cover 1991"
    work = "a few passes over the table"
    max_weight: float = number(1.0, "cap on any one weight", most=1)

    def choose(self, ratios: Floats) -> Floats:
        require_feasible_cap(self.max_weight, ratios.shape[1])
        return CappedSolver(self.max_weight).log_optimal(ratios)
