"""A finished walk-forward tuning, beside hindsight's pick, the default and the benchmark."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from portfolio.analysis import metrics
from portfolio.analysis.account import describe_account
from portfolio.analysis.benchmark import Benchmark
from portfolio.arrays import Floats
from portfolio.experiments.tuning import overfitting
from portfolio.experiments.tuning.grid import Grid, candidates
from portfolio.experiments.tuning.sweep import Setup, Sweep
from portfolio.ledger.ledger import Book
from portfolio.market.market import Market
from portfolio.market.overview import describe_market
from portfolio.settings import Trading, Windows
from portfolio.storage import FORMAT_VERSION, Folder
from portfolio.strategies.base import Strategy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, eq=False, repr=False)
class Tuning:
    """Three books and a benchmark over the same dates, each bought from cash at the first test close."""

    setup: Setup
    trading: Trading
    grid: Grid
    lengths: Windows
    benchmark: Benchmark
    risk_free_growth: Floats  # over the tested periods
    sweep: Sweep
    picks: list[int]  # the candidate held in each window
    best: int  # in hindsight
    books: dict[str, Book]
    notes: list[str]

    def __repr__(self) -> str:
        finals = ", ".join(f"{name} {wealth:.6g}" for name, wealth in self.wealth.iloc[-1].items())
        return f"<Tuning of {self.strategy}: {finals}>"

    @property
    def strategy(self) -> Strategy:
        return self.setup.strategy

    @property
    def tested(self) -> Market:
        return self.setup.market.since(self.setup.windows[0].start)

    @cached_property
    def candidates(self) -> list[dict[str, Any]]:
        return candidates(self.grid)

    @property
    def log_wealth(self) -> pd.DataFrame:
        logs = {name: book.log_wealth() for name, book in self.books.items()}
        return pd.DataFrame({**logs, "benchmark": self.benchmark.log_wealth.to_numpy()}, self.tested.index)

    @property
    def wealth(self) -> pd.DataFrame:
        """Columns `walk_forward`, `hindsight`, `default` and `benchmark`."""
        return metrics.wealth(self.log_wealth)

    @property
    def scores(self) -> pd.DataFrame:
        """Each candidate's log wealth over the tested dates, and how often it was picked."""
        records, numbers = self.sweep.records, range(len(self.candidates))
        index = pd.MultiIndex.from_product(list(self.grid.values()), names=list(self.grid))
        logs = [records[number].log_wealth if number in records else np.nan for number in numbers]
        return pd.DataFrame(
            {"log_wealth": logs, "picks": np.bincount(self.picks, minlength=len(logs))}, index
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        label, risk_free = self.setup.market.label, self.risk_free_growth
        results = {
            name: metrics.performance(book, self.tested, risk_free) for name, book in self.books.items()
        }
        for name, book in self.books.items():
            results[name]["account"] = book.statement and describe_account(
                book.statement, self.tested, self.trading
            )
        results["hindsight"]["params"] = self.candidates[self.best]
        records = [record for _, record in sorted(self.sweep.records.items())]
        excess = self.books["hindsight"].growth - self.benchmark.growth
        probability = overfitting.overfitting_probability(np.array([record.blocks for record in records]))
        return {
            "format_version": FORMAT_VERSION,
            "kind": "tune",
            "data": describe_market(self.setup.market),
            "trading": self.trading.described(),
            "strategy": str(self.strategy),
            "grid": self.grid,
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
                    "params": self.candidates[pick],
                }
                for window, pick in zip(self.setup.windows, self.picks, strict=True)
            ],
            "overfitting_probability": probability,
            "overfitting_chance_level": None
            if probability is None
            else overfitting.chance_level(len(records)),
            "deflated_sharpe": overfitting.deflated_sharpe(
                excess, metrics.period_sharpe(excess), np.array([record.sharpe for record in records])
            ),
            "failures": [
                {"params": self.candidates[number], "error": failure.error}
                for number, failure in sorted(self.sweep.failures.items())
            ],
            "notes": self.notes,
        }

    def plot(self) -> Figure:
        """Draw the grid as a curve or a heat map."""
        from portfolio.report import plotting

        return plotting.plot_tuning(self)

    def save(self, folder: Folder = None) -> Path:
        from portfolio.report import saving

        return saving.save_tuning(self, folder)
