"""Side information."""

from typing import Any

from portfolio.strategies.base import Split, Strategy
from portfolio.strategies.members import one_rule
from portfolio.strategies.parameters import parameter
from portfolio.theory import states
from portfolio.theory.bound import Bound, Trajectory


class ByState(Strategy):
    """A learner for each state.

    Each value of a signal has its own copy of a rule. Only the copy for the value known at a period's
    opening close plays, and only it learns. Bracket a rule that has parameters: of=(eg:eta=0.5).
    """

    key = "by-state"
    paper = "Cover, Ordentlich 1996"
    guarantee = "the sum of its learners' bounds, against the best constant portfolio for each state"
    work = "that of its rule"
    of: Any = one_rule("by-state", "adahedge")
    signal: str | None = parameter(None, "a column of --signals; by default its only one", "a name", str)

    def ensemble(self) -> Split:
        return Split(self.of, self.signal)

    def bounds(self, run: Trajectory) -> list[Bound]:
        return states.bounds(run, self.of[0].bind(self.context).bounds)
