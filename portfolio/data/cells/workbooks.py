"""One sheet of an xlsx or xls workbook as delimited text."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from typing import Any

from portfolio import limits
from portfolio.data.cells import words
from portfolio.data.cells.delimited import Text
from portfolio.data.errors import ReadingOptionError
from portfolio.errors import DataError, listing
from portfolio.messages import Flag

LAST_ROW = 1 << 20  # Excel's
MERGED = re.compile(rb'mergeCell ref="([A-Z0-9]+:[A-Z0-9]+)"')
UNSAVED = re.compile(rb'<c r="(\w+)"(?![^>]*t="str")[^>]*><f(?:[^>]*/>|[^<]*</f>)(?:<v ?/>|<v></v>)?</c>')


def choose(
    names: list[str], has_data: Callable[[str], bool], asked: str | None
) -> tuple[str, tuple[str, ...]]:
    """The sheet asked for, or else the only one with data; and a note of the others."""
    found = [asked] if asked else list(filter(has_data, names)) or names[:1]
    if len(found) > 1:
        raise ReadingOptionError(
            t"There is data on several sheets: {listing(found)}. Save each one that you need as a file, or "
            t"for prices pick one with {Flag('--sheet', 'NAME')}."
        )
    if found[0] not in names:
        raise ReadingOptionError(
            t"There is no sheet '{asked}'. Give {Flag('--sheet')} one of {listing(names)}."
        )
    others = [name for name in names if name != found[0]]
    return found[0], (f"Only the sheet '{found[0]}' was read, not {listing(others)}.",) if others else ()


def read_xlsx(content: bytes, asked: str | None, limit: int) -> Text:
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some writers state them wrongly
    names = [sheet.title for sheet in book.worksheets]
    name, notes = choose(
        names, lambda name: _has_numbers(book[name].iter_rows(None, LAST_ROW, values_only=True)), asked
    )
    # When it streams, the library tells neither merged cells nor an unsaved formula from a blank.
    xml = zipfile.ZipFile(io.BytesIO(content)).read(book[name]._worksheet_path)
    if b"</f>" in xml and (formula := UNSAVED.search(xml)):
        raise DataError(
            f"Cell {formula[1].decode()} holds a formula with no saved value. "
            "Open the workbook in a spreadsheet program and save it, or put values in place of formulas."
        )
    corners = (openpyxl.utils.range_boundaries(cells.decode()) for cells in MERGED.findall(xml))
    merged = [(top - 1, bottom, left - 1, right) for left, top, right, bottom in corners]
    rows = ([_text(cell.value, cell.number_format) for cell in row] for row in book[name].iter_rows())
    return Text(_as_csv(_unmerged(rows, merged), limit), ";", notes)


def read_xls(content: bytes, asked: str | None, limit: int) -> Text:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=content, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )

    def text(cell: Any) -> str:
        if cell.ctype == xlrd.XL_CELL_DATE:
            moment = xlrd.xldate_as_datetime(cell.value, book.datemode)
            return str(moment.time() if cell.value < 1 else moment)
        if cell.ctype == xlrd.XL_CELL_ERROR:
            return xlrd.error_text_from_code[cell.value]
        value = bool(cell.value) if cell.ctype == xlrd.XL_CELL_BOOLEAN else cell.value
        return _text(value, book.format_map[book.xf_list[cell.xf_index].format_key].format_str or "")

    def rows(name: str) -> Iterator[list[str]]:
        return (list(map(text, row)) for row in book[name])

    name, notes = choose(book.sheet_names(), lambda name: _has_numbers(rows(name)), asked)
    return Text(_as_csv(_unmerged(rows(name), book[name].merged_cells), limit), ";", notes)


def _has_numbers(rows: Iterable[Iterable[object]]) -> bool:
    return any(words.is_number(str(value)) for row in rows for value in row if value is not None)


def _text(value: object, number_format: str) -> str:
    if type(value) not in (int, float):
        return "" if value is None else str(value)
    number = Decimal(repr(value))
    unit = ""
    if "%" in number_format and "%" in re.sub(r'"[^"]*"|[\\_*].', "", number_format):
        number = number * 100
        unit = "%"
    # 1.234 is written 1234e-3, which means the same whatever decimal mark the text cells use.
    whole, _, fraction = f"{number.normalize():f}".partition(".")
    return f"{whole}{fraction}e-{len(fraction)}{unit}" if fraction else whole + unit


def _unmerged(rows: Iterable[list[str]], merged: list[tuple[int, int, int, int]]) -> Iterator[list[str]]:
    """Repeat a merged label in each of its cells. A number, or a title from column A, counts once."""
    waiting = sorted(merged, reverse=True)
    labels: list[tuple[int, int, int, str]] = []
    for number, row in enumerate(rows):
        labels = [label for label in labels if label[0] > number]
        while waiting and waiting[-1][0] == number:
            _, bottom, left, right = waiting.pop()
            labels.append((bottom, left, right if left else 1, "".join(row[left : left + 1])))
        for _, left, right, label in labels:
            if label and not words.is_number(label):
                row += [""] * (right - len(row))
                row[left:right] = [label] * (right - left)
        yield row


def _as_csv(rows: Iterable[list[str]], limit: int) -> bytes:
    lines = io.StringIO()
    width = 1
    writer = csv.writer(lines, delimiter=";")
    for count, row in enumerate(rows, 1):
        while len(row) > width and not row[-1]:  # formats can reach far beyond the data
            row.pop()
        width = max(width, len(row))
        limits.require_within(count, LAST_ROW, "rows in a sheet", "Save the workbook again.")
        limits.require_table(count, width - 1)
        limits.require_within(lines.tell(), limit, "bytes or more when unpacked", "Use a smaller file.")
        writer.writerow(row + [""] * (width - len(row)) if any(row) else [])
    return lines.getvalue().encode()
