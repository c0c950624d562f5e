"""Saving a study, and drawing a saved one."""

from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from portfolio.experiments.study.result import Study
from portfolio.experiments.study.table import Table
from portfolio.report import folders, formats, study_tables
from portfolio.report.figures import canvas
from portfolio.report.figures.study import ranks
from portfolio.runs.study import write_study_config
from portfolio.storage import Folder

_TABLE_FILES = {"markdown": "table.md", "latex": "table.tex", "csv": "table.csv"}


def save_study(study: Study, folder: Folder) -> Path:
    return folders.save_folder(folder, "study", partial(_write, study), "study")


def study_drawing(folder: Path, summary: dict[str, Any]) -> canvas.Drawing:
    """The table of a saved study, shaded by rank."""
    table = Table.of(summary)
    if table.metric != "wealth":  # the CSV keeps the infinite figures that JSON writes as null
        saved = pd.read_csv(folder / _TABLE_FILES["csv"])
        table.scores.iloc[:, :] = saved.iloc[:, 1:-2].to_numpy(dtype=float)
    return partial(ranks, table=table)


def _write(study: Study, folder: Path) -> None:
    summary = study.to_dict()
    table = Table.of(summary)
    for format, file in _TABLE_FILES.items():
        (folder / file).write_text(study_tables.as_text(table, format), encoding="utf-8")
    (folder / "study.png").write_bytes(canvas.render(partial(ranks, table=table)))
    write_study_config(study, folder)
    (folder / "summary.json").write_text(formats.strict_json(summary) + "\n", encoding="utf-8")
