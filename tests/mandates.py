"""Random mandates, and the same limits as cvxpy constraints."""

from typing import NamedTuple

import cvxpy as cp
import numpy as np
import pandas as pd

from portfolio.data.terms import trading_of
from portfolio.feasible.mandate import mandate_of
from tests.literal import TIGHT

KINDS = ("loose", "tight", "redundant", "one point")


class Limits(NamedTuple):
    """(name, members, bound) for each cap and each floor."""

    assets: list
    caps: list
    floors: list

    def options(self):
        rows = {(self.assets[i], name) for name, members, _ in self.caps + self.floors for i in members}
        groups = pd.DataFrame(sorted(row for row in rows if row[1][0] == "G"), columns=["asset", "group"])
        return {
            "max_weight": [f"{name}={float(bound) * 100!r}%" for name, _, bound in self.caps],
            "min_weight": [f"{name}={float(bound) * 100!r}%" for name, _, bound in self.floors],
            "groups": groups if len(groups) else None,
        }

    def feasible_set(self):
        return mandate_of(self.assets, trading_of(self.options())).feasible_set()

    def violation(self, weights):
        over = [weights[..., members].sum(-1) - bound for _, members, bound in self.caps]
        under = [bound - weights[..., members].sum(-1) for _, members, bound in self.floors]
        return max(np.max([*over, *under]), -weights.min(), np.abs(weights.sum(-1) - 1).max())

    def argmin(self, loss):
        x = cp.Variable(len(self.assets), nonneg=True)
        caps = [cp.sum(x[members]) <= bound + 1e-13 for _, members, bound in self.caps]
        floors = [cp.sum(x[members]) >= bound - 1e-13 for _, members, bound in self.floors]
        cp.Problem(cp.Minimize(loss(x)), [cp.sum(x) == 1, *caps, *floors]).solve(**TIGHT)
        return x.value


def random_limits(random, n_assets, kind):
    """All hold at one point, in 64ths so that the tight ones hold exactly."""
    point = random.multinomial(64, random.dirichlet(np.ones(n_assets))) / 64
    assets = [f"S{asset}" for asset in range(n_assets)]
    sets = [(name, [asset]) for asset, name in enumerate(assets)]
    groups = [np.flatnonzero(random.random(n_assets) < 0.4).tolist() for _ in range(random.integers(1, 6))]
    if kind == "redundant":
        halves = [list(range(n_assets // 2)), list(range(n_assets // 2, n_assets))]
        groups += [groups[0], *halves, list(range(n_assets)), [0]]
    sets += [(f"G{number}", members) for number, members in enumerate(groups) if members]
    slacks = {"loose": [0.03, 0.1, 0.3], "one point": [0.0]}.get(kind, [0.0, 0.0, 1 / 32, 1 / 8])
    caps = [
        (name, members, min(point[members].sum() + random.choice(slacks), 1))
        for name, members in sets
        if kind == "one point" or name == "S0" or random.random() < 0.7
    ]
    floors = [
        (name, members, max(point[members].sum() - random.choice(slacks), 0))
        for name, members in sets
        if random.random() < 0.3
    ]
    return Limits(assets, caps, floors)
