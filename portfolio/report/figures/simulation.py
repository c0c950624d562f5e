"""Regret against the horizon, on the two pairs of axes that tell growth laws apart."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.figure import Figure

from portfolio.arrays import Ints
from portfolio.experiments.growth_law import LAWS, Growth, fitted_horizons
from portfolio.report import formats
from portfolio.report.charts.looks import looks_of
from portfolio.report.figures import canvas
from portfolio.report.names import short


class RegretCurves(NamedTuple):
    """What the figure needs of a simulation's summary, in memory or saved."""

    market: str
    paths: int
    horizons: Ints
    tables: dict[str, pd.DataFrame]
    fits: dict[str, Growth]

    @classmethod
    def of(cls, summary: Mapping[str, Any]) -> RegretCurves:
        tables = {}
        fits = {}
        for result in summary["results"]:
            quantiles = {key: result[key] for key in ("low", "median", "high")}
            table = pd.DataFrame(quantiles, index=summary["horizons"], dtype=float)
            tables[result["name"]] = table.replace([np.inf, -np.inf], np.nan)
            # A law that was saved with no exponent was never tested against the other laws.
            if result["growth"] and "exponent" in result["growth"]:
                fits[result["name"]] = Growth(**result["growth"])
        return cls(summary["market"], int(summary["paths"]), np.array(summary["horizons"]), tables, fits)


def _label(name: str, fit: Growth | None) -> str:
    label = short(name)
    if fit is None:
        return label
    label += f": {fit.slope:.3g} {fit.law}" if fit.slope else f": {fit.law}"
    if fit.exponent is not None:
        label += f", exponent {formats.estimate(fit.exponent, fit.interval)}"
    return label


def growth(figure: Figure, study: RegretCurves) -> None:
    tables = study.tables
    horizons = study.horizons
    legend_rows = -(-(len(tables) + 1) // 2)
    figure.set_size_inches(canvas.WIDTH, 5.0 + 0.2 * legend_rows)
    left, right = (canvas.panel(figure, start, 0.85, 3.85, 3.4) for start in (0.95, 5.75))
    looks = looks_of(list(tables))
    handles = []
    labels = []
    slow = []
    fitted = []
    late = horizons[fitted_horizons(horizons)]
    for name, table in tables.items():
        fit = study.fits.get(name)
        for axes in (left, right):
            line = canvas.draw_line(axes, horizons, table["median"], looks[name])
            axes.fill_between(
                horizons,
                table["low"],
                table["high"],
                color=looks[name].colour.on_light,
                alpha=0.15,
                linewidth=0,
            )
            if fit and fit.slope and fit.intercept is not None:
                values = fit.intercept + fit.slope * LAWS[fit.law](late)
                fitted = axes.plot(late, values, ":", color="black", linewidth=1.0, zorder=4)
        handles.append(line)
        labels.append(_label(name, fit))
        if fit and fit.law != "T":
            slow.append(table["high"].max())
    highest = max(float(table["high"].fillna(0).max()) for table in tables.values())
    if highest > 0:
        left.set_ylim(min(highest, 100) / 1000, highest * 1.5)
        left.set_yscale("log")
        left.yaxis.set_major_formatter(ticker.FuncFormatter(canvas.plain_number))
    if slow and 0 < 3 * max(slow) < highest:  # linear growth would flatten everything else
        lowest = min(float(table["low"].min()) for table in tables.values())
        right.set_ylim(min(lowest, 0), 1.25 * max(slow))
    titles = ("Both axes log: T has slope 1, sqrt T slope 1/2", "T on a log axis: ln T is a straight line")
    for axes, title in zip((left, right), titles, strict=True):
        axes.set_xscale("log")
        axes.xaxis.set_major_formatter(ticker.FuncFormatter(canvas.plain_number))
        axes.minorticks_off()
        axes.set(xlabel="horizon T", ylabel="regret")
        axes.set_title(title, fontsize=10)
    spread = (
        f"median and 10-90% band of {formats.counted(study.paths, 'path')}" if study.paths > 1 else "one path"
    )
    figure.suptitle(
        f"Regret on the {study.market} market: {spread}",
        x=0.08,
        y=1 - 0.15 / figure.get_figheight(),
        ha="left",
    )
    figure.legend(
        handles + fitted, labels + ["fitted law"] * len(fitted), loc="lower center", ncols=2, fontsize=9
    )
