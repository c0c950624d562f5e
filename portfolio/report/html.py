"""report.html: one file that opens offline."""

import base64
import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import jinja2
import numpy as np
import pandas as pd

from portfolio.analysis import metrics, robustness
from portfolio.analysis.comparison import Comparison
from portfolio.analysis.robustness import Stress
from portfolio.report import columns, formats
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas, charts, lines

_MOST_YEARS = 150


def report_html(
    comparison: Comparison,
    summary: Mapping[str, Any],
    curves: Curves,
    images: Mapping[str, bytes],
    stress: Sequence[Stress],
) -> str:
    """`images` are the charts that are already drawn."""
    by_cost = pd.DataFrame({row.result.name: row.by_cost for row in stress}, np.array(robustness.COSTS) * 1e4)
    years = metrics.yearly_returns(curves.log_wealth, comparison.market.periods_per_year)
    wanted = [name for name in charts.CHARTS if name != "value" or curves.accounts]
    drawn = {name: images.get(name) or canvas.render(charts.chart(curves, name)) for name in wanted}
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
        requested=summary["results"][: comparison.requested],
        formats=formats,
        columns=columns,
        robustness=robustness,
        images={name: base64.b64encode(content).decode() for name, content in drawn.items()},
        years=list(years.itertuples()) if len(years) <= _MOST_YEARS else [],
        comparison=comparison,
        break_even=_break_even,
        stress=stress,
        periods_per_year=comparison.market.periods_per_year,
    )


def _break_even(cost: float | None) -> str:
    if cost is None:
        return "not ahead at no cost"
    return f"over {robustness.HIGHEST_COST:.0%}" if math.isinf(cost) else f"{cost * 1e4:,.1f} bp"
