"""Reading price files and folders of them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa

from portfolio import limits
from portfolio.data import text
from portfolio.data.cells.grid import Grid
from portfolio.data.cells.headers import find_price_header
from portfolio.data.cells.options import ReadingOptions
from portfolio.data.cells.sources import read_grid
from portfolio.data.cells.timeline import side_by_side
from portfolio.data.prices.files.joining import differ_in_month_ends, join
from portfolio.data.prices.files.kinds import KINDS
from portfolio.data.prices.files.values import read_table
from portfolio.data.prices.moments import labelled_by_moments
from portfolio.data.prices.resampling import require_frequency, require_resamplable
from portfolio.data.quotes import Quotes
from portfolio.errors import DataError, SettingError, listing, printable, suggestion

LARGE_CELLS = 5_000_000  # past this, it is worth the time to have Arrow hand back its memory
SUFFIXES = r"(?i)(\.(csv|tsv|txt|xlsx|xlsm|xls|mat|parquet|pq|gz|zip))+$"
VENDOR = r"^(?i:yahoo|nasdaq|stooq|binance)[-_ ](?=[A-Z])|(?<=.)( Stock Price History| Historical Data)$"


def read_quotes(paths: Sequence[Path], **given: Any) -> Quotes:
    """The prices or ratios in these files and folders, in order and joined on their dates.

    `given` holds fields of `ReadingOptions`. Nothing is resampled yet, so that the gate sees every move;
    `resample_to` says whether it must be.
    """
    options = ReadingOptions(**given)
    if options.kind is not None and options.kind not in KINDS:
        raise SettingError(f"'{options.kind}' is not a kind of data. {suggestion(options.kind, KINDS)}")
    if (resample := options.resample) is not None:
        require_frequency(resample)
    found, notes = _list_files(paths)
    files = {}
    offsets = {}
    cells = 0
    for path in found:
        with text.reading(path):
            for place, name, grid in _tables(path, options):
                quotes, offsets[place] = read_table(grid, name, options)
                files[place] = replace(
                    quotes, roles=tuple(r._replace(file=printable(path.name)) for r in quotes.roles)
                )
                if resample is not None:
                    require_resamplable(quotes, resample)
                cells += quotes.table.size
            del grid  # the text is several times the size of its numbers
            if quotes.table.size > LARGE_CELLS:
                pa.default_memory_pool().release_unused()
            limits.require_within(cells, limits.CELLS, "cells in the files so far", "Use fewer files.")
    if len({quotes.months for quotes in files.values()}) > 1:
        files = {place: labelled_by_moments(quotes) for place, quotes in files.items()}
    if resample is None and differ_in_month_ends(files.values()):
        resample = "monthly"
    joined = join(files, offsets, resampling=resample is not None)
    return replace(joined, notes=(*notes, *joined.notes), resample_to=resample)


def _tables(path: Path, options: ReadingOptions) -> Iterator[tuple[Path, str, Grid]]:
    """Each table in a file: its place, a name for an asset that it does not name, and its cells."""
    grid = read_grid(
        path, find_price_header, limits.FILE_BYTES, sheet=options.sheet, encoding=options.encoding
    )
    name = printable(re.sub(VENDOR, "", re.sub(SUFFIXES, "", path.name)) or path.name)
    tables = [] if options.date_column else side_by_side(grid)
    if not tables:
        yield path, name, grid
    for start, table in tables:
        title = next(filter(None, chain(*table.above[-1:])), f"{name} {start + 1}")
        yield path.with_name(f"{path.name} from column {start + 1}"), title, table


def _list_files(paths: Sequence[Path]) -> tuple[list[Path], list[str]]:
    files = []
    notes = []
    for path in paths:
        try:
            entries = sorted(path.iterdir())
        except OSError:  # a file, or else reading it says what is wrong
            files.append(path)
            continue
        visible = [entry for entry in entries if not entry.name.startswith((".", "~$"))]
        tables = [entry for entry in visible if _is_table(entry)]
        if not tables:
            raise DataError(f"{path}: The folder has no CSV, xlsx or Parquet files. Name one that has.")
        if others := sorted(entry.name for entry in set(visible) - set(tables)):
            notes.append(f"In {path}, these were not read: {listing(others, 3)}.")
        files += tables
    if not files:
        raise SettingError("No price file was given.")
    return list(dict.fromkeys(files)), notes


def _is_table(path: Path) -> bool:
    is_prose = path.stem.lower() in ("readme", "license", "licence", "notes")
    return bool(re.search(SUFFIXES, path.name)) and not is_prose and not path.is_dir()
