"""Buy and hold over a list of strategies."""

import math
import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

from portfolio import limits
from portfolio.errors import SettingError
from portfolio.strategies.base import Ensemble, Strategy
from portfolio.strategies.convex.hedge import Hedge
from portfolio.strategies.parameters import parameter
from portfolio.strategies.specs import as_strategy, split_outside_brackets
from portfolio.theory.bound import Bound, Trajectory, tightest


def held_together(members: Sequence[Strategy]) -> Ensemble:
    """Hedge at rate 1 is buy and hold kept in logs, so no member's share can underflow for good."""
    return Ensemble(members, Hedge(eta=1.0))


class Members(tuple[Strategy, ...]):
    def __str__(self) -> str:
        return "+".join(f"({member})" if member.params else str(member) for member in self)


def members(given: Any, owner: str = "mix") -> Members:
    if isinstance(given, str):
        given = [re.sub(r"^\((.*)\)$", r"\1", part) for part in split_outside_brackets(given, "+")]
    try:
        parsed = Members(as_strategy(member) for member in given)
    except SettingError as error:
        raise SettingError(t"{owner}: {error}") from error.__cause__
    if not parsed:
        raise ValueError
    limits.require_within(len(parsed), limits.RUNS, "members", "Mix fewer strategies.")
    for member in parsed:
        if member.hindsight:
            raise SettingError(f"{owner}: {member} uses hindsight, so it cannot be a member.")
    return parsed


class Mix(Strategy):
    """A mixture of strategies.

    Split the wealth evenly among the members, and never move it between them. Bracket a member that
    has parameters: mix:of=ons+(eg:eta=0.1,spread=3).
    """

    key = "mix"
    guarantee = "within ln K of the best of its K members"
    work = "that of its members"
    of: Any = parameter("ons+eg+olmar", "the members", "strategies joined by +, or a list of them", members)

    @property
    def first_date(self) -> pd.Timestamp | None:
        return max(filter(None, (member.first_date for member in self.of)), default=None)

    def ensemble(self) -> Ensemble:
        return held_together(self.of)

    def bounds(self, run: Trajectory) -> list[Bound]:
        if run.rerun is None:
            return []
        theirs = [bound for member in self.of if member.guarantee != "none" for bound in run.rerun(member)]
        if not (theirs := [bound for bound in theirs if bound.on == "regret"]):
            return []
        best = tightest(theirs, run.dates)
        return [Bound("realised", best.values + math.log(len(self.of)), best.failure)]
