"""Delimited text as a grid, parsed by Arrow."""

import csv
import io
import re
from collections import Counter
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from portfolio import limits
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.headers import HeaderFinder, header_cells
from portfolio.data.cells.remarks import MOST_ODD_ROWS, drop_remarks
from portfolio.data.errors import ReadingOptionError
from portfolio.errors import DataError, listing
from portfolio.messages import Flag

DELIMITERS = "\t;|,"  # the comma comes last, as it may be a decimal mark beside any other
HEAD_LINES = 60  # where the header is looked for
HEAD_BYTES = 1 << 20
BLOCK_BYTES = 1 << 23  # more than the longest line
PLAIN = re.compile(r"(-?[0-9]{1,8}(\.[0-9]+)?(e-[0-9]+)?)?")  # too short to be an epoch time
SURELY_DECIMAL = re.compile(r"\.([0-9]{1,2}|[0-9]{4,})$")


class Text(NamedTuple):
    content: bytes  # UTF-8
    delimiter: str | None = None  # where the format fixes it
    notes: tuple[str, ...] = ()


def read_delimited(text: Text, find_header: HeaderFinder) -> Grid:
    """The table in the text."""
    content, delimiter, notes = text
    head = content[:HEAD_BYTES].splitlines(keepends=True)[:HEAD_LINES]
    if not any(line.strip() for line in head):
        raise DataError("The file is empty.")
    if any(b"\0" in line for line in head):
        raise ReadingOptionError(
            t"This is not a table. Use CSV, a workbook or Parquet; or pass {Flag('--encoding', 'utf-16le')}."
        )
    lines = [line.decode(errors="ignore") for line in head]  # the last may be cut within a character
    delimiter = delimiter or sniff(lines)
    try:
        reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        records = [(list(map(str.strip, row)), reader.line_num) for row in reader]
        rows = [row for row, _ in records]
        header_row, start = find_header(rows)
        header = header_cells(rows, header_row, start)
        skipped = records[start - 1][1] if start else 0
        body = memoryview(content)[sum(map(len, head[:skipped])) :]
        limits.require_table(_count(body, "\n") or _count(body, "\r"), max(1, len(header) - 1))
        table, widths = _parse(
            body, _likely_types(rows[start:], len(header), delimiter), delimiter, b'"' in content
        )
    except (csv.Error, pa.ArrowInvalid) as error:
        raise DataError(
            f"This cannot be read as a table ({str(error)[:200]}). Check its quotes and delimiters."
        ) from None
    above = [row for number, row in enumerate(rows[:start]) if number != header_row and any(row)]
    if header_row is None:
        notes += ("There is no header, so the first row was read as data.",)
    line_numbers = np.arange(skipped + 1, skipped + 1 + len(table), dtype=np.int32)
    grid = drop_remarks(Grid(header, table.columns, line_numbers, above, delimiter, notes))
    return _check_widths(grid, {row + skipped + 1: width for row, width in widths.items()})


def sniff(lines: list[str]) -> str:
    """The delimiter of the commonest sort of line: titles, footers and quoted text would mislead."""
    unquoted = (re.sub('"[^"]*"', "", line[:2000]) for line in reversed(lines))
    sorts = Counter("".join(mark for mark in DELIMITERS if mark in line) for line in unquoted)
    del sorts[""]
    return max(sorts, key=sorts.__getitem__, default=",")[0]


def _count(body: memoryview, character: str) -> int:
    codes = np.frombuffer(body, dtype=np.uint8)
    step = 1 << 18
    return sum(
        int(np.count_nonzero(codes[at : at + step] == ord(character))) for at in range(0, len(codes), step)
    )


def _likely_types(rows: list[list[str]], width: int, delimiter: str) -> list[pa.DataType]:
    """Text, except for columns that start with nothing but plain decimals, which Arrow converts itself."""
    types = [pa.string()] * width
    if delimiter == ",":
        for position, cells in enumerate(zip(*(row for row in rows[:8] if len(row) == width), strict=True)):
            if position and all(map(PLAIN.fullmatch, cells)) and any(map(SURELY_DECIMAL.search, cells)):
                types[position] = pa.float64()
    return types


def _parse(
    body: memoryview, types: list[pa.DataType], delimiter: str, quoted: bool
) -> tuple[pa.Table, dict[int, int]]:
    """Every row cut or padded to the types' width, and the true widths of the rows that this changed."""
    width = len(types)
    names = [str(position) for position in range(width)]
    uneven: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        uneven[row.number - 1] = row.text
        return "skip" if len(uneven) < MOST_ODD_ROWS else "error"

    def read(types: list[pa.DataType], *, tidy: bool) -> pa.Table:
        return arrow_csv.read_csv(
            pa.BufferReader(body or b"\n"),
            arrow_csv.ReadOptions(column_names=names, use_threads=tidy, block_size=BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=None if tidy else set_aside,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=False,
                column_types=dict(zip(names, types, strict=True)),
                null_values=[""],
                strings_can_be_null=True,
            ),
        )

    with suppress(pa.ArrowInvalid):
        return read(types, tidy=True), {}
    # Arrow numbers its uneven rows only on one thread.
    table = read([pa.string()] * width, tidy=False)
    if not uneven:
        return table, {}
    evened = io.StringIO()
    widths = {}
    writer = csv.writer(evened, delimiter=delimiter)
    for row, text in uneven.items():
        if text.count('"') % 2 and "\n" in text:
            raise csv.Error(f"a quote is never closed in {text[:40]!r}")
        cells = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True))
        writer.writerow(islice(cells + [""] * width, width))
        if len(cells) < width or "".join(cells[width:]).strip():
            widths[row] = len(cells)
    rest, _ = _parse(memoryview(evened.getvalue().encode()), [pa.string()] * width, delimiter, quoted=True)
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
                f"Name every column in one header, and quote any value that contains {grid.delimiter!r}."
            )
    if short := [line for line in lines if widths[line] < named]:
        note = f"Cells missing from the end of short lines were read as blank: line {listing(short, 3)}."
        return grid.with_note(note)
    return grid
