"""The charts of each kind of result, from memory or from a saved folder."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from portfolio.errors import SettingError, listing, suggestion
from portfolio.experiments.study.table import Table
from portfolio.experiments.tuning.result import TuningResult
from portfolio.messages import Flag
from portfolio.report.charts.sheets import sheet
from portfolio.report.curves import Curves, Span
from portfolio.report.figures import canvas, simulation, study, tuning
from portfolio.report.figures.canvas import Drawing
from portfolio.report.figures.canvas import render as render
from portfolio.report.figures.canvas import show as show
from portfolio.report.figures.sheets import draw, draw_on
from portfolio.runs.reading import SavedRun

# By kind of folder. The first is the default.
CHARTS = {"tune": ("grid", "wealth"), "simulate": ("regret",), "study": ("ranks",)}


def of_backtest(curves: Curves, chart: str, benchmark: str | None = None) -> Drawing:
    return partial(draw, sheet=sheet(curves, chart, benchmark))


def on_axes(axes: Axes, curves: Curves, chart: str, benchmark: str | None) -> Any:
    """Returns the figure that the axes are in."""
    with canvas.on_users_axes():
        draw_on(axes, sheet(curves, chart, benchmark))
    return axes.get_figure(root=True)


def of_study(table: Table) -> Drawing:
    return partial(study.ranks, table=table)


def of_tuning(result: TuningResult) -> Drawing:
    return partial(tuning.grid, scores=tuning.Scores.of(result))


def of_tuned_wealth(log_wealth: pd.DataFrame) -> Drawing:
    return of_backtest(tuning.curves(log_wealth), "wealth")


def of_simulation(summary: Mapping[str, Any], only: Sequence[str] = ()) -> Drawing:
    curves = simulation.RegretCurves.of(summary)
    for name in only:
        if name not in curves.tables:
            raise SettingError(f"There is no result named '{name}'. {suggestion(name, curves.tables)}")
    shown = {name: curves.tables[name] for name in only or curves.tables}
    return partial(simulation.growth, study=curves._replace(tables=shown))


def of_saved(
    saved: SavedRun, names: Sequence[str], only: Sequence[str], benchmark: str | None, span: Span
) -> dict[str, Drawing]:
    """By chart; with none named, the one that the result's `plot` method draws."""
    if saved.kind not in CHARTS:
        curves = Curves.saved_in(saved.folder).only(only).between(span)
        return {name: of_backtest(curves, name, benchmark) for name in names or ["wealth"]}
    known = CHARTS[saved.kind]
    for name in names:
        if name not in known:
            raise SettingError(f"A folder from {saved.kind} has no {name} chart. It has {listing(known)}.")
    for name in names or known[:1]:
        if name != "wealth":
            span.require_whole(name)
    with saved.checked():
        if saved.kind == "study":
            return {"ranks": _saved_study(saved, only)}
        if saved.kind == "simulate":
            return {"regret": of_simulation(saved.summary, only)}
        return {name: _saved_tuning(saved, name, only, span) for name in names or known[:1]}


def _saved_study(saved: SavedRun, only: Sequence[str]) -> Drawing:
    if only:
        raise SettingError(t"The chart of a study ranks every strategy. Leave out {Flag('--only')}.")
    table = Table.of(saved.summary)
    if table.metric != "wealth":  # the CSV keeps the infinite figures that JSON writes as null
        table.scores.iloc[:, :] = saved.numbers("table.csv", slice(1, -2))
    return of_study(table)


def _saved_tuning(saved: SavedRun, chart: str, only: Sequence[str], span: Span) -> Drawing:
    summary = saved.summary
    if "format_version" in summary:
        log_wealth = saved.table("log_wealth.csv")
    else:
        with np.errstate(divide="ignore"):
            log_wealth = saved.table("wealth.csv").apply(np.log)
    if chart == "wealth":
        return of_backtest(tuning.curves(log_wealth).only(only).between(span), "wealth")
    if only:
        raise SettingError(
            t"The grid chart shows every candidate. Use {Flag('--only')} with {Flag('--chart', 'wealth')}."
        )
    logs, picks = saved.numbers("grid.csv", slice(-2, None)).T
    scores = tuning.Scores.on(summary["strategy"], summary["grid"], logs, picks, log_wealth)
    return partial(tuning.grid, scores=scores)
