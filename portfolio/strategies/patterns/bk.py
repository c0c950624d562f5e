"""The kernel-based nonparametric strategy."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel_with
from portfolio.strategies.base import Ensemble
from portfolio.strategies.parameters import number
from portfolio.strategies.patterns import matching, panel
from portfolio.strategies.patterns.panel import Panel


class BK(matching.PatternMatcher):
    """Nonparametric kernel strategy.

    An expert matches the windows within a Frobenius distance c/l of the latest. The mixture holds
    windows 1 to 5, l = 1 to 10, and one expert that uses all history.
    """

    key = "bk"
    paper = "Gyorfi, Lugosi, Udina 2006"
    c: float = number(1.0, "the widest radius")
    window: int | None = matching.window_parameter(None, "run the one expert with this window and radius c")

    def ensemble(self) -> Ensemble | None:
        if self.window is not None:
            return None
        return panel.with_all_history([_EveryRadius(window=window, c=self.c) for window in panel.WINDOWS])

    def radii(self) -> Floats:
        return np.array([self.c])

    def init(self, n_assets: int) -> Panel:
        return panel.new_panel(self.feasible, self.window or 0, self.radii() ** 2)

    @staticmethod
    @kernel_with(allocates=True)
    def update(experts: Panel, history: Floats, weights: Floats) -> None:
        distances = panel.squared_distances(history, experts.window)
        counts = np.empty(len(experts.reaches), dtype=np.int64)
        for expert in range(len(counts)):
            counts[expert] = panel.count_within(distances, experts.reaches[expert])
        panel.hold_nearest(experts, history, distances, counts, weights)


class _EveryRadius(BK):
    key = "bk"

    def radii(self) -> Floats:
        return self.c / panel.LEVELS
