"""Walk-forward tuning, beside hindsight's pick and the default."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis import metrics
from portfolio.analysis.tuning import overfitting
from portfolio.analysis.tuning.grid import Grid, candidates, is_numeric
from portfolio.analysis.tuning.sweep import Setup, lagged, sweep
from portfolio.analysis.tuning.windows import walk_forward_windows
from portfolio.arrays import Codes, Floats
from portfolio.engine.ledger import Book, keep_book
from portfolio.engine.targets import make_targets
from portfolio.engine.trading import FORCED, Trading
from portfolio.errors import PortfolioError, SettingError
from portfolio.market.market import Market
from portfolio.market.overview import describe_market
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import spell_all


class WalkForward:
    """Three books over the same dates, each bought from cash at the first test close."""

    def __init__(
        self,
        market: Market,
        strategy: Strategy,
        grid: Grid,
        trading: Trading,
        *,
        train: str | int,
        test: str | int,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        if strategy.hindsight or strategy.holds:
            why = "uses hindsight" if strategy.hindsight else "never trades"
            raise SettingError(f"{strategy} {why}, so it cannot be tuned walk-forward.")
        self.market = market = trading.market_for(market)
        self.strategy, self.grid, self.trading, self.candidates = strategy, grid, trading, candidates(grid)
        self.windows, schedule = walk_forward_windows(market, train, test), trading.schedule(market)
        self._first = self.windows[0].start
        self._sweep = sweep(
            Setup(market, strategy, trading, schedule, self.windows), self.candidates, jobs, scheduler
        )
        if not self._sweep.records:
            raise SettingError(f"Every candidate failed. The first: {self._sweep.failures[0]}")
        *picks, self._best = (self._sweep.leaders[contest] for contest in range(len(self.windows) + 1))
        self._picks = [pick.candidate for pick in picks]
        switching = schedule.copy()
        switching[
            np.array([window.start for window in self.windows[1:]], dtype=int)[np.diff(self._picks) != 0]
        ] = FORCED
        self.books = {
            "walk_forward": self._book(np.vstack([pick.targets for pick in picks]), switching),
            "hindsight": self._book(self._best.targets, schedule),
        }
        self.notes = list(self._warnings())
        try:
            targets = make_targets(strategy.bind(market.assets, trading.cost), market, jobs=jobs).weights
            self.books["default"] = self._book(
                lagged(targets, self._first, market.periods, trading.lag), schedule
            )
        except PortfolioError as error:
            self.notes.append(f"There is no default result. {error}")

    def __repr__(self) -> str:
        finals = ", ".join(f"{name} {wealth:.6g}" for name, wealth in self.wealth.iloc[-1].items())
        return f"<Tuning of {self.strategy}: {finals}>"

    @property
    def log_wealth(self) -> pd.DataFrame:
        logs = {name: book.log_wealth() for name, book in self.books.items()}
        return pd.DataFrame(logs, index=self.market.index[self._first :])

    @property
    def wealth(self) -> pd.DataFrame:
        """Columns `walk_forward`, `hindsight` and `default`."""
        return metrics.wealth(self.log_wealth)

    @property
    def scores(self) -> pd.DataFrame:
        """Each candidate's log wealth over the tested dates, and how often it was picked."""
        records, numbers = self._sweep.records, range(len(self.candidates))
        index = pd.MultiIndex.from_product(list(self.grid.values()), names=list(self.grid))
        logs = [records[number].log_wealth if number in records else np.nan for number in numbers]
        return pd.DataFrame(
            {"log_wealth": logs, "picks": np.bincount(self._picks, minlength=len(logs))}, index=index
        )

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        market, label = self.market, self.market.label
        results: dict[str, Any] = {"default": None} | {
            name: metrics.performance(book, market, self.trading.risk_free)
            for name, book in self.books.items()
        }
        results["hindsight"]["params"] = self.candidates[self._best.candidate]
        records = [record for _, record in sorted(self._sweep.records.items())]
        growth = self.books["hindsight"].growth
        sharpe = metrics.period_sharpe(growth, self.trading.risk_free, market.periods_per_year)
        return {
            "data": describe_market(market),
            "trading": self.trading.options(),
            "strategy": str(self.strategy),
            "grid": self.grid,
            "start": label(self._first),
            "end": label(-1),
            **{name: results[name] for name in ("walk_forward", "hindsight", "default")},
            "picks": [
                {
                    "train_start": label(window.train),
                    "start": label(window.start),
                    "end": label(window.stop),
                    "params": self.candidates[pick],
                }
                for window, pick in zip(self.windows, self._picks, strict=True)
            ],
            "overfitting_probability": overfitting.overfitting_probability(
                np.array([record.blocks for record in records])
            ),
            "deflated_sharpe": overfitting.deflated_sharpe(
                growth, sharpe, np.array([record.sharpe for record in records])
            ),
            "failures": [
                {"params": self.candidates[number], "error": error}
                for number, error in sorted(self._sweep.failures.items())
            ],
            "notes": self.notes,
        }

    def _book(self, targets: Floats, schedule: Codes) -> Book:
        already_lagged = dataclasses.replace(self.trading, lag=0)
        return keep_book(self.market, targets, already_lagged, schedule, first=self._first)

    def _warnings(self) -> Iterator[str]:
        failures = sorted(self._sweep.failures.items())
        for number, error in failures[:5]:
            yield f"Candidate {spell_all(self.candidates[number])} failed and was left out. {error}"
        if len(failures) > 5:
            yield f"{len(failures) - 5:,} more candidates failed; --json lists them."
        for name, values in self.grid.items():
            if len(values) > 1 and is_numeric(values):
                ran = [self.candidates[number][name] for number in self._sweep.records]
                on_edge = sum(self.candidates[pick][name] in (min(ran), max(ran)) for pick in self._picks)
                if on_edge and len(set(ran)) > 1:
                    yield (
                        f"{on_edge} of {len(self._picks)} picks sit on the edge of the grid for {name}: "
                        "better values may lie outside it."
                    )
