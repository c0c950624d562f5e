"""Insurance against costs, for any rules."""

import math
from typing import Any

from portfolio.errors import SettingError
from portfolio.strategies.base import Netted, Paper
from portfolio.strategies.baselines.fixed import CRP
from portfolio.strategies.members import Combined, several_rules
from portfolio.strategies.parameters import number
from portfolio.theory.promise import Outcome, Promise

SLOWDOWNS = (1, 3, 9, 27, 81)


class Guard(Combined):
    """Buy and hold, with rules at every speed beside it.

    A mix that gives the share keep to buy and hold, and the rest equally to each rule at the speeds
    s = 1, 1/3, 1/9, 1/27 and 1/81. At speed s a trade goes from the holdings h to h + s (target - h). The
    money grows where it earns most after costs, so it learns how fast to trade.
    """

    key = "guard"
    guarantee = "after costs, at least keep x the wealth of bah, and (1 - keep) / 5K x that of any of K rules"
    work = "that of its rules, and O(n) for each rule and speed"
    of: Any = several_rules("guard", "crp+ons-2006+olmar", "the rules")
    keep: float = number(0.5, "the share of the wealth of buy and hold that it promises", most=1)

    def validate(self) -> None:
        if self.keep == 1:
            raise SettingError("guard: keep=1 leaves nothing for its rules. Keep less, or use bah.")

    def ensemble(self) -> Netted:
        held = Paper("bah", len(self.of), self.keep, speed=0.0)  # equal weights, and no trade after the first
        traded = [
            Paper(_at_speed(str(rule), slowdown), place, self._prior, 1 / slowdown)
            for place, rule in enumerate(self.of)
            for slowdown in SLOWDOWNS
        ]
        return Netted([*self.of, CRP()], [held, *traded])

    def promises(self, outcome: Outcome) -> list[Promise]:
        papers = outcome.paper_log_wealth
        assert papers is not None
        held = papers[:, 0] - math.log(self.keep)
        best = papers[:, 1:].max(axis=1) - math.log(self._prior)
        rule = self.of[0] if len(self.of) == 1 else "its best rule"
        return [
            Promise("buy_and_hold", self.keep, "the wealth of buy and hold", held),
            Promise("best_rule", self._prior, f"the wealth of {rule} at its best speed", best),
        ]

    @property
    def _prior(self) -> float:
        """Of one rule at one speed."""
        return (1 - self.keep) / (len(SLOWDOWNS) * len(self.of))


def _at_speed(rule: str, slowdown: int) -> str:
    return f"{rule} at {f'1/{slowdown}' if slowdown > 1 else 'full'} speed"
