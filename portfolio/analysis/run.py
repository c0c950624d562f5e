"""One strategy on one market. Everything past the wealth curve is worked out when it is asked for."""

import dataclasses
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from portfolio import progress
from portfolio.analysis import hindsight, metrics
from portfolio.analysis.regret import DEFAULT_POINTS, Regret, measure_regret, solved_dates
from portfolio.arrays import Codes, Floats, Ints
from portfolio.engine import trade
from portfolio.engine.ledger import Book, keep_book
from portfolio.engine.targets import make_targets
from portfolio.engine.trading import NO_TRADE, Trading
from portfolio.market.listings import GAP, QUOTED, UNLISTED
from portfolio.market.market import Market
from portfolio.market.overview import describe_asset
from portfolio.strategies.base import Strategy
from portfolio.strategies.custom import Custom
from portfolio.strategies.guarantees import Play


class Run:
    """A finished backtest."""

    def __init__(
        self,
        market: Market,
        strategy: Strategy,
        trading: Trading,
        name: str | None = None,
        *,
        regret_points: int = DEFAULT_POINTS,
        jobs: int | None = None,
    ) -> None:
        self.name, self.trading = name or str(strategy), trading
        self.given_market, self.market = market, trading.market_for(market)
        self.given_strategy, self.strategy = strategy, strategy.bind(self.market.assets, trading.cost)
        self.regret_dates = solved_dates(market.periods, regret_points)
        self._schedule = self._occasions(trading)
        with progress.task(self.name, market.periods) as advance:
            self.raw_targets, self._findings = make_targets(
                self.strategy, self.market, jobs=jobs, advance=advance
            )
        self.book = keep_book(self.market, self.raw_targets, trading, self._schedule)

    def __repr__(self) -> str:
        name = self.name + ", in hindsight" * self.strategy.hindsight
        return f"<{name}: wealth {self.wealth.iloc[-1]:.6g} after {self.market.periods:,} periods>"

    @property
    def log_wealth(self) -> pd.Series:
        """At each close. It stays exact where wealth is past the range of a float."""
        return pd.Series(self.book.log_wealth(), index=self.market.index, name=self.name, copy=False)

    @cached_property
    def wealth(self) -> pd.Series:
        """At each close, from 1, net of costs."""
        values = metrics.wealth(self.book.log_wealth())
        return pd.Series(values, index=self.market.index, name=self.name, copy=False)

    @property
    def weights(self) -> pd.DataFrame:
        """What the ledger held at the start of each period, dated by the close that ends the period."""
        book = keep_book(self.market, self.raw_targets, self.trading, self._schedule, with_weights=True)
        return self.market.frame(book.weights)

    @property
    def targets(self) -> pd.DataFrame:
        """What the strategy wanted for each period, before calendar, lag, band and gaps."""
        market, free = self.market, Trading()
        if not self.strategy.holds:
            market = dataclasses.replace(market, status=np.where(market.status == GAP, QUOTED, market.status))
        book = keep_book(market, self.raw_targets, free, self._occasions(free), with_weights=True)
        return self.market.frame(book.weights)

    @cached_property
    def next_weights(self) -> pd.Series:
        """The target for the period after the last close."""
        desk, status = trade.new_desk(self.market, Trading()), self.market.status[-1]
        if self.strategy.holds:
            weights = self.book.holdings.copy()
            if free := trade.plan(desk, status, self.raw_targets[0], weights, 0.0, NO_TRADE):
                trade.execute(desk, status, free, weights)
        else:
            weights = self.raw_targets[-1].copy()
            trade.spread_unlisted(weights, status, desk.risky)
        return pd.Series(weights, index=list(self.market.assets), name=self.name)

    @property
    def regret(self) -> pd.Series:
        """Against the best constant portfolio of the periods up to each solved date."""
        return self.regret_table["regret"].rename(self.name)

    @cached_property
    def regret_table(self) -> pd.DataFrame:
        """Every kind of regret, and every bound, at each solved date."""
        return self.regret_at(self.regret_dates).table

    def regret_at(self, dates: Ints) -> Regret:
        """Regret after these numbers of periods."""
        table = self.market.table
        weights = np.broadcast_to(self.raw_targets[: len(table)], table.shape)
        growth = (
            self.rebook(Trading()).growth if self.strategy.holds else np.einsum("ij,ij->i", table, weights)
        )
        play = Play(table, weights, growth, dates)
        return measure_regret(self.strategy, self.market, play, self.book.log_wealth())

    def rebook(self, trading: Trading) -> Book:
        """The same targets, traded on other terms."""
        return keep_book(self.market, self.raw_targets, trading, self._occasions(trading))

    def summary(self) -> dict[str, Any]:
        """The figures that `--json` prints for this result."""
        final, best = self._final_regret, hindsight.best_constant(self.market)
        return {
            "name": self.name,
            "strategy": self.strategy.key,
            "params": self.strategy.settings(len(self.market.assets)),
            "hindsight": self.strategy.hindsight,
            "trading": self.trading.options(),
            **metrics.performance(self.book, self.market, self.trading.risk_free),
            **{name: float(value) for name, value in final.table.iloc[-1].items()},
            "bounds": final.bounds,
            **self._findings,
            "comparator": {"weights": self._by_asset(best.weights), "gap": best.gap},
            "next_weights": self.next_weights.to_dict(),
            "notes": self.notes,
        }

    @property
    def notes(self) -> list[str]:
        """What a reader of this result should know."""
        notes = list(self._final_regret.notes)
        if self.strategy.hindsight:
            notes += self._borrowed_history()
        if "sampling_error" in self._findings:
            notes.append(f"Its wealth has a sampling error of {self._findings['sampling_error']:.3%}.")
        if isinstance(self.strategy, Custom) and (self.raw_targets == self.raw_targets[0]).all():
            notes.append("Its weights never changed: update must write into `weights`, or return new ones.")
        if not self.book.growth.all():
            notes.append(f"It lost everything on {self.market.label(int(self.book.growth.argmin()) + 1)}.")
        return notes

    @cached_property
    def _final_regret(self) -> Regret:
        return self.regret_at(self.regret_dates[-1:])

    def _occasions(self, trading: Trading) -> Codes:
        schedule = trading.schedule(self.market)
        return np.zeros_like(schedule) if self.strategy.holds else schedule

    def _by_asset(self, weights: Floats) -> dict[str, float]:
        return {self.market.assets[asset]: float(weights[asset]) for asset in np.flatnonzero(weights)}

    def _borrowed_history(self) -> list[str]:
        notes = []
        for asset in np.flatnonzero(self.raw_targets[0] > 1e-6):
            absent = self.market.status[:-1, asset] == UNLISTED
            if absent.any():
                about = describe_asset(self.market, int(asset))
                ends = [
                    end
                    for end, row in (("before its listing", 0), ("after its delisting", -1))
                    if absent[row]
                ]
                own = (
                    "it has no quotes"
                    if about["multiple"] is None
                    else f"its own multiple is {about['multiple']:.6g}"
                )
                notes.append(f"It holds {about['name']}, equal weight {' and '.join(ends)}; {own}.")
        return notes
