"""Where a return came from, and what other costs or another capital would have left of it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from portfolio.report import formats
from portfolio.report.charts.description import BarChart, LineChart
from portfolio.report.charts.performance import lines_of
from portfolio.report.curves import Curves
from portfolio.report.names import short


def contributions(name: str, parts: Mapping[str, Any], most_assets: int) -> BarChart:
    """The assets that mattered most, the rest as one, and the fees."""
    title = f"{short(name, 20)}: {formats.decimal(parts['total'])} made on 1"
    if parts["total"] is None or not math.isfinite(parts["total"]):
        return BarChart(title, [("too large", 0.0)])
    ranked = sorted(parts["assets"].items(), key=lambda pair: -abs(pair[1]))
    named = len(ranked) if len(ranked) <= most_assets + 1 else most_assets
    bars = sorted(ranked[:named], key=lambda pair: -pair[1])
    if rest := ranked[named:]:
        bars.append((f"{len(rest):,} more", sum(made for _, made in rest)))
    return BarChart(title, [*bars, ("fees", parts["fees"])])


def cost(curves: Curves) -> LineChart:
    curve = curves.details()["cost_curve"]
    known = {name: logs for name, logs in curve["log_wealth"].items() if name in curves.names}
    basis_points = (np.array(curve["costs"]) * 1e4).round(9)
    logs = pd.DataFrame(known, basis_points, dtype=float).fillna(-np.inf)  # JSON has null for ruin
    title = "Final wealth against cost (log scale)"
    return LineChart(title, "multiple", logs.index, lines_of(curves, logs), x="cost")


def capacity(curves: Curves) -> LineChart:
    known = {
        name: curve for name, curve in curves.details()["capacity_curve"].items() if name in curves.names
    }
    columns = {
        name: pd.Series(curve["growth"], curve["capital"], dtype=float) for name, curve in known.items()
    }
    growth = pd.DataFrame(columns).sort_index().replace(-np.inf, np.nan)
    title = f"Net log growth a {next(iter(known.values()))['unit']} against capital"
    return LineChart(
        title, "percent", growth.index, lines_of(curves, growth), x="capital", has_zero_line=True
    )
