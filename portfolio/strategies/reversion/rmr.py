"""Robust median reversion."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.feasible import FeasibleSet
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, copy, fill, plus
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import number
from portfolio.strategies.reversion.forecasts import (
    EXTREME,
    Window,
    new_window,
    observe,
    slot,
    window_parameter,
)
from portfolio.strategies.reversion.steps import passive_aggressive


class State(NamedTuple):
    window: Window
    latest: Floats  # prices, rebased to 1 at the close of period 1
    points: Floats
    ordered: Floats
    pull: Floats
    eps: float
    feasible: FeasibleSet


@kernel
def _coordinate_median(points: Floats, ordered: Floats, median: Floats) -> None:
    count = len(points)
    for row in range(count):  # an insertion sort of every column at once
        for i in range(len(median)):
            median[i] = points[row, i]
        for place in range(row):
            for i in range(len(median)):
                low, high = min(ordered[place, i], median[i]), max(ordered[place, i], median[i])
                ordered[place, i], median[i] = low, high
        for i in range(len(median)):
            ordered[row, i] = median[i]
    for i in range(len(median)):
        median[i] = 0.5 * (ordered[(count - 1) // 2, i] + ordered[count // 2, i])


@kernel
def _geometric_median(points: Floats, pull: Floats, median: Floats) -> None:
    """Vardi and Zhang's iteration from `median`, as the paper runs it: at most 200 steps."""
    for _ in range(200):
        fill(pull, 0.0)
        nearness = 0.0
        on_a_point = 0.0
        for row in range(len(points)):
            squared = 0.0
            for i in range(len(median)):
                squared = plus(squared, (points[row, i] - median[i]) ** 2)
            if squared > 1e-30:
                closeness = 1.0 / math.sqrt(squared)
                nearness += closeness
                for i in range(len(median)):
                    pull[i] += closeness * (points[row, i] - median[i])
            else:
                on_a_point = 1.0
        strength = 0.0
        moved = 0.0
        size = 0.0
        for i in range(len(median)):
            strength = plus(strength, pull[i] ** 2)
            moved = plus(moved, abs(pull[i]))
            size = plus(size, median[i])
        if strength <= on_a_point:
            return
        length = (1.0 - on_a_point / math.sqrt(strength)) / nearness
        add_scaled(median, length, pull)
        if length * moved <= 1e-9 * size:
            return


class RMR(Strategy):
    """Robust median reversion.

    Forecast that prices return to the geometric median of the last few price vectors, and take the
    passive-aggressive step.
    """

    key = "rmr"
    iterates = True
    under_mandate = "native"
    paper = "Huang, Zhou, Li, Hoi, Zhou 2013"
    work = "O(window n) for each of up to 200 steps"
    eps: float = number(5.0, "growth that the step aims for")
    window: int = window_parameter()

    def init(self, n_assets: int) -> State:
        points, ordered = np.zeros((2, self.window, n_assets))
        window = new_window(self.window, n_assets)
        return State(window, np.ones(n_assets), points, ordered, np.zeros(n_assets), self.eps, self.feasible)

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        window = state.window
        latest = state.latest
        forecast = state.window.forecast
        if window.seen[0] > 0:
            for i in range(len(ratios)):
                latest[i] = min(
                    max(latest[i] * (ratios[i] if ratios[i] > 0.0 else 1.0), 1.0 / EXTREME), EXTREME
                )
        if observe(window, ratios):
            copy(state.points[0], latest)
            for age in range(1, len(state.points)):
                inverses = window.inverses[slot(window) - age + 1]
                for i in range(len(ratios)):
                    state.points[age, i] = min(state.points[age - 1, i] * inverses[i], EXTREME * latest[i])
            _coordinate_median(state.points, state.ordered, forecast)
            _geometric_median(state.points, state.pull, forecast)
            for i in range(len(ratios)):
                forecast[i] /= latest[i]
        passive_aggressive(weights, forecast, state.eps, state.feasible)
