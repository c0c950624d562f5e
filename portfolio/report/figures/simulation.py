"""Regret against the horizon, on the two pairs of axes that tell growth laws apart."""

import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure

from portfolio.analysis.simulation import Simulation, fit_growth, fitted_horizons
from portfolio.report import formats
from portfolio.report.figures import canvas


def growth(figure: Figure, study: Simulation) -> None:
    tables, horizons = study.regret, study.horizons
    legend_rows = -(-(len(tables) + 1) // 2)
    figure.set_size_inches(canvas.WIDTH, 5.0 + 0.2 * legend_rows)
    left, right = (canvas.panel(figure, start, 0.85, 3.85, 3.4) for start in (0.95, 5.75))
    styles, handles, labels = canvas.line_styles(list(tables), set()), [], []
    slow, late = [], horizons[fitted_horizons(horizons)]
    for name, table in tables.items():
        fit = fit_growth(horizons, table["median"].to_numpy())
        finite = table.replace(np.inf, np.nan)
        for axes in (left, right):
            line = canvas.draw_line(axes, horizons, finite["median"], styles[name])
            axes.fill_between(
                horizons, finite["low"], finite["high"], color=styles[name]["color"], alpha=0.15, linewidth=0
            )
            fitted = axes.plot(late, fit.at(late), ":", color="black", linewidth=1.0, zorder=4) if fit else []
        handles.append(line)
        law = (
            "" if not fit else f": {fit.law}" if not fit.slope else f": grows like {fit.slope:.3g} {fit.law}"
        )
        labels.append(canvas.short(name) + law)
        slow += [finite["high"].max()] if fit and fit.law != "T" else []
    highest = max(float(table["high"].replace(np.inf, 0).max()) for table in tables.values())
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
        f"Regret on the {study.generator.kind} market: {spread}",
        x=0.08,
        y=1 - 0.15 / figure.get_figheight(),
        ha="left",
    )
    figure.legend(
        handles + fitted, labels + ["fitted law"] * len(fitted), loc="lower center", ncols=2, fontsize=9
    )
