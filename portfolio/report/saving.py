"""What goes into the folder of a backtest, a tuning, a simulation or a study.

`drawings` is imported where it is used, so that matplotlib loads while other files are written.
"""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from portfolio.analysis.evaluation import Evaluation
from portfolio.experiments.comparison import ComparisonResult
from portfolio.experiments.simulation import SimulationResult
from portfolio.experiments.study.result import StudyResult
from portfolio.experiments.study.table import Table
from portfolio.experiments.tuning.result import TuningResult
from portfolio.report import study_tables
from portfolio.report.curves import Curves
from portfolio.report.page.html import report_html
from portfolio.runs import record
from portfolio.runs.folders import file_names
from portfolio.runs.writing import Contents, Files, save
from portfolio.storage import Folder


def save_comparison(comparison: ComparisonResult[Any], folder: Folder) -> Path:
    stems = file_names(result.name for result in comparison)
    file_of = {name: f"{stem}.csv" for name, stem in stems.items()}
    summary = comparison.to_dict()
    summary["data"]["sha256"] = comparison.market.origin.quotes.digest()
    summary |= {"details": comparison.details(), "requested": comparison.requested, "weights_files": file_of}
    tables = partial(_regret_tables, comparison, threading.Lock())
    curves = replace(Curves.of(comparison), regret=lambda name: tables()[name])
    parts: list[Callable[[], Files]] = [
        lambda: {"regret.csv": _stacked(tables())},  # first, as it may take longest, and the last two need it
        partial(_picture, curves, "wealth"),
        partial(_curves, comparison),
        *(partial(_holdings, result, file_of[result.name]) for result in comparison),
        partial(_picture, curves, "regret"),
        lambda: {"report.html": report_html(comparison, curves, summary)},
    ]
    title = comparison[0].name if comparison.requested == 1 else "compare"
    return save(
        Contents("backtest", title, summary, record.of_comparison(comparison), parts, comparison.jobs), folder
    )


def save_tuning(tuning: TuningResult, folder: Folder) -> Path:
    def files() -> Files:
        from portfolio.report import drawings

        return {
            "wealth.csv": tuning.wealth,
            "log_wealth.csv": tuning.log_wealth,
            "grid.csv": tuning.scores,
            "wealth.png": drawings.render(drawings.of_tuned_wealth(tuning.log_wealth)),
            "grid.png": drawings.render(drawings.of_tuning(tuning)),
        }

    title = f"tune {tuning.strategy.key}"
    return save(Contents("tune", title, tuning.to_dict(), record.of_tuning(tuning), [files]), folder)


def save_simulation(simulation: SimulationResult, folder: Folder) -> Path:
    summary = simulation.to_dict()

    def files() -> Files:
        from portfolio.report import drawings

        return {
            "regret.csv": _stacked(simulation.regret),
            "regret.png": drawings.render(drawings.of_simulation(summary)),
        }

    title = f"simulate {simulation.generator.kind}"
    return save(Contents("simulate", title, summary, record.of_simulation(simulation), [files]), folder)


def save_study(study: StudyResult, folder: Folder) -> Path:
    summary = study.to_dict()
    tables = Table.each_of(summary)

    def files() -> Files:
        from portfolio.report import drawings

        return {
            "table.md": study_tables.as_text(tables, "markdown"),
            "table.tex": study_tables.as_text(tables, "latex"),
            "table.csv": study_tables.as_text(tables, "csv"),
            "study.png": drawings.render(drawings.of_study(tables[0])),
        }

    return save(Contents("study", "study", summary, record.of_study(study), [files]), folder)


def _regret_tables(comparison: ComparisonResult[Any], solving: threading.Lock) -> dict[str, pd.DataFrame]:
    """A result keeps its table, so of two threads that need it, one solves and the other waits."""
    with solving:
        return {result.name: result.regret_table for result in comparison}


def _picture(curves: Curves, chart: str) -> Files:
    from portfolio.report import drawings

    return {f"{chart}.png": drawings.render(drawings.of_backtest(curves, chart))}


def _curves(comparison: ComparisonResult[Any]) -> Files:
    files = {"wealth.csv": comparison.wealth, "log_wealth.csv": comparison.log_wealth}
    if comparison.benchmark.run is None:
        files["benchmark_log_wealth.csv"] = comparison.benchmark.log_wealth.to_frame()
    if accounts := [result for result in comparison if result.trading.capital is not None]:
        files["value.csv"] = pd.DataFrame({result.name: result.value for result in accounts})
        files["deposited.csv"] = pd.DataFrame({result.name: result.deposited for result in accounts})
    return files


def _holdings(result: Evaluation, file: str) -> Files:
    files = {f"weights/{file}": result.weights}
    if result.trading.capital is not None:
        files[f"trades/{file}"] = result.trades.set_index(["date", "asset"])
    return files


def _stacked(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table under another, with a column that names each."""
    return pd.concat(tables, names=["name"]).swaplevel()
