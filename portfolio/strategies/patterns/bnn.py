"""The nearest-neighbour nonparametric strategy."""

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.numerics.compiler import kernel_with
from portfolio.numerics.log_optimal import new_log_optimal
from portfolio.strategies.base import Ensemble
from portfolio.strategies.convex.leader import FTL
from portfolio.strategies.parameters import number, whole
from portfolio.strategies.patterns import matching
from portfolio.strategies.winners.mix import held_together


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
        shares = [0.02 + 0.5 * (level - 1) / 9 for level in matching.LEVELS]
        return held_together(
            [*(BNN(window=k, share=share) for k in matching.WINDOWS for share in shares), FTL()]
        )

    def init(self, n_assets: int) -> tuple[matching.Expert, int]:
        return matching.Expert(
            new_log_optimal(self.feasible), self.window or 0, self.share or 0.0
        ), self.neighbours or 0

    @staticmethod
    @kernel_with(allocates=True)
    def update(state: tuple[matching.Expert, int], history: Floats, weights: Floats) -> None:
        expert, neighbours = state
        distances = matching.squared_distances(history, expert.window)
        wanted = min(neighbours + int(expert.threshold * len(history) + 1e-9), len(distances))
        farthest = np.partition(distances, wanted - 1)[wanted - 1] if wanted else -1.0
        matches = distances < farthest
        wanted -= matches.sum()
        for first in range(len(distances)):
            if wanted and distances[first] == farthest:
                matches[first] = True
                wanted -= 1
        matching.hold_best(expert, history, matches, weights)
