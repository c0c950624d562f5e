"""Opening a file: its format is told by its content, and it is measured before it is unpacked."""

import gzip
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from portfolio import limits
from portfolio.data import text
from portfolio.data.cells import workbooks
from portfolio.data.cells.delimited import DELIMITERS, Text, read_delimited
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.headers import HeaderFinder
from portfolio.errors import DataError, PortfolioError

MAC_EXTRAS = re.compile(r"(^|/)(__MACOSX/|\.DS_Store$|\._)|/$")  # and folders
EXTENSION = b"ARROW:extension:name"
XLSX_RATIO = 100  # real workbooks unpack to far less than this many times their size


def read_grid(
    path: Path,
    find_header: HeaderFinder,
    limit: int,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Grid:
    """The table in a file that unpacks to at most `limit` bytes."""
    opened = open_content(text.read_bytes(path, limit), limit, sheet, encoding)
    return opened if isinstance(opened, Grid) else read_delimited(opened, find_header)


def open_content(content: bytes, limit: int, sheet: str | None, encoding: str | None) -> Text | Grid:
    """A file's text, or its grid if the format has columns of its own."""
    if content.startswith(b"\x1f\x8b"):
        with _opening("gzip"), gzip.open(io.BytesIO(content)) as stream:
            content = _unpack(stream, limit)
    for _ in range(2):  # an xlsx file is a zip, and may be inside another
        if not content.startswith(b"PK\x03\x04"):
            break
        with _opening("zip or xlsx"), zipfile.ZipFile(io.BytesIO(content)) as archive:
            size = sum(member.file_size for member in archive.infolist())
            _require_unpacked(size, limit)
            names = [name for name in archive.namelist() if not MAC_EXTRAS.search(name)]
            if "[Content_Types].xml" in names:
                _require_unpacked(size, max(XLSX_RATIO * len(content), limits.SMALL_FILE_BYTES))
                return workbooks.read_xlsx(content, sheet, limit)
            if len(names) != 1:
                raise DataError("This is neither xlsx nor a zip of one file. Unpack it, or save it as CSV.")
            content = _unpack(archive.open(names[0]), limit)
    if content.startswith(b"\xd0\xcf\x11\xe0"):
        with _opening("xls or password-protected"):
            return workbooks.read_xls(content, sheet, limit)
    if content.startswith(b"PAR1"):
        return _read_parquet(content, limit)
    if re.match(rb"MATLAB \d\.\d MAT-file", content):
        return _read_mat(content, sheet)
    return Text(text.as_utf8(content, encoding))


@contextmanager
def _opening(form: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            yield
    except PortfolioError, MemoryError:
        raise
    except Exception as error:  # these libraries raise almost anything on a damaged file
        raise DataError(t"This {form} file is damaged ({error}). Save or download it again.") from None


def _require_unpacked(size: int, limit: int) -> None:
    limits.require_within(size, limit, "bytes or more when unpacked", "Use a smaller file.")


def _unpack(stream: IO[bytes] | gzip.GzipFile, limit: int) -> bytes:
    small = min(limit, limits.CELLS)  # so few bytes cannot hold too many cells
    content = io.BytesIO()
    while content.tell() <= small:
        if not content.write(stream.read(1 << 20)):
            return content.getvalue()
    # A stated size can lie and says nothing of cells, so measure first and keep nothing.
    content.close()
    stream.seek(0)
    marks: Counter[int] = Counter()
    while block := stream.read(1 << 20):
        _require_unpacked(stream.tell(), limit)
        marks.update({mark: block.count(mark) for mark in f"{DELIMITERS}\r\n".encode()})
        limits.require_table(max(marks.values()), 1)
    size = stream.tell()
    stream.seek(0)
    return stream.read(size)


def _read_mat(content: bytes, variable: str | None) -> Grid:
    from scipy.io import loadmat, whosmat

    if content.startswith(b"MATLAB 7.3"):
        raise DataError("MATLAB's format 7.3 cannot be read. Save the matrix again with -v7.")
    with _opening("MATLAB"):
        listed = whosmat(io.BytesIO(content))
        shapes = {
            n: shape for n, shape, kind in listed if len(shape) == 2 and re.match("double|single|u?int", kind)
        }
        if not shapes:
            raise DataError("There is no matrix of numbers. Save one with a column for each asset.")
        name, notes = workbooks.choose(list(shapes), lambda name: shapes[name][0] > 1, variable)
        limits.require_table(*shapes[name])
        matrix = loadmat(io.BytesIO(content), variable_names=[name])[name].astype(float, casting="same_kind")
    columns = [pa.chunked_array([column]) for column in matrix.T]
    return Grid([""] * len(columns), columns, np.arange(1, len(matrix) + 1, dtype=np.int32), notes=notes)


def _read_parquet(content: bytes, limit: int) -> Grid:
    import pyarrow.parquet as pq

    with _opening("Parquet"):
        file = pq.ParquetFile(pa.BufferReader(content))
        groups = [file.metadata.row_group(group) for group in range(file.num_row_groups)]
        limits.require_table(sum(group.num_rows for group in groups), max(1, file.metadata.num_columns - 1))
        _require_unpacked(sum(group.total_byte_size for group in groups), limit)
        schema = file.schema_arrow
        for field in schema:
            extended = isinstance(field.type, pa.BaseExtensionType) or EXTENSION in (field.metadata or {})
            if extended or pa.types.is_nested(field.type):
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
