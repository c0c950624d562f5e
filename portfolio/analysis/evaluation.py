"""The tables and figures of one run. Each is worked out when it is asked for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis import account, guarantees, metrics, regret
from portfolio.analysis.benchmark import Benchmark
from portfolio.analysis.breaches import breaches
from portfolio.analysis.copies import by_close, copied
from portfolio.analysis.regret import Regret
from portfolio.analysis.track_record import TrackRecord, ran_dry_note
from portfolio.analysis.verdict import verdict
from portfolio.analysis.versus import Standings
from portfolio.arrays import Floats, Ints
from portfolio.engine.decisions import Decisions
from portfolio.engine.run import Run
from portfolio.errors import SettingError
from portfolio.ledger import Book
from portfolio.ledger.account import Statement
from portfolio.ledger.deposits import unused_deposits
from portfolio.market.listings import GAP
from portfolio.market.market import CASH, Market
from portfolio.messages import Flag
from portfolio.settings import Report, Trading
from portfolio.strategies import CLASSES, Strategy, VolTarget
from portfolio.strategies.allocators.refitting import Refitted
from portfolio.strategies.custom import Custom
from portfolio.theory import comparators
from portfolio.theory.promise import Promise


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """What is kept is private, and what is handed out is a copy."""

    run: Run
    standings: Standings
    report: Report

    def __repr__(self) -> str:
        name = f"{self.name}, in hindsight" if self.strategy.hindsight else self.name
        return f"<{name}: wealth {self._wealth[-1]:.6g} after {self.market.periods:,} periods>"

    @property
    def name(self) -> str:
        return self.run.name

    @property
    def market(self) -> Market:
        """The closes that were traded, with the cash asset if there is one."""
        return self.run.market

    @property
    def strategy(self) -> Strategy:
        return self.run.strategy

    @property
    def trading(self) -> Trading:
        return self.run.trading

    @property
    def decisions(self) -> Decisions:
        return self.run.decisions

    @property
    def book(self) -> Book:
        return self.run.book

    @property
    def log_wealth(self) -> pd.Series:
        """At each close. It stays exact where wealth is past the range of a float."""
        return by_close(self.book.log_wealth(), self.market, self.name)

    @property
    def wealth(self) -> pd.Series:
        """At each close, from 1, net of costs."""
        return by_close(self._wealth, self.market, self.name)

    @property
    def returns(self) -> pd.Series:
        """Each period's simple return, net of costs, dated by the close that ends it."""
        record = TrackRecord.of(self.run)
        return pd.Series(record.growth - 1, index=record.market.index[1:], name=self.name, copy=False)

    @property
    def value(self) -> pd.Series:
        """The account in money, at each close after its deposit and trades."""
        return by_close(self._statement.value, self.market, self.name)

    @property
    def deposited(self) -> pd.Series:
        """The money paid in by each close, the capital included."""
        return by_close(account.flows(self._statement, self.trading).cumsum(), self.market, self.name)

    @property
    def trades(self) -> pd.DataFrame:
        """The account's orders: date, asset, shares, price and cost in money. Sales are negative."""
        return account.trade_list(self._statement, self.market)

    @property
    def weights(self) -> pd.DataFrame:
        """What the ledger held at the start of each period, dated by the close that ends the period."""
        return self.market.frame(self.run.held_weights())

    @property
    def targets(self) -> pd.DataFrame:
        """What the strategy wanted for each period, before calendar, lag, band and gaps."""
        return self.market.frame(self.decisions.intended(self.decisions.first)[:-1])

    @property
    def next_weights(self) -> pd.Series:
        """The target for the period after the last close."""
        return pd.Series(self._next_weights, index=list(self.market.assets), name=self.name, copy=True)

    @property
    def regret(self) -> pd.Series:
        """Against the best constant portfolio of the periods up to each solved date."""
        return self.regret_table["regret"].rename(self.name)

    @property
    def regret_table(self) -> pd.DataFrame:
        """Every kind of regret, and every bound, at each solved date."""
        return self._regret_curve.table.copy()

    def regret_at(self, dates: Ints) -> Regret:
        """Regret after these numbers of periods."""
        return regret.regret_at(self.run, dates, self.report.switches)

    @property
    def guarantees(self) -> list[dict[str, Any]]:
        """What it promises of its net wealth, and how that fared at its nearest close."""
        return [guarantees.describe(self.run, promise) for promise in self._promises]

    @property
    def promised(self) -> pd.DataFrame:
        """The least log wealth that each of those promises allows, at each close."""
        return guarantees.promised(self.run, self._promises)

    @property
    def allocation(self) -> pd.DataFrame | None:
        """For `mix` and `guard`: the share of the money that each paper account has, at each close."""
        return guarantees.allocation(self.run)

    @property
    def benchmark(self) -> Benchmark:
        return self.standings.benchmark

    @property
    def versus(self) -> dict[str, Any] | None:
        """Its figures against the benchmark; None for the benchmark itself."""
        return copied(self._versus)

    @property
    def verdict(self) -> str | None:
        """`versus` in words; None for a row that nobody asked for."""
        if self.run not in self.standings.asked:
            return None
        return verdict(self.name, TrackRecord.of(self.run), self._versus, hindsight=self.strategy.hindsight)

    @property
    def notes(self) -> list[str]:
        """What a reader of this result should know."""
        decisions = self.decisions
        targets = decisions.targets
        notes = [*self._final_regret.notes, *decisions.notes]
        if (error := decisions.findings.get("sampling_error")) is not None:
            notes.append(f"Its wealth has a sampling error of {error:.3%}.")
        rule = self.strategy
        if isinstance(rule, Refitted | VolTarget):
            if rule.window >= decisions.market.periods:
                notes.append(f"It waits for window={rule.window} periods, so on this data it never acts.")
        elif (
            isinstance(self.run.given_strategy, Custom) and len(targets) > 1 and (targets == targets[0]).all()
        ):
            notes.append("Its weights never changed: update must write into `weights`, or return new ones.")
        if unused := unused_deposits(decisions.market, self.trading, decisions.first):
            notes.append(f"Deposits dated outside the periods traded were left out: {unused:,}.")
        if self._account and not self._account["orders"] and self.targets.iloc[0].get(CASH) != 1:
            notes.append("No order was large enough to be made, so the money was never invested.")
        if self._account and (note := account.size_note(self._statement, self.market, self.trading)):
            notes.append(note)
        if self._account and self._account["ran_dry"]:
            notes.append(ran_dry_note(self._account["ran_dry"]))
        elif not self.book.growth.all():
            notes.append(f"It lost everything on {self.market.label(int(self.book.growth.argmin()) + 1)}.")
        return notes

    def summary(self) -> dict[str, Any]:
        """The figures that `--json` prints for this result."""
        summary = {
            **quick_summary(self.run),
            "versus": self._versus,
            "verdict": self.verdict,
            **{name: float(value) for name, value in self._final_regret.table.iloc[-1].items()},
            "bounds": self._final_regret.bounds,
            "guarantees": self.guarantees,
            **self.decisions.findings,
            "comparator": _describe_comparator(self.run),
            "mandate": self.strategy.under_mandate if self.trading.has_mandate else None,
            "limits": self._limits,
            "account": self._account,
            "next_weights": self.next_weights.to_dict(),
            "notes": self.notes,
        }
        return copied(summary)

    @property
    def _statement(self) -> Statement:
        if self.book.statement is None:
            raise SettingError(t"{self.name} was run without an account. Add {Flag('--capital', '10000')}.")
        return self.book.statement

    @cached_property
    def _wealth(self) -> Floats:
        return metrics.wealth(self.book.log_wealth())

    @cached_property
    def _next_weights(self) -> Floats:
        return self.decisions.intended(self.decisions.market.periods)[0].copy()

    @cached_property
    def _account(self) -> dict[str, Any] | None:
        statement = self.book.statement
        return None if statement is None else account.describe_account(statement, self.market, self.trading)

    @cached_property
    def _promises(self) -> list[Promise]:
        return guarantees.promises_of(self.run)

    @cached_property
    def _limits(self) -> list[dict[str, Any]]:
        return breaches(self.run)

    @cached_property
    def _versus(self) -> dict[str, Any] | None:
        return self.standings.versus(self.run)

    @cached_property
    def _final_regret(self) -> Regret:
        final = self.regret_at(np.array([self.market.periods]))
        if final.bounds and type(self.strategy) not in CLASSES:  # nobody has proved them, so check every date
            return self._regret_curve
        return final

    @cached_property
    def _regret_curve(self) -> Regret:
        return self.regret_at(regret.solved_dates(self.market.periods, self.report.regret_points))


def quick_summary(run: Run) -> dict[str, Any]:
    """The part of a summary that needs no regret and no benchmark."""
    return {
        "name": run.name,
        "strategy": run.given_strategy.key,
        "params": run.given_strategy.params | run.strategy.settings(len(run.market.assets)),
        "hindsight": run.strategy.hindsight,
        "trading": run.trading.described(),
        **metrics.performance(TrackRecord.of(run)),
    }


def _describe_comparator(run: Run) -> dict[str, Any]:
    market = run.market
    best = comparators.best_constant(market, regret.comparison_set(run))
    held = np.flatnonzero(best.weights)
    return {
        "weights": {market.assets[asset]: float(best.weights[asset]) for asset in held},
        "gap": best.gap,
        "carried_prices": bool((market.status[:-1] == GAP).any()),
    }
