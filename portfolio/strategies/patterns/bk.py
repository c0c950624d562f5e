"""The kernel-based nonparametric strategy."""

from portfolio.arrays import Floats
from portfolio.numerics.compiler import kernel_with
from portfolio.numerics.log_optimal import new_log_optimal
from portfolio.strategies.base import Ensemble
from portfolio.strategies.convex.leader import FTL
from portfolio.strategies.parameters import number
from portfolio.strategies.patterns import matching
from portfolio.strategies.winners.mix import held_together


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
        experts = [
            BK(window=window, c=self.c / level) for window in matching.WINDOWS for level in matching.LEVELS
        ]
        return held_together([*experts, FTL()])

    def init(self, n_assets: int) -> matching.Expert:
        return matching.Expert(new_log_optimal(self.feasible), self.window or 0, self.c**2)

    @staticmethod
    @kernel_with(allocates=True)
    def update(expert: matching.Expert, history: Floats, weights: Floats) -> None:
        matches = matching.squared_distances(history, expert.window) <= expert.threshold
        matching.hold_best(expert, history, matches, weights)
