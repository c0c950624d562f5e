"""Rows that are no part of the table: blank lines, comments, repeated headers, totals and later tables."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from portfolio import limits
from portfolio.data.files import words
from portfolio.data.files.grid import Grid, as_text, matches
from portfolio.errors import listing

MOST_ODD_ROWS = 1_000_000  # each is looked at in Python
VALUE = f"[{words.SPACE}]*(?:{words.DATE}|{words.NUMBER})[{words.SPACE}]*"
# In capitals, all but TOTAL are tickers.
SUMMARY = (
    r"((?i:(grand |sub)?totals?)|[Ss]um|Summe|Gesamt|[Aa]verage|[Mm]ean|Count|Source|Generated|Exported):?"
)
SECOND_TABLE = "Only the first table was read; another starts at line"
FOOTER = rf"^{SUMMARY}\b|: |©|( \S+){{3}}"


def drop_remarks(grid: Grid) -> Grid:
    """The grid without them, and with a note of any that held text."""
    keep = np.ones(len(grid.lines), dtype=bool)
    valueless = _valueless_rows(grid)
    keep[valueless] = False
    texts = _texts(grid, valueless)
    notes = list(grid.notes)
    if (end := _next_table(grid, texts, keep)) is not None:
        keep[end:] = False
        final = np.flatnonzero(keep).max(initial=0)
        texts = {row: cells for row, cells in texts.items() if row < final}
        notes.append(f"{SECOND_TABLE} {grid.lines[end]}.")
    kept = np.flatnonzero(keep)
    while len(kept) and re.fullmatch(SUMMARY, grid.cell(kept[-1], 0)):
        keep[kept[-1]], texts[kept[-1]], kept = False, [grid.cell(kept[-1], 0)], kept[:-1]
    last = kept[-1] if len(kept) else -1
    if last < 0 or not any(
        words.is_date(grid.cell(last, position)) for position in range(len(grid.header))[:9]
    ):
        # Without dates, a row of text may be a faulty value or holding: keep it, so that it is reported.
        for row, cells in texts.items():
            is_footer = row > last and re.search(FOOTER, cells[0])
            keep[row] = not (is_footer or cells == grid.header or cells[0].startswith("#"))
    if skipped := [grid.lines[row] for row in sorted(texts) if not keep[row]]:
        notes.append(f"Text that is not data was skipped: line {listing(skipped, 3)}.")
    return replace(grid.rows(keep), notes=tuple(notes))


def _valueless_rows(grid: Grid) -> NDArray[np.intp]:
    rows = np.flatnonzero(~_are_values(grid.columns[-1]))
    for column in grid.columns[:-1]:
        if len(rows):
            rows = rows[~_are_values(column.take(rows))]
    return rows


def _are_values(cells: pa.ChunkedArray) -> NDArray[np.bool_]:
    try:  # several times quicker than the pattern
        return pc.is_valid(cells.cast(pa.float64())).to_numpy()
    except pa.ArrowInvalid:
        return matches(cells, VALUE)


def _texts(grid: Grid, rows: NDArray[np.intp]) -> dict[int, list[str]]:
    """The cells of those rows that are not blank."""
    if not len(rows):
        return {}
    cells = [as_text(column.take(rows)) for column in grid.columns]
    filled = np.flatnonzero(~matches(pc.binary_join_element_wise(*cells, ""), ""))
    limits.require_within(len(filled), MOST_ODD_ROWS, "lines without a number", "Is this a table?")
    by_row = zip(*(column.take(filled).to_pylist() for column in cells), strict=True)
    return {int(row): list(text) for row, text in zip(rows[filled], by_row, strict=True)}


def _next_table(grid: Grid, texts: dict[int, list[str]], keep: NDArray[np.bool_]) -> int | None:
    """The row of a header that is set apart from the data above it and does not just continue it."""
    for row, cells in texts.items():
        if not (0 < row < len(keep) - 1 and any(cells[1:]) and keep[row + 1] and not keep[row - 1]):
            continue
        if cells != grid.header and all(cells[1:]) and keep[:row].any():
            return row
        if cells == grid.header and row - 1 in texts:
            earlier, first = as_text(grid.columns[0].slice(0, row)), grid.cell(row + 1, 0)
            years_after_months = len(first) == 4 < len(earlier[0].as_py())
            if years_after_months or pc.index(earlier, first).as_py() >= 0:
                return row
    return None
