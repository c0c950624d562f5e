"""Position limits as docs/reference/ledger.md states them, solved by scipy with none of our code."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linprog, nnls

CASH = "cash"
SLACK = 1e-13  # keeps a set of one point from being lost to rounding


class Limit(NamedTuple):
    members: frozenset
    low: float
    high: float


def inequalities(assets, limits):
    """`rows @ weights <= bounds`, for weights of 0 or more."""
    inside = np.array([[asset in limit.members for asset in assets] for limit in limits], dtype=float)
    rows = np.vstack([inside, -inside, -np.eye(len(assets))])
    bounds = [*(limit.high for limit in limits), *(-limit.low for limit in limits), *[0] * len(assets)]
    return rows, np.array(bounds) + SLACK


def nearest(point, limits, total):
    """The nearest weights that meet the limits and sum to `total`, or None. Least distance, by its dual."""
    rows, bounds = inequalities(point, [*limits, Limit(frozenset(point), total, total)])
    start = np.array(list(point.values()))
    dual = np.vstack([-rows.T, rows @ start - bounds])
    unit = np.eye(len(dual))[-1]
    residual = dual @ nnls(dual, unit)[0] - unit
    if -residual[-1] < 0.01:  # it is 1 / (1 + distance^2), or 0 if there is no such point
        return None
    found = start - residual[:-1] / residual[-1]
    if (rows @ found - bounds).max() > 1e-9:
        return None
    return dict(zip(point, np.where(found > 1e-11, found, 0.0).tolist(), strict=True))


def most_invested(assets, limits, budget):
    """The largest total within the budget that meets the limits, or None."""
    rows, bounds = inequalities(assets, [*limits, Limit(frozenset(assets), 0, budget)])
    answer = linprog(-np.ones(len(assets)), rows, bounds, options={"primal_feasibility_tolerance": 1e-10})
    return min(-answer.fun, budget) if answer.success else None


class Mandate:
    """`caps` and `floors` are by name, with None for each asset; `groups` has the members of each name."""

    def __init__(self, caps, floors, groups, events):
        self.caps, self.floors, self.groups, self.events = caps, floors, groups, events

    def on_assets(self, assets):
        def bound(bounds, asset, default):
            return bounds.get(asset, default if asset == CASH else bounds.get(None, default))

        return [Limit(frozenset([a]), bound(self.floors, a, 0), bound(self.caps, a, 1)) for a in assets]

    def on_groups(self):
        return [
            Limit(frozenset(members), self.floors.get(name, 0), self.caps.get(name, 1))
            for name, members in self.groups.items()
        ]

    def limits(self, assets):
        return self.on_assets(assets) + self.on_groups()

    def project(self, weights):
        """On the limits, with only the assets that `weights` names."""
        return nearest(weights, self.limits(weights), 1)

    def project_around(self, weights, frozen):
        """The weights of the quoted assets, beside `frozen` ones that stay as they are."""
        budget, limits = sum(weights.values()), self.on_assets(weights)
        for members, low, high in self.on_groups():
            fixed = sum(weight for asset, weight in frozen.items() if asset in members)
            reach = budget if members & set(weights) else 0
            if fixed > high + 1e-9 or fixed + reach < low - 1e-9:
                self.events["frozen assets ease a group's limit"] += 1
            limits.append(Limit(members, min(low - fixed, reach), max(high - fixed, 0)))
        if found := nearest(weights, limits, budget):
            return found
        total = most_invested(weights, limits, budget)
        if total is None:
            self.events["the floors are dropped"] += 1
            limits = [limit._replace(low=0) for limit in limits]
            total = most_invested(weights, limits, budget)
        if total < budget - 1e-9:
            self.events["the caps leave money uninvested"] += 1
        return nearest(weights, limits, total)
