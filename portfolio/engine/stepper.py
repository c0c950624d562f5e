"""Stepping a strategy by hand."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from portfolio import parallel
from portfolio.arrays import Floats, frozen
from portfolio.data.terms import trading_of
from portfolio.engine.assembly import Assembly
from portfolio.engine.decisions import FRICTIONLESS
from portfolio.engine.observation import Feed, Standing
from portfolio.engine.runners import Learner, Runner, StrategyFailure, bind, require_online
from portfolio.engine.weights import by_asset
from portfolio.errors import DataError, SettingError
from portfolio.feasible import nearest
from portfolio.feasible.mandate import mandate_of
from portfolio.ledger.position import cap_turnover
from portfolio.market.listings import GAP, QUOTED
from portfolio.market.market import CASH
from portfolio.numerics.compiler import compiled
from portfolio.numerics.growth import drift
from portfolio.settings import Data
from portfolio.settings.trading import MANDATE, Trading
from portfolio.strategies.base import Context, Strategy
from portfolio.strategies.specs import as_strategy

_drift = compiled(drift)
_cap_turnover = compiled(cap_turnover)


def _drifted(weights: Floats, ratios: Floats) -> Floats:
    holdings = weights.copy()
    _drift(holdings, frozen(ratios), 0.0)
    return holdings


def _context(assets: int | Sequence[str], periods_per_year: float | None) -> Context:
    context = Context.of(assets)
    if not context.assets:
        raise SettingError("A strategy needs at least one asset.")
    pace = Data().override(periods_per_year=periods_per_year).periods_per_year
    return context._replace(
        has_cash=len(context.assets) > 1 and context.assets[-1] == CASH,
        periods_per_year=None if pace is None else np.array([pace]),
    )


def _update_standing(standing: Standing, last: Floats, ratios: Floats, held: Floats | None) -> None:
    """After a period that opened with the weights `last`. A rule inside a wrapper has no weight for cash."""
    sees_all = len(last) == len(ratios)
    ratios = ratios[: len(last)]
    standing.holdings[:] = held if held is not None and sees_all else _drifted(last, ratios)
    standing.wealth[0] = float(standing.wealth[0]) * float(last @ ratios)
    standing.peak[0] = max(standing.peak[0], standing.wealth[0])


class Stepper:
    """A strategy fed one period at a time, through the same loop as a backtest.

    `assets` is their number or their names. `interpret` runs the update as plain Python, for a debugger.
    `date` and `signals` are those of the first close, for a rule that chooses its first purchase by them.
    A last asset named cash is the cash asset. `vol-target` needs that, and `periods_per_year`.
    `mandate` is max_weight, min_weight, groups and max_turnover, as in a backtest.
    """

    def __init__(
        self,
        strategy: Any,
        assets: int | Sequence[str],
        *,
        interpret: bool = False,
        date: Any = None,
        signals: Any = None,
        periods_per_year: float | None = None,
        **mandate: Any,
    ) -> None:
        self._context = _context(assets, periods_per_year)
        self.assets = list(self._context.assets)
        self.strategy = as_strategy(strategy)
        self.periods = 0
        self._named = not isinstance(assets, int)
        self._history = np.empty((1, len(self.assets)))
        self._all_quoted = np.full((1, len(self.assets)), QUOTED, dtype=np.int8)
        self._shown_now: list[Learner] = []

        terms = self.strategy.terms(trading_of(Trading.only(MANDATE, mandate)))
        self._max_turnover = terms.max_turnover
        limits = mandate_of(self.assets, terms) if self.strategy.under_mandate != "ignored" else None
        self._feasible = None if limits is None else limits.feasible_set()

        self._opening = self._feed(0 if date is None else date, signals, None)
        self._interpret = interpret
        self._runner = self._start(self._context, self.strategy, terms)
        self._weights = self._within_limits(self._runner.first_target)

    def __repr__(self) -> str:
        return f"<Stepper {self.strategy}: {len(self.assets)} assets, {self.periods} periods seen>"

    @property
    def weights(self) -> Floats:
        """The weights to hold over the coming period."""
        return self._weights.copy()

    def step(
        self,
        ratios: Any,
        *,
        date: Any = None,
        signals: Any = None,
        holdings: Any = None,
        tradable: Any = None,
    ) -> Floats:
        """Reveal one period's price ratios, and return the next weights.

        The keywords fill in `now`. By default the holdings are the last weights after this period's drift.
        """
        ratios = self._vector(ratios, np.nan, "price ratios")
        parallel.checkpoint()
        row = self.periods if self._runner.rereads_history else 0
        if row == len(self._history):
            self._history = np.vstack([self._history, self._history])
        self._history[row] = ratios
        held = None if holdings is None else self._vector(holdings, 0.0, "holdings")
        for learner in self._shown_now:
            last = self._weights if learner is self._runner else learner.weights
            _update_standing(learner.standing, last, ratios, held)
        feed = self._feed(self.periods + 1 if date is None else date, signals, tradable)
        target = np.empty((1, len(self.assets)))
        try:
            self._runner.advance(feed, row + 1, target)
        except StrategyFailure as failure:
            raise failure.error(f"on period {self.periods + 1}") from failure.cause
        self.periods += 1
        aim = self._within_limits(target[0])
        if self._max_turnover is not None:
            _cap_turnover(aim, _drifted(self._weights, ratios) if held is None else held, self._max_turnover)
        self._weights = aim
        return self.weights

    def _within_limits(self, target: Floats) -> Floats:
        return target if self._feasible is None else nearest(self._feasible, target)

    def _start(self, context: Context, given: Strategy, terms: Trading = FRICTIONLESS) -> Runner:
        strategy = bind(given, context, mandate_of(context.assets, given.terms(terms)))
        require_online(given, strategy, "be run a period at a time")
        if strategy.ensemble() is None and strategy.first_date is not None:
            raise SettingError(
                f"{given} is a table of dated weights, so it has no steps. Backtest it instead."
            )

        def start_without_cash(rule: Strategy) -> Runner:
            risky = Context.of(context.assets[:-1])._replace(periods_per_year=context.periods_per_year)
            return self._start(risky, rule)

        opening = self._opening._replace(status=self._all_quoted[:, : len(context.assets)])
        assembly = Assembly(
            opening, partial(self._start, context), start_without_cash, interpret=self._interpret
        )
        runner = assembly.runner(given, strategy)
        if isinstance(runner, Learner) and runner.takes_now:
            self._shown_now.append(runner)
        return runner

    def _feed(self, date: Any, signals: Any, tradable: Any) -> Feed:
        feed = Feed(frozen(self._history), self._all_quoted, [date])
        if tradable is not None:
            status = np.where(self._vector(tradable, 0.0, "flags"), QUOTED, GAP).astype(np.int8)
            feed = feed._replace(status=status[None])
        if signals is not None:
            named = pd.Series(signals, dtype=float)
            feed = feed._replace(signals=frozen(named.to_numpy()[None]), signal_names=named.index)
        return feed

    def _vector(self, given: Any, missing: float, what: str) -> Floats:
        wrong = f"A step needs {len(self.assets)} finite {what}, each 0 or more"
        labelled = self._named or isinstance(given, Mapping)
        try:
            values = np.asarray(by_asset(given, self._context.assets, missing) if labelled else given, float)
        except (ValueError, TypeError) as error:
            raise DataError(t"{wrong}: {error}") from None
        if values.shape != (len(self.assets),) or not (values.min() >= 0 and values.max() < np.inf):
            raise DataError(f"{wrong}.")
        return values
