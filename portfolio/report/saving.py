"""What goes into the folder of a backtest, a tuning or a simulation."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from portfolio import parallel, progress
from portfolio.analysis import metrics
from portfolio.data.snapshot import write_snapshot
from portfolio.experiments.comparison import Comparison
from portfolio.experiments.simulation import Simulation
from portfolio.experiments.tuning.result import Tuning
from portfolio.report import folders, formats
from portfolio.report.csv_files import write_csv
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas, charts, lines, simulation, tuning
from portfolio.report.html import report_html
from portfolio.runs import experiments
from portfolio.runs.record import DATA_FILE, write_run_config
from portfolio.storage import Folder


def save_comparison(comparison: Comparison, folder: Folder) -> Path:
    title = comparison[0].name if comparison.requested == 1 else "compare"
    return folders.save_folder(folder, title, partial(_write_comparison, comparison))


def save_tuning(result: Tuning, folder: Folder) -> Path:
    return folders.save_folder(folder, f"tune {result.strategy.key}", partial(_write_tuning, result), "tune")


def save_simulation(study: Simulation, folder: Folder) -> Path:
    return folders.save_folder(
        folder, f"simulate {study.generator.kind}", partial(_write_simulation, study), "simulate"
    )


def _write_comparison(comparison: Comparison, folder: Path) -> None:
    curves, summary = Curves.of(comparison), comparison.to_dict()
    files = {name: f"{stem}.csv" for name, stem in folders.file_names(curves.names).items()}
    summary["data"]["sha256"] = comparison.market.origin.quotes.digest()
    summary |= {
        "details": comparison.details(),
        "requested": comparison.requested,
        "weights_files": files,
    }
    (folder / "weights").mkdir()
    pa.default_memory_pool().release_unused()  # Arrow keeps the room in which it read the prices
    writers: list[Callable[[], None]] = [
        lambda: _write_report(comparison, summary, curves, folder),
        lambda: write_snapshot(comparison.market.origin.quotes, folder / DATA_FILE),
        lambda: write_csv(metrics.wealth(curves.log_wealth[curves.names]), folder / "wealth.csv"),
        lambda: write_csv(curves.log_wealth[curves.names], folder / "log_wealth.csv"),
        *(partial(_write_weights, curves, name, folder / "weights" / file) for name, file in files.items()),
    ]
    if curves.benchmark_is_prices:
        prices = curves.log_wealth[[curves.benchmark]]
        writers.append(partial(write_csv, prices, folder / "benchmark_log_wealth.csv"))
    if curves.accounts:
        writers.append(partial(_write_accounts, comparison, curves, files, folder))
    threads = min(parallel.cores(comparison.jobs), 2)  # each holds a whole table of weights
    with progress.task("Saving", len(writers)) as advance:
        for _ in parallel.each_answer(_write_and_release, None, writers, threads):
            advance(1)
    write_run_config(comparison, folder)
    _write_summary(summary, folder)


def _write_tuning(result: Tuning, folder: Path) -> None:
    write_csv(result.wealth, folder / "wealth.csv")
    write_csv(result.log_wealth, folder / "log_wealth.csv")
    write_csv(result.scores, folder / "grid.csv")
    curves, scores = tuning.curves(result.log_wealth), tuning.Scores.of(result)
    (folder / "wealth.png").write_bytes(canvas.render(partial(lines.wealth, curves=curves)))
    (folder / "grid.png").write_bytes(canvas.render(partial(tuning.grid, scores=scores)))
    experiments.record_tuning(result, folder)
    _write_summary(result.to_dict(), folder)


def _write_simulation(study: Simulation, folder: Path) -> None:
    summary = study.to_dict()
    write_csv(_long(study.regret), folder / "regret.csv")
    drawing = partial(simulation.growth, study=simulation.RegretCurves.of(summary))
    (folder / "regret.png").write_bytes(canvas.render(drawing))
    experiments.record_simulation(study, folder)
    _write_summary(summary, folder)


def _write_and_release(_: None, write: Callable[[], None]) -> None:
    write()
    pa.default_memory_pool().release_unused()


def _write_report(comparison: Comparison, summary: dict[str, Any], curves: Curves, folder: Path) -> None:
    write_csv(_long({result.name: result.regret_table for result in comparison}), folder / "regret.csv")
    images = {name: canvas.render(charts.chart(curves, name)) for name in ("wealth", "regret")}
    for name, content in images.items():
        (folder / f"{name}.png").write_bytes(content)
    page = report_html(summary, curves, images["regret"])
    (folder / "report.html").write_text(page, encoding="utf-8")


def _write_accounts(comparison: Comparison, curves: Curves, files: dict[str, str], folder: Path) -> None:
    for kind in ("value", "deposited"):
        write_csv(curves.money(kind), folder / f"{kind}.csv")
    (folder / "trades").mkdir()
    for name in curves.accounts:
        write_csv(comparison[name].trades.set_index(["date", "asset"]), folder / "trades" / files[name])


def _write_weights(curves: Curves, name: str, path: Path) -> None:
    write_csv(curves.weights(name), path)


def _long(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    """One table under another, with a column that names each."""
    return pd.concat(tables, names=["name"]).swaplevel()


def _write_summary(summary: dict[str, Any], folder: Path) -> None:
    (folder / "summary.json").write_text(formats.strict_json(summary) + "\n", encoding="utf-8")
