"""The assets that have lately grown most."""

import math
from typing import NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import add_scaled, fill, largest, scale, total
from portfolio.strategies.allocators.refitting import Refitted, Sample, has_whole_window, take_in_listed
from portfolio.strategies.base import Now
from portfolio.strategies.parameters import whole

_TIE = 1e-12  # in log growth: a difference that may be only rounding


class State(NamedTuple):
    sample: Sample  # of log ratios
    top: int
    skip: int
    logs: Floats  # scratch


class Momentum(Refitted):
    """Cross-sectional momentum.

    Equal weights in the `top` assets by growth over the window less its last `skip` periods. Ties go to
    the first.
    """

    key = "momentum"
    paper = "Jegadeesh, Titman 1993"
    work = "O((window + top) n) for each refit"
    top: int = whole(5, "assets to hold; all of them if there are fewer")
    skip: int = whole(0, "latest periods of the window to leave out", least=0, most=limits.WINDOW)

    def validate(self) -> None:
        if self.skip >= self.window:
            raise SettingError(
                f"momentum: skip={self.skip} leaves nothing of window={self.window}. "
                "The window includes the periods that are skipped, so make it longer."
            )

    def init(self, n_assets: int) -> State:
        return State(self.new_sample(n_assets), self.top, self.skip, np.zeros(n_assets))

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats, now: Now) -> None:
        for i in range(len(ratios)):
            state.logs[i] = math.log(max(ratios[i], 1e-300))
        if take_in_listed(state.sample, state.logs, now.listed):
            _write_growth(state.sample, state.skip, state.logs)
            _hold_top(state.logs, state.top, weights)


@kernel
def _write_growth(sample: Sample, skip: int, growth: Floats) -> None:
    """In logs. Minus infinity for an asset that is not ranked."""
    window = len(sample.periods)
    for i in range(len(growth)):
        growth[i] = 0.0 if has_whole_window(sample, i) else -math.inf
    for period in range(sample.seen[0] - window, sample.seen[0] - skip):
        add_scaled(growth, 1.0, sample.periods[period % window])


@kernel
def _hold_top(growth: Floats, top: int, weights: Floats) -> None:
    """Uniform if none is ranked. It uses up `growth`."""
    fill(weights, 1.0 if largest(growth) == -math.inf else 0.0)
    for _ in range(top):
        best = largest(growth)
        if best == -math.inf:
            break
        first = 0
        while growth[first] < best - _TIE:
            first += 1
        weights[first] = 1.0
        growth[first] = -math.inf
    scale(weights, 1.0 / total(weights))
