"""What a strategy is shown at a close: the past, and nothing that leads to the rest of the table."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Flags, Floats, frozen
from portfolio.ledger.pending import expected_holdings
from portfolio.ledger.state import State
from portfolio.market import aligning
from portfolio.market.listings import QUOTED, UNLISTED
from portfolio.market.market import Market
from portfolio.numerics.compiler import kernel, view_kernel
from portfolio.numerics.vectors import copy
from portfolio.settings import SideTable
from portfolio.strategies.base import Now

NO_COLUMNS = frozen(np.zeros((1, 0)))


class Feed(NamedTuple):
    """Everything but `ratios` has a row for each close, or one row for all."""

    ratios: Floats
    status: Codes | None = None
    dates: Sequence[Any] = (None,)
    signals: Floats = NO_COLUMNS
    signal_names: Sequence[str] = ()
    proposed: Floats = NO_COLUMNS  # for a wrapper: its rule's targets, at the closes from `proposed_from` on
    proposed_from: int = 0

    @classmethod
    def of(cls, market: Market, signals: SideTable | None) -> Feed:
        if signals is None:
            return cls(market.table, market.status, market.index)
        values = frozen(aligning.latest_values(signals, market.moments))
        return cls(market.table, market.status, market.index, values, signals.table.columns)

    def opening(self) -> Feed:
        """The first close alone, as the end of a period in which nothing moved."""
        assert self.status is not None
        flat = frozen(np.ones((1, self.status.shape[1])))
        return self._replace(
            ratios=flat, status=self.status[:1], dates=self.dates[:1], signals=self.signals[:1]
        )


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


class Standing(NamedTuple):
    """How the money stands at a close. These are copies, so that a rule cannot change the ledger."""

    holdings: Floats
    wealth: Floats  # one cell
    peak: Floats  # one cell
    scratch: Floats

    @classmethod
    def empty(cls, n_assets: int) -> Standing:
        return cls(np.zeros(n_assets), np.ones(1), np.ones(1), np.zeros(n_assets))


@kernel
def read_ledger(standing: Standing, ledger: State, targets: Floats, close: int) -> None:
    expected_holdings(ledger, targets, close, standing.holdings, standing.scratch)
    is_real = close > ledger.first  # before that, the account is on paper
    standing.wealth[0] = ledger.position.wealth[0] if is_real else 1.0
    standing.peak[0] = ledger.position.peak[0] if is_real else 1.0


class CompiledView(NamedTuple):
    """What a compiled rule's `now` is made from."""

    standing: Standing
    status: Codes
    signals: Floats
    proposed: Floats
    proposed_from: int
    tradable_now: Flags
    listed_now: Flags
    signals_now: Floats

    @classmethod
    def of(cls, feed: Feed, standing: Standing) -> CompiledView:
        assert feed.status is not None
        tradable, listed = np.zeros((2, len(standing.holdings)), np.bool_)
        signals = np.zeros(feed.signals.shape[1])
        return cls(
            standing, feed.status, feed.signals, feed.proposed, feed.proposed_from, tradable, listed, signals
        )


@view_kernel
def compiled_now(view: CompiledView, close: int) -> Now:
    _refresh(view, close)
    standing = view.standing
    return Now(
        standing.holdings,
        view.tradable_now,
        view.listed_now,
        view.signals_now,
        standing.wealth[0],
        standing.peak[0],
        view.proposed[min(close - view.proposed_from, len(view.proposed) - 1)],
    )


@kernel
def _refresh(view: CompiledView, close: int) -> None:
    copy(view.signals_now, view.signals[min(close, len(view.signals) - 1)])
    status = view.status[min(close, len(view.status) - 1)]
    for i in range(len(status)):
        view.tradable_now[i] = status[i] == QUOTED
        view.listed_now[i] = status[i] != UNLISTED


@dataclass
class PlainView:
    """The same for a rule in plain Python. It notes whether the rule ever looks at its money."""

    feed: Feed
    standing: Standing
    assets: tuple[str, ...]
    on_look: Callable[[], None]

    def now(self, close: int) -> PlainNow:
        feed = self.feed
        assert feed.status is not None
        status = _row(feed.status, close)
        return PlainNow(
            date=_row(feed.dates, close),
            assets=self.assets,
            tradable=status == QUOTED,
            listed=status != UNLISTED,
            _holdings=self.standing.holdings.copy(),
            _wealth=float(self.standing.wealth[0]),
            _peak=float(self.standing.peak[0]),
            _signals=_row(feed.signals, close).copy(),
            _signal_names=feed.signal_names,
            _on_look=self.on_look,
        )


def _row(table: Any, close: int) -> Any:
    return table[min(close, len(table) - 1)]


@dataclass(frozen=True)
class PlainNow:
    """The close at which a plain Python `update` is choosing."""

    date: Any  # a Timestamp, or the close's number
    assets: tuple[str, ...]
    tradable: Flags
    listed: Flags
    _holdings: Floats
    _wealth: float
    _peak: float
    _signals: Floats
    _signal_names: Sequence[str]
    _on_look: Callable[[], None]

    @property
    def holdings(self) -> Floats:
        """The real weights before trading, with the trades that a lag is holding back."""
        self._on_look()
        return self._holdings

    @property
    def wealth(self) -> float:
        """Net and time-weighted, from 1 at the first purchase."""
        self._on_look()
        return self._wealth

    @property
    def peak(self) -> float:
        """The most that `wealth` has been."""
        self._on_look()
        return self._peak

    @cached_property
    def signals(self) -> pd.Series:
        """By name, each one's latest value."""
        return pd.Series(self._signals, index=self._signal_names, copy=False)
