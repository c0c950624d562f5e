"""The results that users get: the figures of the layers below, which here can also be drawn and saved.

`report` is imported inside the methods, so that matplotlib loads only when something is drawn.
"""

import dataclasses
import datetime
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from portfolio.analysis.evaluation import Evaluation
from portfolio.experiments.comparison import ComparisonResult, beside_benchmarks
from portfolio.experiments.simulation import SimulationResult
from portfolio.experiments.study.result import StudyResult
from portfolio.experiments.study.table import Table
from portfolio.experiments.tuning.result import TuningResult
from portfolio.market.overview import describe_market
from portfolio.storage import Folder

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

type Date = str | datetime.date | None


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

    def _repr_html_(self) -> str:
        from portfolio.report import notebook

        return notebook.of_results(describe_market(self.market), self.trading.described(), [self.summary()])

    def plot(
        self,
        chart: str = "wealth",
        *,
        benchmark: str | None = None,
        start: Date = None,
        end: Date = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Draw it beside the benchmarks. See `Comparison.plot` for the charts and options."""
        return self.beside_benchmarks().plot(chart, benchmark=benchmark, start=start, end=end, ax=ax)

    def save(self, folder: Folder = None) -> Path:
        """Write a run folder, by default a new one under results/."""
        return self.beside_benchmarks().save(folder)


class Comparison(ComparisonResult[Result]):
    """The requested results in order, then the missing benchmarks. Index it by name or position."""

    @classmethod
    def of(cls, found: ComparisonResult[Evaluation]) -> Self:
        return cls(tuple(map(Result.of, found)), found.jobs)

    def _repr_html_(self) -> str:
        from portfolio.report import notebook

        summary = self.to_dict()
        return notebook.of_results(summary["data"], summary["trading"], summary["results"])

    def plot(
        self,
        chart: str = "wealth",
        *,
        only: Sequence[str] = (),
        benchmark: str | None = None,
        start: Date = None,
        end: Date = None,
        ax: Axes | None = None,
    ) -> Figure:
        """Draw wealth, relative, rolling, drawdown, value, regret, weights, contributions, cost or capacity.

        `start` and `end` choose the dates. With `ax`, the chart goes there and not in a new figure.
        """
        from portfolio.report import drawings
        from portfolio.report.curves import Curves, Span

        curves = Curves.of(self).only(only).between(Span.of(start, end))
        if ax is not None:
            return drawings.on_axes(ax, curves, chart, benchmark)
        return drawings.show(drawings.of_backtest(curves, chart, benchmark))

    def save(self, folder: Folder = None) -> Path:
        """Write a run folder, by default a new one under results/."""
        from portfolio.report import saving

        return saving.save_comparison(self, folder)


class Study(StudyResult, _Public):
    """Each strategy on each data set at each cost."""

    def __repr__(self) -> str:
        return self.text()

    def _repr_markdown_(self) -> str:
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

    def _repr_html_(self) -> str:
        from portfolio.report import notebook

        return notebook.of_tuning(self.to_dict())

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
