"""Delimited text as a grid: one parse by Arrow, with every cell kept as text."""

import csv
import io
import re
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from portfolio import limits
from portfolio.errors import DataError, listing
from portfolio.market.files import words
from portfolio.market.files.grid import Grid
from portfolio.market.files.headers import HeaderFinder
from portfolio.market.files.remarks import MOST_ODD_ROWS, drop_remarks

DELIMITERS = "\t;|,"  # the comma comes last, as it may be a decimal mark beside any other
HEAD_LINES, HEAD_BYTES = 60, 1 << 20  # where the header is looked for
BLOCK_BYTES = 1 << 22  # more than the longest line


def read_delimited(
    content: bytes, find_header: HeaderFinder, delimiter: str | None = None, notes: tuple[str, ...] = ()
) -> Grid:
    """The first table in UTF-8 text."""
    head = content[:HEAD_BYTES].splitlines(keepends=True)[:HEAD_LINES]
    if not any(line.strip() for line in head):
        raise DataError("The file is empty.")
    if any(b"\0" in line for line in head):
        raise DataError("This is not a table. Use CSV (saved as UTF-8), xlsx or Parquet.")
    lines = [line.decode(errors="ignore") for line in head]  # the last may be cut within a character
    delimiter = delimiter or _sniff(lines)
    try:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        records = [(list(map(str.strip, row)), reader.line_num) for row in reader]
        rows = [row for row, _ in records]
        header_row, start = find_header(rows)
        header = [""] * len(rows[start]) if header_row is None else list(map(words.as_name, rows[header_row]))
        skipped = records[start - 1][1] if start else 0
        body = memoryview(content)[sum(map(len, head[:skipped])) :]
        limits.require_table(content.count(b"\n") or content.count(b"\r"), max(1, len(header) - 1))
        table, widths = _parse(body, len(header), delimiter)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise DataError(
            f"This cannot be read as a table ({str(error)[:200]}). Check its quotes and delimiters."
        ) from None
    above = [row for number, row in enumerate(rows[:start]) if number != header_row and any(row)]
    if header_row is None:
        notes += ("There is no header, so the first row was read as data.",)
    line_numbers = np.arange(skipped + 1, skipped + 1 + len(table), dtype=np.int32)
    grid = Grid(header, table.columns, line_numbers, above, delimiter, notes)
    return _check_widths(drop_remarks(grid), {row + skipped + 1: width for row, width in widths.items()})


def _sniff(lines: list[str]) -> str:
    """The delimiter of the commonest sort of line: titles, footers and quoted text would mislead."""
    unquoted = (re.sub('"[^"]*"', "", line[:2000]) for line in reversed(lines))
    sorts = Counter("".join(mark for mark in DELIMITERS if mark in line) for line in unquoted)
    del sorts[""]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(DELIMITERS)
    return sniffer.sniff(max(sorts, key=sorts.__getitem__, default=","), DELIMITERS).delimiter


def _parse(body: memoryview, width: int, delimiter: str) -> tuple[pa.Table, dict[int, int]]:
    """Every row cut or padded to `width`, and the true widths of the rows that this changed."""
    names = [str(position) for position in range(width)]
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip" if len(uneven) < MOST_ODD_ROWS else "error"

    table = arrow_csv.read_csv(
        pa.BufferReader(body or b"\n"),
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=BLOCK_BYTES),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    if not uneven:
        return table, {}
    evened, widths = io.StringIO(), {}
    writer = csv.writer(evened, delimiter=delimiter)
    for row, text in uneven.items():
        if text.count('"') % 2 and "\n" in text:
            raise csv.Error(f"a quote is never closed in {text[:40]!r}")
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        writer.writerow(islice(cells + [""] * width, width))
        if len(cells) < width or "".join(cells[width:]).strip():
            widths[row] = len(cells)
    rest, _ = _parse(memoryview(evened.getvalue().encode()), width, delimiter)
    rows = np.concatenate([np.delete(np.arange(len(table) + len(rest)), list(uneven)), list(uneven)])
    return pa.concat_tables([table, rest]).take(np.argsort(rows)), widths


def _check_widths(grid: Grid, widths: dict[int, int]) -> Grid:
    """Refuse rows with too many cells, and note those with too few."""
    named = max((position + 1 for position, name in enumerate(grid.header) if name), default=len(grid.header))
    lines = grid.lines[np.isin(grid.lines, list(widths))]
    for line in lines:
        if widths[line] > len(grid.header):
            raise DataError(
                f"Line {line} has {widths[line]} cells, but the table has {len(grid.header)} columns. "
                f"Name every column, and put quotes round any value that contains {grid.delimiter!r}."
            )
    if short := [line for line in lines if widths[line] < named]:
        note = f"Cells missing from the end of short lines were read as blank: line {listing(short, 3)}."
        return replace(grid, notes=(*grid.notes, note))
    return grid
