"""Anticor: move wealth from recent winners to the assets that tend to follow them."""

import math
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.growth import drift
from portfolio.numerics.vectors import add_scaled, copy, fill, total
from portfolio.strategies.base import Ensemble, Strategy
from portfolio.strategies.convex.hedge import held_together
from portfolio.strategies.parameters import whole

_NOISE = 1e-12  # a correlation this small is rounding, yet would hand over an asset's whole weight


class State(NamedTuple):
    logs: Floats  # a ring of the last 2w + 1 log ratios
    means: Floats  # a ring of the last w + 1 windows' means
    scales: Floats  # and of 1 / their norms about the mean; 0 for a constant asset
    products: Floats  # the sum, over the window, of (logs w periods earlier) x logs
    work: Floats
    seen: Ints


@kernel
def _summarise_window(state: State, now: int, window: int) -> None:
    logs = state.logs
    mean = state.means[now % (window + 1)]
    scale = state.scales[now % (window + 1)]
    fill(mean, 0.0)
    fill(scale, 0.0)
    first = (now - window + 1) % len(logs)
    for step in range(window):
        row = first + step - (len(logs) if first + step >= len(logs) else 0)
        for i in range(len(mean)):  # about the first value, so that a constant gives exactly 0
            away = logs[row, i] - logs[first, i]
            mean[i] += away
            scale[i] += away * away
    for i in range(len(mean)):
        squares = scale[i] - mean[i] * mean[i] / window
        scale[i] = 1.0 / math.sqrt(squares) if squares > 1e-24 else 0.0
        mean[i] = logs[first, i] + mean[i] / window


@kernel
def _roll_products(state: State, now: int, window: int) -> None:
    logs = state.logs
    products = state.products
    ring = len(state.logs)
    if now % (8 * window) == 0:  # summed afresh now and then, so that rounding cannot build up
        for i in range(len(products)):
            fill(products[i], 0.0)
            for back in range(window):
                add_scaled(products[i], logs[(now - window - back) % ring, i], logs[(now - back) % ring])
        return
    newest = logs[now % ring]
    middle = logs[(now - window) % ring]
    oldest = logs[(now - 2 * window) % ring]
    for i in range(len(products)):
        entering, leaving = middle[i], oldest[i]
        for j in range(len(products)):
            products[i, j] += entering * newest[j] - leaving * middle[j]


@kernel
def _transfer(state: State, now: int, window: int, weights: Floats) -> None:
    later, earlier = now % (window + 1), (now - window) % (window + 1)
    mean = state.means[later]
    scale = state.scales[later]
    earlier_mean = state.means[earlier]
    earlier_scale = state.scales[earlier]
    reverting = state.work[0]
    claims = state.work[1]
    before = state.work[2]
    for i in range(len(weights)):
        own = (state.products[i, i] - window * earlier_mean[i] * mean[i]) * earlier_scale[i] * scale[i]
        reverting[i] = max(-own, 0.0)
    copy(before, weights)
    fill(weights, 0.0)
    for i in range(len(weights)):
        if before[i] == 0.0:
            continue
        offset = window * earlier_mean[i]
        factor = earlier_scale[i]
        level = mean[i]
        own = reverting[i]
        for j in range(len(weights)):
            correlation = (state.products[i, j] - offset * mean[j]) * factor * scale[j]
            valid = (correlation > _NOISE) & (level >= mean[j] - 1e-15)
            claims[j] = (correlation + own + reverting[j]) * valid
        claimed = total(claims)
        if claimed > 0.0:
            add_scaled(weights, before[i] / claimed, claims)
        else:
            weights[i] += before[i]


class Anticor(Strategy):
    """Anticor.

    Asset i has a claim on it from j if it did better over the last window, and its log ratios in the
    window before correlate with j's in the last. It hands over its drifted weight in proportion to
    the claims. Level 1 holds windows 2 to `window`; level 2 runs level 1 on those experts as assets.
    """

    key = "anticor"
    paper = "Borodin, El-Yaniv, Gogan 2004"
    work = "O(n^2) for each window"
    quadratic = True
    window: int = whole(30, "the window at level 0; otherwise the longest", least=2, most=250)
    levels: int = whole(2, "0: one window; 1: a mixture; 2: the tables' Anticor", least=0, most=2)

    def ensemble(self) -> Ensemble | None:
        if self.levels == 0:
            return None
        experts = [Anticor(window=window, levels=0) for window in range(2, self.window + 1)]
        return (
            held_together(experts)
            if self.levels == 1
            else Ensemble(experts, Anticor(window=self.window, levels=1))
        )

    def init(self, n_assets: int) -> State:
        means, scales = np.zeros((2, self.window + 1, n_assets))
        logs = np.zeros((2 * self.window + 1, n_assets))
        products = np.zeros((n_assets, n_assets))
        return State(logs, means, scales, products, np.zeros((3, n_assets)), np.zeros(1, dtype=np.int64))

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats) -> None:
        state.seen[0] += 1
        now = state.seen[0]
        window = len(state.means) - 1
        latest = state.logs[now % len(state.logs)]
        for i in range(len(ratios)):
            latest[i] = math.log(ratios[i]) if ratios[i] > 0.0 else 0.0
        _summarise_window(state, now, window)
        _roll_products(state, now, window)
        drift(weights, ratios)
        if now >= 2 * window:
            _transfer(state, now, window, weights)
