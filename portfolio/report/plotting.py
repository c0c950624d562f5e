"""What the results' `plot` methods draw."""

from collections.abc import Sequence
from functools import partial

from matplotlib.figure import Figure

from portfolio.experiments.comparison import Comparison
from portfolio.experiments.simulation import Simulation
from portfolio.experiments.study.result import Study
from portfolio.experiments.study.table import Table
from portfolio.experiments.tuning.result import Tuning
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas, charts, simulation, tuning
from portfolio.report.figures.study import ranks


def plot_comparison(comparison: Comparison, chart: str, only: Sequence[str], benchmark: str | None) -> Figure:
    return canvas.show(charts.chart(Curves.of(comparison).only(only), chart, benchmark))


def plot_study(study: Study, metric: str | None) -> Figure:
    return canvas.show(partial(ranks, table=Table.of(study.to_dict(), metric)))


def plot_tuning(result: Tuning) -> Figure:
    return canvas.show(partial(tuning.grid, scores=tuning.Scores.of(result)))


def plot_simulation(study: Simulation) -> Figure:
    return canvas.show(partial(simulation.growth, study=simulation.RegretCurves.of(study.to_dict())))
