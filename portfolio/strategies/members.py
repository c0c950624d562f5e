"""The `of` parameter of a strategy that is made of others."""

import re
from functools import partial
from typing import Any

import pandas as pd

from portfolio import limits
from portfolio.errors import SettingError
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import parameter
from portfolio.strategies.specs import as_strategy, split_outside_brackets


class Members(tuple[Strategy, ...]):
    def __str__(self) -> str:
        return "+".join(f"({member})" if member.params else str(member) for member in self)


class Combined(Strategy):
    """A subclass declares `of` with `several_rules` or `one_rule`."""

    of: Members

    @property
    def params(self) -> dict[str, Any]:
        params = super().params
        if str(self.of) == self.declared()["of"].default:
            del params["of"]
        return params

    @property
    def first_date(self) -> pd.Timestamp | None:
        return max(filter(None, (member.first_date for member in self.of)), default=None)

    @property
    def needs_peak(self) -> bool:
        return any(member.needs_peak for member in self.of)

    @property
    def needs_cash(self) -> bool:
        return any(member.needs_cash for member in self.of)


def several_rules(owner: str, default: str, meaning: str) -> Any:
    return parameter(default, meaning, "strategies joined by +, or a list of them", partial(_members, owner))


def one_rule(owner: str, default: str) -> Any:
    def convert(given: Any) -> Members:
        rules = _members(owner, given)
        if len(rules) != 1:
            raise SettingError(f"{owner} takes one rule. Bracket a mixture, as in of=(mix:of=ons+eg).")
        return rules

    return parameter(default, "the rule", "a strategy", convert)


def _members(owner: str, given: Any) -> Members:
    if isinstance(given, str):
        given = [re.sub(r"^\((.*)\)$", r"\1", part) for part in split_outside_brackets(given, "+")]
    elif not isinstance(given, list | tuple):
        given = [given]
    try:
        parsed = Members(as_strategy(member) for member in given)
    except SettingError as error:
        raise SettingError(t"{owner}: {error}") from error.__cause__
    if not parsed:
        raise ValueError
    limits.require_within(len(parsed), limits.RUNS, "members", "Use fewer strategies.")
    for member in parsed:
        if member.hindsight:
            raise SettingError(f"{owner}: {member} uses hindsight, so it cannot be a member.")
    return parsed
