"""Side information."""

from typing import Any

from portfolio.errors import SettingError
from portfolio.strategies.base import Split, Strategy
from portfolio.strategies.parameters import parameter
from portfolio.strategies.winners.mix import Members, members
from portfolio.theory import states
from portfolio.theory.bound import Bound, Trajectory


def _one_rule(given: Any) -> Members:
    rules = members(given if isinstance(given, str | list | tuple) else [given], "by-state")
    if len(rules) != 1:
        raise SettingError("by-state takes one rule. Bracket a mixture, as in of=(mix:of=ons+eg).")
    return rules


class ByState(Strategy):
    """A learner for each state.

    Each value of a signal has its own copy of a rule. Only the copy for the value known at a period's
    opening close plays, and only it learns. Bracket a rule that has parameters: of=(eg:eta=0.5).
    """

    key = "by-state"
    paper = "Cover, Ordentlich 1996"
    guarantee = "the sum of its learners' bounds, against the best constant portfolio for each state"
    work = "that of its rule"
    of: Any = parameter("adahedge", "the rule", "a strategy", _one_rule)
    signal: str | None = parameter(None, "a column of --signals; by default its only one", "a name", str)

    def ensemble(self) -> Split:
        return Split(self.of, self.signal)

    def bounds(self, run: Trajectory) -> list[Bound]:
        return states.bounds(run, self.of[0].bind(self.context).bounds)
