"""Experts that match by distance and share a window. They measure it once, and are bought and held."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Flags, Floats, Ints
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel, kernel_with
from portfolio.numerics.simplex import softmax
from portfolio.numerics.vectors import add_scaled, copy, dot, fill, plus
from portfolio.numerics.working_set import Solver, new_solver
from portfolio.strategies.base import Ensemble, Strategy
from portfolio.strategies.convex.hedge import Hedge, add_logs
from portfolio.strategies.convex.leader import FTL
from portfolio.strategies.patterns.matching import hold_best

WINDOWS = range(1, 6)
LEVELS = np.arange(1, 11)


class Panel(NamedTuple):
    solver: Solver
    window: int
    reaches: Floats  # for each expert, what sets how many windows it matches
    proposals: Floats
    log_wealth: Floats
    shares: Floats


def new_panel(feasible: FeasibleSet, window: int, reaches: Floats) -> Panel:
    proposals = np.tile(feasible.centre, (len(reaches), 1))
    return Panel(new_solver(feasible), window, reaches, proposals, *np.zeros((2, len(reaches))))


class _ByExperts(Hedge):
    """Buy and hold, with as much for each expert of a panel as for the one that uses all history."""

    def init(self, n_assets: int) -> tuple[Floats, float]:
        return np.log(self.initial_weights(n_assets)), 1.0

    def initial_weights(self, n_assets: int) -> Floats:
        experts = np.append(np.full(n_assets - 1, len(LEVELS)), 1)
        return experts / experts.sum()


def with_all_history(panels: Sequence[Strategy]) -> Ensemble:
    return Ensemble([*panels, FTL()], _ByExperts())


@kernel_with(allocates=True)
def squared_distances(history: Floats, window: int) -> Floats:
    """From the latest window to the one before each period that has a whole window before it."""
    cells = history.reshape(-1)
    n_assets = history.shape[1]
    latest = cells[len(cells) - window * n_assets :]
    distances = np.empty(max(len(history) - window, 0))
    for first in range(len(distances)):
        past = cells[first * n_assets : (first + window) * n_assets]
        distance = 0.0
        for i in range(len(past)):
            distance = plus(distance, (past[i] - latest[i]) * (past[i] - latest[i]))
        distances[first] = distance
    return distances


@kernel
def count_within(distances: Floats, radius: float) -> int:
    count = 0
    for i in range(len(distances)):
        count += distances[i] <= radius
    return count


@kernel_with(allocates=True)
def hold_nearest(panel: Panel, history: Floats, distances: Floats, counts: Ints, weights: Floats) -> None:
    """Each expert holds the best portfolio for its count of nearest windows. Blend them by their wealth."""
    proposals = panel.proposals
    shares = panel.shares
    for expert in range(len(counts)):
        shares[expert] = dot(proposals[expert], history[-1])
    add_logs(panel.log_wealth, shares)
    softmax(panel.log_wealth, 1.0, shares)
    matches = np.empty(len(distances), dtype=np.bool_)
    fill(weights, 0.0)
    for expert in range(len(counts)):
        if expert:  # the samples are nested, so a neighbour's answer is close
            copy(proposals[expert], proposals[expert - 1])
        if expert == 0 or counts[expert] != counts[expert - 1]:
            _mark_nearest(distances, counts[expert], matches)
            hold_best(panel.solver, history, panel.window, matches, proposals[expert])
        add_scaled(weights, shares[expert], proposals[expert])


@kernel
def _mark_nearest(distances: Floats, wanted: int, matches: Flags) -> None:
    """The earliest on ties. Bisects on the bits of the radius, as counting is far quicker than sorting."""
    inside = np.int64(-1)
    outside = np.float64(math.inf).view(np.int64) + 1
    found = 0
    while found < wanted and outside - inside > 1:
        middle = inside + (outside - inside) // 2
        count = count_within(distances, np.int64(middle).view(np.float64))
        if count <= wanted:
            inside = middle
            found = count
        else:
            outside = middle
    radius = np.int64(inside).view(np.float64)
    tied = np.int64(outside).view(np.float64)
    for first in range(len(distances)):
        matches[first] = distances[first] <= radius  # never, while `inside` is still -1, which is a NaN
    for first in range(len(distances) if found < wanted else 0):
        if found < wanted and distances[first] == tied:
            matches[first] = True
            found = found + 1
