"""The charts of a tuning, a simulation or a study, drawn from its saved folder."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from portfolio.errors import DataError, SettingError, listing, suggestion
from portfolio.messages import Flag
from portfolio.report.curves import read_table
from portfolio.report.figures import canvas, lines, simulation, tuning
from portfolio.report.study_folder import study_drawing
from portfolio.report.summaries import read_summary

CHARTS = {"tune": ("grid", "wealth"), "simulate": ("regret",), "study": ("ranks",)}


def drawings(
    folder: Path, kind: str, charts: Sequence[str], only: Sequence[str]
) -> dict[str, canvas.Drawing]:
    """By chart; with none asked for, the one that the result's `plot` method draws."""
    for name in charts:
        if name not in CHARTS[kind]:
            raise SettingError(f"A folder from {kind} has no {name} chart. It has {listing(CHARTS[kind])}.")
    summary = read_summary(folder)
    try:
        if kind == "study":
            if only:
                raise SettingError(t"The chart of a study ranks every strategy. Leave out {Flag('--only')}.")
            return {"ranks": study_drawing(folder, summary)}
        if kind == "simulate":
            return {"regret": _regret(summary, only)}
        return {name: _tuning_chart(folder, summary, name, only) for name in charts or ["grid"]}
    except SettingError, DataError:
        raise
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise DataError(f"{folder} is damaged: {error!r}. Run {kind} again.") from None


def _regret(summary: dict[str, Any], only: Sequence[str]) -> canvas.Drawing:
    curves = simulation.RegretCurves.of(summary)
    for name in only:
        if name not in curves.tables:
            raise SettingError(f"There is no result named '{name}'. {suggestion(name, curves.tables)}")
    shown = {name: curves.tables[name] for name in only or curves.tables}
    return partial(simulation.growth, study=curves._replace(tables=shown))


def _tuning_chart(folder: Path, summary: dict[str, Any], chart: str, only: Sequence[str]) -> canvas.Drawing:
    dated = bool(summary["data"]["start"])
    if "format_version" in summary:
        log_wealth = read_table(folder / "log_wealth.csv", dated)
    else:
        with np.errstate(divide="ignore"):
            log_wealth = read_table(folder / "wealth.csv", dated).apply(np.log)
    if chart == "grid":
        if only:
            raise SettingError(
                t"The grid chart shows every candidate. Use {Flag('--only')} with {Flag('--chart', 'wealth')}."
            )
        # By position, since a parameter may have the name of either column.
        logs, picks = pd.read_csv(folder / "grid.csv").iloc[:, -2:].to_numpy(dtype=float).T
        scores = tuning.Scores.on(summary["strategy"], summary["grid"], logs, picks, log_wealth)
        return partial(tuning.grid, scores=scores)
    return partial(lines.wealth, curves=tuning.curves(log_wealth).only(only))
