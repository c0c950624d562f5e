"""report.html: one file that opens offline."""

import base64
import math
from collections.abc import Mapping
from functools import partial
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from portfolio import parallel
from portfolio.analysis import robustness
from portfolio.analysis.comparison import Runs
from portfolio.analysis.run import Run
from portfolio.report import columns, formats
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas, charts, lines

_MOST_YEARS = 150


def report_html(
    runs: Runs[Any], summary: Mapping[str, Any], curves: Curves, images: Mapping[str, bytes]
) -> str:
    """`images` are the charts that are already drawn."""
    online = [run for run in runs.runs[: runs.requested] if not run.strategy.hindsight]
    tested = online + [runs[name] for name in ("bah", "crp") if runs[name] not in online]
    stress = [_stress(run, runs["bah"], runs["crp"]) for run in tested]
    by_cost = pd.DataFrame(
        {row["name"]: row["by_cost"] for row in stress}, index=np.array(robustness.COSTS) * 1e4
    )
    drawn = {name: images.get(name) or canvas.render(charts.chart(curves, name)) for name in charts.CHARTS}
    drawn["cost"] = canvas.render(partial(lines.cost, curves=curves, log_wealth=by_cost))
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("portfolio.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        summary=summary,
        requested=summary["results"][: runs.requested],
        formats=formats,
        columns=columns,
        robustness=robustness,
        images={name: base64.b64encode(content).decode() for name, content in drawn.items()},
        years=_yearly_returns(runs, curves.log_wealth),
        stress=stress,
        periods_per_year=runs.market.periods_per_year,
    )


def _stress(run: Run, bah: Run, crp: Run) -> dict[str, Any]:
    parallel.checkpoint()
    cost = None if run is bah else robustness.break_even_cost(run, bah)
    if cost is None:
        break_even = formats.MISSING if run is bah else "not ahead at no cost"
    else:
        break_even = f"over {robustness.HIGHEST_COST:.0%}" if math.isinf(cost) else f"{cost * 1e4:,.1f} bp"
    return {
        "name": run.name,
        "log_wealth": float(run.log_wealth.iloc[-1]),
        "by_cost": robustness.cost_curve(run),
        "break_even": break_even,
        "late": robustness.log_wealth_with(run, lag=run.trading.lag + 1),
        "edge": None if run is crp else robustness.edge_over(run, crp),
    }


def _yearly_returns(runs: Runs[Any], log_wealth: pd.DataFrame) -> list[tuple[int, list[float]]]:
    """By calendar year, or by year of the run where there are no dates."""
    elapsed = runs.market.elapsed_years
    if elapsed is None or elapsed[-1] > _MOST_YEARS:
        return []
    years = (
        log_wealth.index.year[1:].to_numpy() if runs.market.dated else np.ceil(elapsed[1:] - 1e-9).astype(int)
    )
    ends = np.flatnonzero(np.diff(years, append=years[-1] + 1))
    with np.errstate(invalid="ignore", over="ignore"):
        returns = np.expm1(np.diff(log_wealth.to_numpy()[ends + 1], axis=0, prepend=0.0))
    return list(zip(years[ends].tolist(), returns.tolist(), strict=True))
