"""What a strategy is shown at a close: the past, and nothing that leads to the rest of the table."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Flags, Floats, frozen
from portfolio.market import aligning
from portfolio.market.listings import QUOTED
from portfolio.market.market import Market
from portfolio.numerics.compiler import kernel, view_kernel
from portfolio.numerics.vectors import copy
from portfolio.settings import SideTable
from portfolio.strategies.base import Now

NO_SIGNALS = frozen(np.zeros((1, 0)))


class Feed(NamedTuple):
    """Everything but `ratios` has a row for each close, or one row for all."""

    ratios: Floats
    status: Codes | None = None
    dates: Sequence[Any] = (None,)
    signals: Floats = NO_SIGNALS
    signal_names: Sequence[str] = ()

    @classmethod
    def of(cls, market: Market, signals: SideTable | None) -> Feed:
        if signals is None:
            return cls(market.table, market.status, market.index)
        values = frozen(aligning.latest_values(signals, market.index))
        return cls(market.table, market.status, market.index, values, signals.table.columns)


def takes_now(update: Callable[..., Any]) -> bool:
    """Whether there is a fourth parameter, other than an optional one of the rule's own."""
    is_method = inspect.ismethod(update)
    return _is_now(getattr(update, "__func__", update), 4 if is_method else 3)


@lru_cache(maxsize=256)
def _is_now(function: Callable[..., Any], position: int) -> bool:
    parameters = list(inspect.signature(function).parameters.values())[position : position + 1]
    return any(
        fourth.kind in (fourth.POSITIONAL_ONLY, fourth.POSITIONAL_OR_KEYWORD)
        and (fourth.name == "now" or fourth.default is fourth.empty)
        for fourth in parameters
    )


@view_kernel
def last_period(ratios: Floats, close: int) -> Floats:
    return ratios[close - 1]


@view_kernel
def periods_so_far(ratios: Floats, close: int) -> Floats:
    return ratios[:close]


class Present(NamedTuple):
    """Where a compiled rule's `now` is copied from, so that the rule can change none of it."""

    now: Now
    holdings: Floats
    status: Codes
    signals: Floats

    @classmethod
    def of(cls, feed: Feed, holdings: Floats) -> Present:
        assert feed.status is not None
        now = Now(np.zeros_like(holdings), np.zeros(len(holdings), np.bool_), np.zeros(feed.signals.shape[1]))
        return cls(now, holdings, feed.status, feed.signals)


@kernel
def refresh(present: Present, close: int) -> None:
    now, status = present.now, present.status[min(close, len(present.status) - 1)]
    copy(now.holdings, present.holdings)
    copy(now.signals, present.signals[min(close, len(present.signals) - 1)])
    for i in range(len(status)):
        now.tradable[i] = status[i] == QUOTED


class LabelledPresent:
    """The same for a rule in plain Python. It notes whether the rule ever looks at its holdings."""

    def __init__(self, feed: Feed, holdings: Floats, assets: tuple[str, ...]) -> None:
        self.feed, self.present, self.assets = feed, Present.of(feed, holdings), assets
        self.holdings_seen = [False]
        self.now: LabelledNow | None = None

    def refresh(self, close: int) -> None:
        present, dates = self.present, self.feed.dates
        self.now = LabelledNow(
            dates[min(close, len(dates) - 1)],
            self.assets,
            present.status[min(close, len(present.status) - 1)] == QUOTED,
            present.holdings.copy(),
            present.signals[min(close, len(present.signals) - 1)].copy(),
            self.feed.signal_names,
            self.holdings_seen,
        )


@dataclass(frozen=True)
class LabelledNow:
    """The close at which a plain Python `update` is choosing."""

    date: Any  # a Timestamp, or the close's number
    assets: tuple[str, ...]
    tradable: Flags
    _holdings: Floats
    _signals: Floats
    _signal_names: Sequence[str]
    _holdings_seen: list[bool]

    @property
    def holdings(self) -> Floats:
        """The real weights, before trading."""
        self._holdings_seen[0] = True
        return self._holdings

    @cached_property
    def signals(self) -> pd.Series:
        """By name, each one's latest value."""
        return pd.Series(self._signals, index=self._signal_names, copy=False)
