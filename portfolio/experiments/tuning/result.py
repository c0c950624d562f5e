"""A finished walk-forward tuning, beside hindsight's pick, the default and the benchmark."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis import metrics
from portfolio.analysis.account import describe_account
from portfolio.analysis.benchmark import Benchmark
from portfolio.analysis.copies import copied
from portfolio.analysis.leads import Leads
from portfolio.analysis.track_record import TrackRecord, ran_dry_note
from portfolio.analysis.verdict import verdict
from portfolio.experiments.tuning import overfitting
from portfolio.experiments.tuning.grid import Grid, candidates, shown
from portfolio.experiments.tuning.sweep import Setup, Sweep
from portfolio.ledger import Book
from portfolio.market.market import Market
from portfolio.market.overview import describe_market
from portfolio.settings import Trading, Windows
from portfolio.storage import FORMAT_VERSION
from portfolio.strategies.base import Strategy

_TRADABLE = "walk-forward"


@dataclass(frozen=True, eq=False, repr=False)
class TuningResult:
    """Three books and a benchmark over the same dates, each bought from cash at the first test close."""

    setup: Setup
    trading: Trading
    _grid: Grid
    lengths: Windows
    benchmark: Benchmark
    _equal_weights: Benchmark | None  # if the benchmark is an asset or an index
    _sweep: Sweep
    _picks: list[int]  # the candidate held in each window
    best: int  # in hindsight
    _books: dict[str, Book]
    _notes: list[str]

    def __repr__(self) -> str:
        finals = ", ".join(f"{name} {wealth:.6g}" for name, wealth in self.wealth.iloc[-1].items())
        return f"<Tuning of {self.strategy}: {finals}>"

    @property
    def strategy(self) -> Strategy:
        return self.setup.strategy

    @property
    def tested(self) -> Market:
        return self.setup.market.since(self.setup.windows[0].start)

    @property
    def grid(self) -> Grid:
        return copied(self._grid)

    @property
    def candidates(self) -> list[dict[str, Any]]:
        return candidates(shown(self._grid))

    @property
    def notes(self) -> list[str]:
        """What a reader of the results should know."""
        records = self._records | {"benchmark": self.benchmark.record}
        ran_dry = [
            f"{name.replace('_', '-')}: {ran_dry_note(record.until)}"
            for name, record in records.items()
            if record.until
        ]
        return [*self._notes, *ran_dry]

    @property
    def versus(self) -> dict[str, Any]:
        """The walk-forward result against the benchmark. It is one try, however many candidates it had."""
        return copied(self._versus)

    @property
    def verdict(self) -> str:
        """`versus` in words."""
        return verdict(_TRADABLE, self._records["walk_forward"], self._versus)

    @property
    def log_wealth(self) -> pd.DataFrame:
        logs = {name: book.log_wealth() for name, book in self._books.items()}
        return pd.DataFrame(
            {**logs, "benchmark": self.benchmark.log_wealth.to_numpy()}, self.tested.index.copy()
        )

    @property
    def wealth(self) -> pd.DataFrame:
        """Columns `walk_forward`, `hindsight`, `default` and `benchmark`."""
        return metrics.wealth(self.log_wealth)

    @property
    def scores(self) -> pd.DataFrame:
        """Each candidate's log wealth over the tested dates, and how often it was picked."""
        records = self._sweep.records
        index = pd.MultiIndex.from_product(list(shown(self._grid).values()), names=list(self._grid))
        numbers = range(len(index))
        logs = [records[number].log_wealth if number in records else np.nan for number in numbers]
        return pd.DataFrame(
            {"log_wealth": logs, "picks": np.bincount(self._picks, minlength=len(logs))}, index
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        label = self.setup.market.label
        tried = self.candidates
        results = {name: metrics.performance(record) for name, record in self._records.items()}
        for name, book in self._books.items():
            results[name]["account"] = book.statement and describe_account(
                book.statement, self.tested, self.trading
            )
        results["walk_forward"] |= {"versus": self.versus, "verdict": self.verdict}
        results["hindsight"]["params"] = tried[self.best]
        records = [record for _, record in sorted(self._sweep.records.items())]
        excess = np.subtract(*self._records["hindsight"].beside(self.benchmark.record))
        probability = overfitting.overfitting_probability(np.array([record.blocks for record in records]))
        return {
            "format_version": FORMAT_VERSION,
            "kind": "tune",
            "data": describe_market(self.setup.market),
            "trading": self.trading.described(),
            "strategy": str(self.strategy),
            "grid": shown(self._grid),
            "start": self.tested.label(0),
            "end": label(-1),
            **{name: results.get(name) for name in ("walk_forward", "hindsight", "default")},
            "benchmark": self.benchmark.summary(),
            "picks": [
                {
                    "train_start": label(window.train),
                    "train_end": label(window.choice),
                    "start": label(window.start),
                    "end": label(window.stop),
                    "params": tried[pick],
                }
                for window, pick in zip(self.setup.windows, self._picks, strict=True)
            ],
            "overfitting_probability": probability,
            "overfitting_chance_level": None
            if probability is None
            else overfitting.chance_level(len(records)),
            "deflated_sharpe": overfitting.deflated_sharpe(
                excess, metrics.period_sharpe(excess), np.array([record.sharpe for record in records])
            ),
            "failures": [
                {"params": tried[number], "error": failure.error}
                for number, failure in sorted(self._sweep.failures.items())
            ],
            "notes": self.notes,
        }

    @cached_property
    def _versus(self) -> dict[str, Any]:
        record = self._records["walk_forward"]

        def leads(over: Benchmark) -> Leads:
            return Leads(over, {_TRADABLE: record}, [_TRADABLE])

        of_rule = None if self._equal_weights is None else leads(self._equal_weights)
        return leads(self.benchmark).versus(_TRADABLE, record, of_rule)

    @cached_property
    def _records(self) -> dict[str, TrackRecord]:
        return {
            name: TrackRecord.of_book(book, self.tested, self.trading) for name, book in self._books.items()
        }
