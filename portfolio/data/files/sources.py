"""Opening a file: text, gzip, zip, xlsx or Parquet, told apart by content and measured before unpacking."""

import csv
import gzip
import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from portfolio import limits
from portfolio.data import text
from portfolio.data.files import words
from portfolio.data.files.delimited import read_delimited
from portfolio.data.files.grid import Grid
from portfolio.data.files.headers import HeaderFinder
from portfolio.errors import DataError, PortfolioError


def read_grid(path: Path, find_header: HeaderFinder, limit: int) -> Grid:
    """The first table in a file that unpacks to at most `limit` bytes."""
    return parse_grid(text.read_bytes(path, limit), find_header, limit)


def parse_grid(content: bytes, find_header: HeaderFinder, limit: int) -> Grid:
    """The same, for a file that has been read."""
    if content.startswith(b"\x1f\x8b"):
        content = _gunzip(content, limit)
    if content.startswith(b"PK\x03\x04"):
        with _opening("zip or xlsx"), zipfile.ZipFile(io.BytesIO(content)) as archive:
            _require_unpacked(sum(member.file_size for member in archive.infolist()), limit)
            names = archive.namelist()
            if "[Content_Types].xml" in names:
                sheet, notes = _sheet_as_csv(content, limit)
                return read_delimited(sheet, find_header, delimiter=";", notes=notes)
            if len(names) != 1:
                raise DataError("This is neither xlsx nor a zip of one file. Unpack it, or save it as CSV.")
            with archive.open(names[0]) as member:
                content = member.read(archive.getinfo(names[0]).file_size)
    if content.startswith(b"PAR1"):
        return _read_parquet(content, limit)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        raise DataError("This is an old or password-protected Excel file. Save it as plain xlsx or CSV.")
    content = text.as_utf8(content)
    return read_delimited(content, find_header)


@contextmanager
def _opening(form: str) -> Iterator[None]:
    try:
        yield
    except (PortfolioError, MemoryError):
        raise
    except Exception as error:  # these libraries raise almost anything on a damaged file
        raise DataError(f"This {form} file is damaged ({error}). Save or download it again.") from None


def _require_unpacked(size: int, limit: int) -> None:
    limits.require_within(size, limit, "bytes or more when unpacked", "Use a smaller file.")


def _gunzip(content: bytes, limit: int) -> bytes:
    with _opening("gzip"), gzip.open(io.BytesIO(content)) as stream:
        # The size in the trailer can wrap round or lie, so measure first and keep nothing.
        while stream.read(1 << 20):
            _require_unpacked(stream.tell(), limit)
        stream.seek(0)
        return stream.read()


def _sheet_as_csv(content: bytes, limit: int) -> tuple[bytes, tuple[str, ...]]:
    """The first visible sheet that has rows of numbers, or else the first, and a note if there are others."""
    import openpyxl

    with warnings.catch_warnings(action="ignore"):  # about styles and extensions
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        for sheet in sheets:
            sheet.reset_dimensions()  # some writers state them wrongly
        sheet = next(filter(_has_numbers, sheets), sheets[0])
        lines = io.StringIO()
        writer = csv.writer(lines, delimiter=";")
        for count, row in enumerate(sheet.iter_rows(), 1):
            limits.require_table(count, len(row))
            _require_unpacked(lines.tell(), limit)
            writer.writerow(map(_cell_text, row))
    notes = (f"Only the sheet '{sheet.title}' was read.",) if len(sheets) > 1 else ()
    return lines.getvalue().encode(), notes


def _has_numbers(sheet: Any) -> bool:
    rows = sheet.iter_rows(max_row=100, values_only=True)
    return sum(any(words.is_number(str(value)) for value in row) for row in rows) > 1


def _cell_text(cell: Any) -> str:
    value = cell.value
    if type(value) not in (int, float):
        return "" if value is None else str(value)
    number, unit = Decimal(repr(value)), ""
    if "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        number, unit = number * 100, "%"
    # 1.234 is written 1234e-3, which means the same whatever decimal mark the text cells use.
    whole, _, fraction = f"{number.normalize():f}".partition(".")
    return f"{whole}{fraction}e-{len(fraction)}{unit}" if fraction else whole + unit


def _read_parquet(content: bytes, limit: int) -> Grid:
    import pyarrow.parquet as pq

    with _opening("Parquet"):
        file = pq.ParquetFile(pa.BufferReader(content))
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
        limits.require_table(sum(group.num_rows for group in groups), max(1, file.metadata.num_columns - 1))
        _require_unpacked(sum(group.total_byte_size for group in groups), limit)
        schema = file.schema_arrow
        for field in schema:
            extension = isinstance(field.type, pa.BaseExtensionType)
            if (
                extension
                or pa.types.is_nested(field.type)
                or b"ARROW:extension:name" in (field.metadata or {})
            ):
                raise DataError(f"The column {field.name} holds neither numbers, dates nor text. Convert it.")
        table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=schema.names).read(use_threads=False)
        index = (schema.pandas_metadata or {}).get("index_columns", [])
        order = sorted(range(len(schema)), key=lambda position: schema.field(position).name not in index)
        columns = [_plain_column(table.column(position), limit) for position in order]
    header = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.select(order).column_names]
    return Grid(header, columns, np.arange(1, table.num_rows + 1, dtype=np.int32))


def _plain_column(column: pa.ChunkedArray, limit: int) -> pa.ChunkedArray:
    if pa.types.is_dictionary(column.type):
        # One long text repeated in every row takes no room until it is spelled out.
        sizes = (
            pc.binary_length(part.dictionary.cast(pa.string())).take(part.indices) for part in column.chunks
        )
        _require_unpacked(sum(pc.sum(size).as_py() or 0 for size in sizes), limit)
    kept = pa.types.is_floating(column.type) or pa.types.is_timestamp(column.type)
    return column if kept else column.cast(pa.string())
