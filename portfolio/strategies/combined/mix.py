"""Buy and hold over a list of strategies."""

import math
from typing import Any

import numpy as np

from portfolio.strategies.base import Netted, Paper
from portfolio.strategies.members import Combined, several_rules
from portfolio.theory.bound import Bound, Trajectory, tightest
from portfolio.theory.promise import Outcome, Promise


class Mix(Combined):
    """A mixture of strategies.

    Split the money evenly among the members, and never move it between them. Each has a paper account
    that pays the run's costs, and only the sum of their orders is traded. Bracket a member that has
    parameters: mix:of=ons+(eg:eta=0.1,spread=3).
    """

    key = "mix"
    guarantee = "after costs, at least the average wealth of its K members, so within ln K of the best"
    work = "that of its members"
    of: Any = several_rules("mix", "ons+eg+olmar", "the members")

    def ensemble(self) -> Netted:
        prior = 1 / len(self.of)
        return Netted(self.of, [Paper(str(member), place, prior) for place, member in enumerate(self.of)])

    def promises(self, outcome: Outcome) -> list[Promise]:
        assert outcome.paper_log_wealth is not None
        together = np.logaddexp.reduce(outcome.paper_log_wealth, axis=1)
        return [Promise("members", 1.0, "the average wealth of its members", together)]

    def bounds(self, run: Trajectory) -> list[Bound]:
        if run.rerun is None:
            return []
        theirs = [bound for member in self.of if member.guarantee != "none" for bound in run.rerun(member)]
        if not (theirs := [bound for bound in theirs if bound.on == "regret"]):
            return []
        best = tightest(theirs, run.dates)
        return [Bound("realised", best.values + math.log(len(self.of)), best.failure)]
