"""Rows that are no part of the table: blank lines, comments, repeated headers, totals and later tables."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from portfolio import limits
from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid, as_text, matches
from portfolio.errors import DataError, listing

MOST_ODD_ROWS = 1_000_000  # each is looked at in Python
VALUE = f"[{words.SPACE}]*(?:{words.DATE}|{words.NUMBER})[{words.SPACE}]*"
# In capitals, all but TOTAL are tickers.
SUMMARY = (
    r"((?i:(grand |sub)?totals?)|[Ss]um|Summe|Gesamt|[Aa]verage|[Mm]ean|Count|Source|Generated|Exported):?"
)
FOOTER = rf"^{SUMMARY}\b|: |©|( \S+){{3}}"


def drop_remarks(grid: Grid) -> Grid:
    """The grid without them, and with a note of any that held text."""
    keep = np.ones(len(grid.lines), dtype=bool)
    valueless = _valueless_rows(grid)
    keep[valueless] = False
    texts = _texts(grid, valueless)
    kept = np.flatnonzero(keep)
    while len(kept) and re.fullmatch(SUMMARY, grid.cell(kept[-1], 0)):
        keep[kept[-1]] = False
        texts[kept[-1]] = [grid.cell(kept[-1], 0)]
        kept = kept[:-1]
    if len(kept) and (headers := _later_headers(grid, texts, kept[0], kept[-1])):
        grid = _noting_later_tables(grid, headers, keep)
        keep[headers[0] :] = False
        kept = kept[kept < headers[0]]
        texts = {row: cells for row, cells in texts.items() if row < kept[-1]}
    last = kept[-1] if len(kept) else -1
    if last < 0 or not any(words.is_date(grid.cell(last, p)) for p in range(len(grid.header))[:9]):
        # Without dates, a row of text may be a faulty value: keep it, so that it is reported.
        for row, cells in texts.items():
            is_footer = row > last and re.search(FOOTER, cells[0])
            keep[row] = not (is_footer or cells == grid.header or cells[0].startswith("#"))
    if skipped := [grid.lines[row] for row in sorted(texts) if not keep[row]]:
        grid = grid.with_note(f"Text that is not data was skipped: line {listing(skipped, 3)}.")
    return grid.rows(keep)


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


def _later_headers(grid: Grid, texts: dict[int, list[str]], first: int, last: int) -> list[int]:
    """The rows that start another table, between the first row of data and the last."""
    corner = grid.header[0]
    if corner and not re.fullmatch(VALUE, corner):  # a header of numbered assets passes for data
        again = np.flatnonzero(pc.equal(grid.columns[0], corner).fill_null(False))
        texts = texts | _texts(grid, again)
    found = []
    for row in sorted(row for row in texts if first < row < last):
        label, *headings = map(words.as_name, texts[row])
        if label.startswith("#") or not any(headings[:1]):
            continue
        if headings == grid.header[1:]:  # the table goes on, unless under a title its dates start again
            is_header = row - 1 in texts and _starts_again(grid, row)
        else:
            names = [cell for cell in headings if not words.is_missing(cell) and not words.is_number(cell)]
            like_first = label == corner or words.role(label) == "date" if label else bool(names)
            is_header = like_first or names == headings or not set(names).isdisjoint(grid.header)
        if is_header:
            found.append(row)
    return found


def _starts_again(grid: Grid, header: int) -> bool:
    earlier = as_text(grid.columns[0].slice(0, header))
    following = grid.cell(header + 1, 0)
    years_after_months = len(following) == 4 < len(earlier[0].as_py())
    return bool(following) and (years_after_months or pc.index(earlier, following).as_py() >= 0)


def _noting_later_tables(grid: Grid, headers: list[int], is_data: NDArray[np.bool_]) -> Grid:
    """Only Kenneth French's may be left out: they are set apart, and dated 202401 under a blank heading."""
    for row in headers:
        if grid.cell(row, 0) or is_data[row - 1] or not grid.cell(0, 0).isdigit():
            raise DataError(
                f"One table ends and another starts at line {grid.lines[row]}, with the header "
                f"{listing(grid.row(row), 4)}. Save each table as a file of its own. "
                "Price files are joined on their dates."
            )
    titles = [f"'{grid.cell(row - 1, 0) or f'line {grid.lines[row]}'}'" for row in headers]
    return replace(grid, has_later_tables=True).with_note(f"Tables left out: {listing(titles)}.")
