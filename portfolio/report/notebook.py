"""Results as HTML tables, which a notebook shows in its own style."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from portfolio.report import columns, formats

type Summary = Mapping[str, Any]

_NO_MATHS = "tex2jax_ignore mathjax_ignore"  # a name with dollar signs is not a formula


def of_results(data: Summary, trading: Summary, results: Sequence[Summary]) -> str:
    """The figures of each result, then the verdicts and promises of those that were asked for."""
    shown = [*columns.performance(trading, data), *columns.COSTS, *columns.main_regret(results)]
    parts = [_paragraph(f"{formats.describe_data(data)}; {formats.describe_trading(trading)}")]
    parts.append(_results_table(results, shown))
    if accounts := columns.accounts(results):
        parts.append(_results_table(accounts, columns.account_columns(accounts)))
    for result in results:
        if result["verdict"]:
            promises = [promise["sentence"] for promise in result["guarantees"]]
            parts.append(_paragraph(" ".join([result["verdict"], *promises])))
    notes = [*data["notes"], *(f"{each['name']}: {note}" for each in results for note in each["notes"])]
    return "".join(parts + [_paragraph(f"Note: {note}") for note in notes])


def of_tuning(summary: Summary) -> str:
    results = [
        summary[key] | {"name": name, "hindsight": key == "hindsight"}
        for key, name in (
            ("walk_forward", "walk-forward"),
            ("hindsight", "best pick"),
            ("default", "default"),
        )
        if summary[key]
    ]
    results.append(summary["benchmark"] | {"hindsight": False})
    shown = [*columns.performance(summary["trading"], summary["data"]), *columns.COSTS]
    heading = f"{summary['strategy']}, tested from {summary['start']} to {summary['end']}"
    return _paragraph(heading) + _results_table(results, shown)


def _results_table(results: Sequence[Summary], wanted: Sequence[columns.Column]) -> str:
    shown = columns.filled(wanted, results)
    rows = [
        [result["name"] + " (hindsight)" * result["hindsight"], *(column.text(result) for column in shown)]
        for result in results
    ]
    return _table(["strategy", *(column.heading for column in shown)], rows)


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = _cells("th", headings)
    body = "".join(f"<tr>{_cells('th', row[:1])}{_cells('td', row[1:])}</tr>" for row in rows)
    return f'<table class="dataframe {_NO_MATHS}"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def _cells(tag: str, texts: Sequence[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _paragraph(text: str) -> str:
    return f'<p class="{_NO_MATHS}">{escape(text)}</p>'
