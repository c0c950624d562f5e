"""A study's table for a terminal, and as Markdown, LaTeX or CSV."""

import csv
import io
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import compress
from typing import Any

from portfolio.analysis.metrics import METRICS
from portfolio.errors import SettingError, printable, suggestion
from portfolio.experiments.study.table import Table
from portfolio.report import formats, latex, markup, terminal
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
    for data in summary["data"]:
        terminal.line(formats.describe_data({**data, "source": data["name"]}))
    terminal.line(formats.describe_trading({"cost": " or ".join(summary["costs"]), **summary["trading"]}))
    for table in Table.each_of(summary):
        terminal.line()
        headings = [f"{printable(data)} \n{cost} " for data, cost in table.scores.columns]
        rows = _rows(table, str, lambda text, best: f"{text}*" if best else f"{text} ")
        terminal.table(["strategy", *headings, "mean\nrank"], rows)
        aside = ", hindsight aside" if table.hindsight else ""
        terminal.line(f"{title(table)}. * marks the best in each column{aside}.")


def as_text(tables: Sequence[Table], format: str) -> str:
    """There is a table for each metric."""
    writers = {"markdown": _markdown, "latex": _latex, "csv": _csv}
    if format not in writers:
        raise SettingError(f"There is no format '{format}'. {suggestion(format, writers)}")
    return writers[format](tables)


def _by_row(table: Table) -> Iterator[tuple[str, list[str], list[bool], float]]:
    """Each strategy's label, its cells, whether each is the best of its column, and its mean rank."""
    return zip(labels(table), cells(table), table.best.to_numpy().tolist(), table.mean_rank, strict=True)


def _rows(table: Table, escape: Callable[[str], str], mark: Callable[[str, bool], str]) -> list[list[str]]:
    return [
        [escape(label), *map(mark, texts, best, strict=True), formats.decimal(rank, 2)]
        for label, texts, best, rank in _by_row(table)
    ]


def _markdown(tables: Sequence[Table]) -> str:
    if len(tables) == 1:
        return _markdown_table(tables[0])
    return "\n".join(f"{markup.markdown(title(table))}\n\n{_markdown_table(table)}" for table in tables)


def _markdown_table(table: Table) -> str:
    headings = [markup.markdown(f"{data} {cost}") for data, cost in table.scores.columns]
    rows = [
        ["strategy", *headings, "mean rank"],
        ["---", *["---:"] * (len(headings) + 1)],
        *_rows(table, markup.markdown, lambda text, best: f"**{text}**" if best else text),
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _latex(tables: Sequence[Table]) -> str:
    """A panel for each metric and cost."""
    panels = []
    for table in tables:
        for cost in table.scores.columns.unique("cost"):
            part = table.at_cost(cost)
            caption = (
                f"{METRICS[table.metric].heading}, cost {cost} ({METRICS[table.metric].better} is better)"
            )
            rows = [
                [
                    latex.Cell(label),
                    *map(latex.Cell, texts, best, strict=True),
                    latex.Cell(formats.decimal(rank, 2)),
                ]
                for label, texts, best, rank in _by_row(part)
            ]
            headings = ["strategy", *part.scores.columns.get_level_values("data"), "mean rank"]
            panels.append(latex.Panel(caption, headings, rows))
    return latex.panels(panels)


def _csv(tables: Sequence[Table]) -> str:
    """Numbers stay numbers, to full precision, so the marks have a column of their own."""
    headings = [f"{data} {cost}" for data, cost in tables[0].scores.columns]
    content = io.StringIO()
    writer = csv.writer(content, lineterminator="\n")
    is_mixed = len(tables) > 1
    first = ["metric"] if is_mixed else []
    writer.writerow([*first, "strategy", *map(inert, headings), "mean rank", "best in"])
    for table in tables:
        first = [table.metric] if is_mixed else []
        for (label, _, best, rank), values in zip(
            _by_row(table), table.values.to_numpy().tolist(), strict=True
        ):
            numbers = ["" if math.isnan(value) else value for value in (*values, rank)]
            won = "; ".join(compress(headings, best))
            writer.writerow([*first, inert(label), *numbers, inert(won)])
    return content.getvalue()
