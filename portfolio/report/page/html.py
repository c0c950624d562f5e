"""report.html: one file that opens offline."""

import base64
import math
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import jinja2

from portfolio.analysis import significance
from portfolio.messages import Caution
from portfolio.report import columns, formats
from portfolio.report.curves import Curves
from portfolio.report.figures import canvas, charts, lines

_MOST_YEARS = 150


def report_html(summary: Mapping[str, Any], curves: Curves, regret_image: bytes) -> str:
    """`summary` is what summary.json is written from, where a note still has its kind."""
    requested = summary["results"][: summary["requested"]]
    notes = summary["data"]["notes"]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("portfolio.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    images = _draw(curves) | {"regret": regret_image}
    return environment.get_template("report.html").render(
        summary=summary,
        details=summary["details"],
        requested=requested,
        judged=sorted((result for result in requested if result["verdict"]), key=_lead, reverse=True),
        benchmark=curves.benchmark,
        hindsight=curves.hindsight,
        serious_notes=[note for note in notes if isinstance(note, Caution)],
        most_years=_MOST_YEARS,
        formats=formats,
        columns=columns,
        significance=significance,
        images={name: base64.b64encode(content).decode() for name, content in images.items()},
    )


def _draw(curves: Curves) -> dict[str, bytes]:
    # Lines that nobody asked for would set the scale of the first charts.
    asked = replace(
        curves, names=[name for name in curves.names if name in curves.requested or name == curves.benchmark]
    )
    drawings = {name: charts.chart(asked, name) for name in ("wealth", "drawdown")}
    drawings |= {name: charts.chart(curves, name) for name in ("contributions", "cost", "weights")}
    if curves.requested != [curves.benchmark]:
        drawings |= {name: charts.chart(asked, name) for name in ("relative", "rolling")}
    if curves.accounts:
        drawings["value"] = charts.chart(curves, "value")
    one_panel = ["wealth", "relative", "cost", "value"]
    if len(asked.with_prices) <= lines.MOST_CROSSING:
        one_panel.append("drawdown")
    if len(set(curves.requested) - {curves.benchmark}) <= lines.MOST_CROSSING:
        one_panel.append("rolling")
    drawings |= {
        f"narrow {name}": partial(lines.narrow, drawing=drawings[name])
        for name in one_panel
        if name in drawings
    }
    return {name: canvas.render(drawing) for name, drawing in drawings.items()}


def _lead(result: Mapping[str, Any]) -> float:
    lead = (result["versus"] or {}).get("excess_growth")
    return -math.inf if lead is None or math.isnan(lead) else lead
