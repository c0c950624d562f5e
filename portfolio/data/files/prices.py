"""Reading price files and folders of them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pyarrow as pa

from portfolio import limits
from portfolio.data import text
from portfolio.data.files.headers import find_price_header
from portfolio.data.files.joining import join
from portfolio.data.files.kinds import KINDS, as_kind
from portfolio.data.files.layouts import read_sheet
from portfolio.data.files.sources import read_grid
from portfolio.data.quotes import Quotes
from portfolio.data.resampling import require_frequency, require_resamplable, resampled
from portfolio.errors import DataError, SettingError, listing, suggestion

LARGE_CELLS = 5_000_000  # past this, it is worth the time to have Arrow hand back its memory
SUFFIXES = r"(?i)(\.(csv|tsv|txt|xlsx|xlsm|xls|mat|parquet|pq|gz|zip))+$"
VENDOR = r"^(?i:yahoo|nasdaq|stooq|binance)[-_ ](?=[A-Z])|(?<=.)( Stock Price History| Historical Data)$"


def read_quotes(
    paths: Sequence[Path],
    *,
    kind: str | None = None,
    column: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    date_column: str | None = None,
    asset_column: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    assets: Sequence[str] = (),
    resample: str | None = None,
) -> Quotes:
    """The prices or ratios in these files and folders, in order and joined on their dates."""
    if kind is not None and kind not in KINDS:
        raise SettingError(f"'{kind}' is not a kind of data. {suggestion(kind, KINDS)}")
    if resample is not None:
        require_frequency(resample)
    found, notes = _list_files(paths)
    files, offsets, cells = {}, {}, 0
    for path in found:
        with text.reading(path):
            grid = read_grid(path, find_price_header, limits.FILE_BYTES, sheet=sheet, encoding=encoding)
            name = re.sub(VENDOR, "", re.sub(SUFFIXES, "", path.name)) or path.name
            laid_out = read_sheet(grid, name, column=column, date_format=date_format, decimal=decimal)
            del grid  # the text is several times the size of its numbers
            if laid_out.table.size > LARGE_CELLS:
                pa.default_memory_pool().release_unused()
            quotes = _by_day(Quotes(laid_out.table, "prices", laid_out.notes).in_order())
            files[path], offsets[path] = as_kind(quotes, laid_out, kind), laid_out.offsets
            if resample is not None:
                require_resamplable(files[path], resample)
            cells += quotes.table.size
            limits.require_within(cells, limits.CELLS, "cells in the files so far", "Use fewer files.")
    joined = join(files, offsets, resampling=resample is not None)
    if resample is not None:
        joined = resampled(joined, resample)
    return replace(joined, notes=(*notes, *joined.notes))


def _list_files(paths: Sequence[Path]) -> tuple[list[Path], list[str]]:
    files, notes = [], []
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


def _by_day(quotes: Quotes) -> Quotes:
    """Drop the time of day where no asset has two quotes in a day, so that markets line up by date."""
    table = quotes.table
    if not quotes.dated or table.index.is_normalized:
        return quotes
    days: pd.DatetimeIndex = table.index.normalize()
    if len(table) > days.nunique() * table.shape[1] or (table.groupby(days).count() > 1).any(axis=None):
        return quotes
    note = "There is one quote a day, so the time of day was dropped."
    return replace(quotes, table=table.groupby(days).first(), notes=(*quotes.notes, note))
