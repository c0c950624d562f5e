"""A study's table for a terminal, and as Markdown, LaTeX or CSV."""

import csv
import io
import math
from collections.abc import Callable, Mapping
from typing import Any

from portfolio.analysis.metrics import METRICS
from portfolio.errors import SettingError, printable, suggestion
from portfolio.experiments.study.table import Table
from portfolio.report import formats, markup, terminal
from portfolio.runs.files import inert


def title(table: Table) -> str:
    return f"{table.metric}, {METRICS[table.metric].better} is better"


def labels(table: Table) -> list[str]:
    return [f"{name} (hindsight)" if name in table.hindsight else name for name in table.scores.index]


def cells(table: Table) -> list[list[str]]:
    spell = formats.STYLES[METRICS[table.metric].style]

    def text(score: float, failed: bool) -> str:
        if failed:
            return "failed"
        return formats.MISSING if math.isnan(score) else spell(score)

    return [
        list(map(text, *row, strict=True))
        for row in zip(table.scores.to_numpy(), table.failed.to_numpy(), strict=True)
    ]


def print_study(summary: Mapping[str, Any]) -> None:
    table = Table.of(summary)
    for data in summary["data"]:
        terminal.line(formats.describe_data({**data, "source": data["name"]}))
    terminal.line(formats.describe_trading({"cost": " or ".join(summary["costs"]), **summary["trading"]}))
    terminal.line()
    headings = [f"{printable(data)} \n{cost} " for data, cost in table.scores.columns]
    rows = _rows(table, str, lambda text, best: f"{text}*" if best else f"{text} ")
    terminal.table(["strategy", *headings, "mean\nrank"], rows)
    terminal.line(f"{title(table)}. * marks the best in each column.")


def as_text(table: Table, format: str) -> str:
    writers = {"markdown": _markdown, "latex": _latex, "csv": _csv}
    if format not in writers:
        raise SettingError(f"There is no format '{format}'. {suggestion(format, writers)}")
    return writers[format](table)


def _rows(table: Table, escape: Callable[[str], str], mark: Callable[[str, bool], str]) -> list[list[str]]:
    return [
        [escape(label), *map(mark, texts, best, strict=True), formats.decimal(rank, 2)]
        for label, texts, best, rank in zip(
            labels(table), cells(table), table.best.to_numpy(), table.mean_rank, strict=True
        )
    ]


def _markdown(table: Table) -> str:
    headings = [markup.markdown(f"{data} {cost}") for data, cost in table.scores.columns]
    rows = [
        ["strategy", *headings, "mean rank"],
        ["---", *["---:"] * (len(headings) + 1)],
        *_rows(table, markup.markdown, lambda text, best: f"**{text}**" if best else text),
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _latex(table: Table) -> str:
    """A bare tabular, which needs no package."""

    def number(text: str, best: bool) -> str:
        if text == formats.MISSING:
            return "--"
        text = text.replace("%", r"\%").replace("-", "$-$").replace("<", "$<$")
        return rf"\textbf{{{text}}}" if best else text

    def line(row: list[str]) -> str:
        return " & ".join(row) + r" \\"

    columns = table.scores.columns
    sets = columns.unique("data")
    spans = [rf"\multicolumn{{{len(columns) // len(sets)}}}{{c}}{{{markup.latex(name)}}}" for name in sets]
    lines = [
        f"% {title(table)}",
        rf"\begin{{tabular}}{{l{'r' * (len(columns) + 1)}}}",
        r"\hline",
        line(["", *spans, ""]),
        line(["strategy", *(markup.latex(cost) for _, cost in columns), "mean rank"]),
        r"\hline",
        *map(line, _rows(table, markup.latex, number)),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _csv(table: Table) -> str:
    """Numbers stay numbers, to full precision, so the marks have a column of their own."""
    headings = [f"{data} {cost}" for data, cost in table.scores.columns]
    content = io.StringIO()
    writer = csv.writer(content, lineterminator="\n")
    writer.writerow(["strategy", *map(inert, headings), "mean rank", "best in"])
    for label, values, best, rank in zip(
        labels(table), table.values.to_numpy().tolist(), table.best.to_numpy(), table.mean_rank, strict=True
    ):
        numbers = ["" if math.isnan(value) else value for value in (*values, rank)]
        won = "; ".join(heading for heading, is_best in zip(headings, best, strict=True) if is_best)
        writer.writerow([inert(label), *numbers, inert(won)])
    return content.getvalue()
