"""The results that users get: the figures of the layers below, which here can also be drawn and saved.

`report` is imported inside the methods, so that matplotlib loads only when something is drawn.
"""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from portfolio.analysis.evaluation import Evaluation
from portfolio.experiments.comparison import ComparisonResult, beside_benchmarks
from portfolio.experiments.simulation import SimulationResult
from portfolio.experiments.study.result import StudyResult
from portfolio.experiments.study.table import Table
from portfolio.experiments.tuning.result import TuningResult
from portfolio.storage import Folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _Public:
    @classmethod
    def of(cls, found: Any) -> Self:
        """From an instance of the class that it extends."""
        return cls(*(getattr(found, field.name) for field in dataclasses.fields(found)))


class Result(Evaluation, _Public):
    """A finished backtest. It cannot be changed."""

    def beside_benchmarks(self) -> Comparison:
        """This result with `bah`, `crp`, `best-stock` and `bcrp`."""
        alone = dataclasses.replace(self.standings, asked=(self.run,), added=())
        return Comparison.of(beside_benchmarks(alone, self.report))

    def plot(self, chart: str = "wealth", *, benchmark: str | None = None) -> Figure:
        """Draw wealth, relative, rolling, drawdown, contributions, cost, value, regret or weights."""
        return self.beside_benchmarks().plot(chart, benchmark=benchmark)

    def save(self, folder: Folder = None) -> Path:
        """Write a run folder, by default a new one under results/."""
        return self.beside_benchmarks().save(folder)


class Comparison(ComparisonResult[Result]):
    """The requested results in order, then the missing benchmarks. Index it by name or position."""

    @classmethod
    def of(cls, found: ComparisonResult[Evaluation]) -> Self:
        return cls(tuple(map(Result.of, found)), found.jobs)

    def plot(
        self, chart: str = "wealth", *, only: Sequence[str] = (), benchmark: str | None = None
    ) -> Figure:
        """Draw wealth, relative, rolling, drawdown, contributions, cost, value, regret or weights."""
        from portfolio.report import drawings

        return drawings.show(drawings.of_comparison(self, chart, only, benchmark))

    def save(self, folder: Folder = None) -> Path:
        """Write a run folder, by default a new one under results/."""
        from portfolio.report import saving

        return saving.save_comparison(self, folder)


class Study(StudyResult, _Public):
    """Each strategy on each data set at each cost."""

    def __repr__(self) -> str:
        return self.text()

    def text(self, format: str = "markdown", metric: str | None = None) -> str:
        """The table as markdown, latex or csv."""
        from portfolio.report import study_tables

        return study_tables.as_text(Table.each_of(self.to_dict(), metric), format)

    def plot(self, metric: str | None = None) -> Figure:
        """Draw the table, shaded by rank."""
        from portfolio.report import drawings

        return drawings.show(drawings.of_study(Table.of(self.to_dict(), metric)))

    def save(self, folder: Folder = None) -> Path:
        """Write a study's folder, by default a new one under results/."""
        from portfolio.report import saving

        return saving.save_study(self, folder)


class Tuning(TuningResult, _Public):
    """A walk-forward tuning, beside hindsight's pick, the default and the benchmark."""

    def plot(self) -> Figure:
        """Draw the grid as a curve or a heat map."""
        from portfolio.report import drawings

        return drawings.show(drawings.of_tuning(self))

    def save(self, folder: Folder = None) -> Path:
        """Write a tuning's folder, by default a new one under results/."""
        from portfolio.report import saving

        return saving.save_tuning(self, folder)


class Simulation(SimulationResult, _Public):
    """Regret over many generated paths."""

    def plot(self) -> Figure:
        """Draw regret against the horizon."""
        from portfolio.report import drawings

        return drawings.show(drawings.of_simulation(self.to_dict()))

    def save(self, folder: Folder = None) -> Path:
        """Write a simulation's folder, by default a new one under results/."""
        from portfolio.report import saving

        return saving.save_simulation(self, folder)
