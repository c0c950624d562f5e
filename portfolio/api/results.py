"""The analysis layer's results, with plotting and saving. matplotlib loads only when they are used."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from portfolio.analysis.comparison import Runs
from portfolio.analysis.run import Run
from portfolio.analysis.simulation import RegretStudy
from portfolio.analysis.tuning.walk_forward import WalkForward
from portfolio.report.folders import save_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Folder: TypeAlias = str | os.PathLike[str] | None


class Result(Run):
    """One strategy's backtest."""

    def beside_benchmarks(self) -> "Comparison":
        """This result with `bah`, `crp`, `best-stock` and `bcrp`, on the same terms."""
        return Comparison([self], self.given_market, self.trading, len(self.regret_dates))

    def plot(self, chart: str = "wealth", *, benchmark: str = "crp") -> "Figure":
        """Draw wealth, relative, regret, drawdown or weights."""
        return self.beside_benchmarks().plot(chart, benchmark=benchmark)

    def save(self, folder: Folder = None) -> Path:
        """Write a run folder, by default a new one under results/."""
        return self.beside_benchmarks().save(folder)


class Comparison(Runs[Result]):
    """Several results. Index it by name or position."""

    member = Result

    def plot(self, chart: str = "wealth", *, only: Sequence[str] = (), benchmark: str = "crp") -> "Figure":
        """Draw wealth, relative, regret, drawdown or weights."""
        from portfolio.report.curves import Curves
        from portfolio.report.figures import canvas, charts

        return canvas.show(charts.chart(Curves.of(self.runs, self.requested).only(only), chart, benchmark))

    def save(self, folder: Folder = None) -> Path:
        """Write a run folder, by default a new one under results/."""
        from portfolio.report.saving import write_runs

        title = self[0].name if self.requested == 1 else "compare"
        return save_folder(_path(folder), title, partial(write_runs, self))


class Tuning(WalkForward):
    """A walk-forward tuning."""

    def plot(self) -> "Figure":
        """Draw the grid as a curve or a heat map."""
        from portfolio.report.figures import canvas, tuning

        return canvas.show(partial(tuning.grid, tuning=self))

    def save(self, folder: Folder = None) -> Path:
        from portfolio.report.saving import write_tuning

        return save_folder(_path(folder), f"tune {self.strategy.key}", partial(write_tuning, self))


class Simulation(RegretStudy):
    """Regret over many generated paths."""

    def plot(self) -> "Figure":
        """Draw regret against the horizon."""
        from portfolio.report.figures import canvas, simulation

        return canvas.show(partial(simulation.growth, study=self))

    def save(self, folder: Folder = None) -> Path:
        from portfolio.report.saving import write_simulation

        return save_folder(_path(folder), f"simulate {self.generator.kind}", partial(write_simulation, self))


def _path(folder: Folder) -> Path | None:
    return None if folder is None else Path(folder)
