"""Tables as LaTeX that needs no package, cut into pieces that fit the page of a 10 pt `article`."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from portfolio.report import formats, markup

# In characters and lines of \footnotesize type.
_PAGE_WIDTH = 79
_PAGE_LINES = 50
_NAME_WIDTH = 22
_HEADING_WIDTH = 8
_COLUMN_GAP = 2


class Cell(NamedTuple):
    text: str
    bold: bool = False


class Panel(NamedTuple):
    """Its first column holds names, and the others numbers."""

    caption: str
    headings: Sequence[str]
    rows: Sequence[Sequence[Cell]]


def panels(listed: Sequence[Panel]) -> str:
    """Each piece is a paragraph, so that a page may end between any two."""
    pieces = [piece for panel in listed for piece in _pieces(panel)]
    between = "\\par\\medskip\\noindent\n"
    return f"{{\\footnotesize\\setlength{{\\tabcolsep}}{{4pt}}\\noindent\n{between.join(pieces)}\\par}}\n"


def _pieces(panel: Panel) -> Iterator[str]:
    caption = panel.caption
    for columns in _columns_that_fit(panel):
        for rows in _rows_that_fit(panel.rows):
            headings = [panel.headings[column] for column in columns]
            yield _tabular(Panel(caption, headings, [[row[column] for column in columns] for row in rows]))
            caption = f"{panel.caption}, continued"


def _columns_that_fit(panel: Panel) -> Iterator[list[int]]:
    """The names start each group."""

    def width(column: int) -> int:
        heading = max(map(len, _lines(panel.headings[column], _HEADING_WIDTH)))
        cells = min(max(len(row[column].text) for row in panel.rows), _NAME_WIDTH)
        return max(heading, cells) + _COLUMN_GAP

    group = [0]
    for column in range(1, len(panel.headings)):
        if sum(map(width, [*group, column])) > _PAGE_WIDTH:
            yield group
            group = [0]
        group.append(column)
    yield group


def _rows_that_fit(rows: Sequence[Sequence[Cell]]) -> Iterator[list[Sequence[Cell]]]:
    group: list[Sequence[Cell]] = []
    used = 0
    for row in rows:
        height = len(_lines(row[0].text, _NAME_WIDTH))
        if group and used + height > _PAGE_LINES:
            yield group
            group = []
            used = 0
        group.append(row)
        used += height
    yield group


def _tabular(panel: Panel) -> str:
    def line(cells: Sequence[str]) -> str:
        return " & ".join(cells) + r" \\"

    first, *others = panel.headings
    lines = [
        rf"\begin{{tabular}}{{l{'r' * len(others)}}}",
        line(
            [
                rf"\multicolumn{{{len(panel.headings)}}}{{l}}{{\rlap{{\emph{{{markup.latex(panel.caption)}}}}}}}"
            ]
        ),
        r"\hline",
        line([markup.latex(first), *(_stacked(heading, _HEADING_WIDTH, "b", "r") for heading in others)]),
        r"\hline",
        *(
            line([_stacked(name.text, _NAME_WIDTH, "t", "l"), *map(_number, rest)])
            for name, *rest in panel.rows
        ),
        r"\hline",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"


def _lines(text: str, width: int) -> list[str]:
    """Broken after a space or a mark where there is one in reach."""
    return re.findall(rf"(?s).{{1,{width}}}(?:\Z|(?<=[ ,+:._-]))|.{{{width}}}", text) or [""]


def _stacked(text: str, width: int, anchor: str, side: str) -> str:
    """Text on as many lines as this width needs."""
    lines = [markup.latex(line) for line in _lines(text, width)]
    if len(lines) == 1:
        return lines[0]
    return rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{r' \\ '.join(lines)}\end{{tabular}}"


def _number(cell: Cell) -> str:
    if cell.text == formats.MISSING:
        return "--"
    text = cell.text.replace("%", r"\%").replace("-", "$-$").replace("<", "$<$")
    return rf"\textbf{{{text}}}" if cell.bold else text
