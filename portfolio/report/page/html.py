"""Everything that the page's templates are given."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import jinja2
import pandas as pd

from portfolio.analysis import history, significance
from portfolio.analysis.track_record import TrackRecord
from portfolio.data.quotes import label
from portfolio.experiments.comparison import ComparisonResult
from portfolio.messages import Caution
from portfolio.report import columns, formats
from portfolio.report.charts import costs, holdings, performance, regret
from portfolio.report.charts.description import X_LABELS
from portfolio.report.curves import Curves
from portfolio.report.names import spelled_out
from portfolio.report.page import profiles
from portfolio.report.page.plots import Plot, Plots, library, positions

_CLOSES = 16_000  # in a chart, shared among its lines


def report_html(comparison: ComparisonResult[Any], curves: Curves, summary: Mapping[str, Any]) -> str:
    """`summary` is what summary.json is written from, where a note still has its kind."""
    curves = replace(curves, details=lambda: summary["details"])  # or each use would copy them
    requested = summary["results"][: summary["requested"]]
    closes = curves.log_wealth.index
    plots = Plots(most_closes=max(_CLOSES // (len(requested) + 1), holdings.BINS))
    shared = _shared_plots(comparison, curves, plots)
    each = [profiles.profile(comparison[name], curves, plots) for name in curves.requested]
    data = plots.data() | {
        "dated": isinstance(closes, pd.DatetimeIndex),
        "span": positions(closes[[0, -1]]).tolist(),
        "holdings": [profile.holdings for profile in each],
        "axes": X_LABELS,
    }
    benchmark = curves.benchmark
    return _template().render(
        summary=summary,
        details=summary["details"],
        requested=requested,
        breaches=_breaches(requested),
        serious_notes=[note for note in summary["data"]["notes"] if isinstance(note, Caution)],
        titles={result.name: spelled_out(result.strategy) for result in comparison},
        curves=curves,
        benchmark=benchmark,
        benchmark_months=profiles.months(curves, benchmark),
        benchmark_drawdowns=history.worst_drawdowns(curves.log_wealth[benchmark], profiles.MOST_DRAWDOWNS),
        plots=shared,
        profiles=each,
        data=data,
        library=library(),
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("portfolio.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # it is rendered once, so compiling is the slow part
    )
    environment.globals |= {
        "formats": formats,
        "columns": columns,
        "close": label,
        "resamples": significance.RESAMPLES,
        "most_bins": holdings.BINS,
        "most_years": profiles.MOST_YEARS,
    }
    return environment.get_template("report.html")


def _shared_plots(comparison: ComparisonResult[Any], curves: Curves, plots: Plots) -> dict[str, Plot]:
    """The charts with a line for each result."""
    # Lines that nobody asked for would set the scale.
    asked = replace(curves, names=[name for name in curves.beside_benchmark if name in curves.names])
    traded = {name: TrackRecord.of(comparison[name].run) for name in asked.names}
    charts = {
        "wealth": performance.wealth(asked),
        "regret": regret.regret(asked),
        "drawdown": performance.drawdown(asked),
        "volatility": performance.volatility(asked, traded | {curves.benchmark: comparison.benchmark.record}),
        "turnover": performance.turnover(asked, traded),
        "cost": costs.cost(curves),
    }
    if curves.requested != [curves.benchmark]:
        charts["relative"] = performance.relative(asked, curves.benchmark)
        charts["rolling"] = performance.rolling(asked, curves.benchmark)
    if set(curves.accounts) & set(asked.names):
        charts["value"] = performance.value(asked)
    if curves.details()["capacity_curve"]:
        charts["capacity"] = costs.capacity(curves)
    return {name: plots.add(chart) for name, chart in charts.items()}


def _breaches(results: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The limits that were broken at some close, the widest breach first."""
    broken = [
        limit | {"result": result} for result in results for limit in result["limits"] if limit["share"]
    ]
    return sorted(broken, key=lambda limit: -abs(limit["worst"] - limit["bound"]))
