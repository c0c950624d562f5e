"""The nearest-neighbour nonparametric strategy."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.numerics.compiler import kernel_with
from portfolio.strategies.base import Ensemble
from portfolio.strategies.parameters import number, whole
from portfolio.strategies.patterns import matching, panel
from portfolio.strategies.patterns.panel import Panel


class BNN(matching.PatternMatcher):
    """Nonparametric nearest-neighbour strategy.

    An expert matches the floor(share * t) windows nearest to the latest, the earliest on ties. The
    mixture holds windows 1 to 5, ten shares from 0.02 to 0.52, and one expert that uses all history.
    """

    key = "bnn"
    paper = "Gyorfi, Udina, Walk 2008"
    window: int | None = matching.window_parameter(None, "run one expert; give share or neighbours too")
    share: float | None = number(None, "that expert's share of the past", most=1)
    neighbours: int | None = whole(None, "or its fixed number of neighbours")

    def validate(self) -> None:
        self.refuse_together("share", "neighbours")
        if (self.window is None) != (self.share is None and self.neighbours is None):
            raise SettingError("bnn: one expert needs a window, and a share or a number of neighbours.")

    def ensemble(self) -> Ensemble | None:
        if self.window is not None:
            return None
        return panel.with_all_history([_EveryShare(window=window, share=0.52) for window in panel.WINDOWS])

    def shares(self) -> Floats:
        return np.array([self.share or 0.0])

    def init(self, n_assets: int) -> tuple[Panel, int]:
        return panel.new_panel(self.feasible, self.window or 0, self.shares()), self.neighbours or 0

    @staticmethod
    @kernel_with(allocates=True)
    def update(state: tuple[Panel, int], history: Floats, weights: Floats) -> None:
        experts, neighbours = state
        distances = panel.squared_distances(history, experts.window)
        counts = np.empty(len(experts.reaches), dtype=np.int64)
        for expert in range(len(counts)):
            wanted = neighbours + int(experts.reaches[expert] * len(history) + 1e-9)
            counts[expert] = min(wanted, len(distances))
        panel.hold_nearest(experts, history, distances, counts, weights)


class _EveryShare(BNN):
    """Ten experts, the widest of which has this `share`."""

    key = "bnn"

    def shares(self) -> Floats:
        return np.linspace(0.02, self.share or 0.0, len(panel.LEVELS))
