"""The options that say which prices to load, and how to read them. In a config they go in [data]."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from portfolio.settings import values
from portfolio.settings.option import Settings, Value, option
from portfolio.settings.tables import Unread

SAMPLE = "sample"
CLASSICS = ("nyse-o", "nyse-n", "tse", "sp500", "msci", "djia")
NAMED_SETS = (SAMPLE, *CLASSICS)


def _sources(value: Any) -> tuple[str | Path, ...]:
    """A named set stays text. A file of that name comes first."""
    listed = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
    sources: list[str | Path] = []
    for source in listed:
        if not isinstance(source, str | os.PathLike):
            raise ValueError(f"must be a path or the name of a data set, not {source!r}.")
        path = values.located(source)
        is_named = isinstance(source, str) and source.lower() in NAMED_SETS and not path.is_file()
        sources.append(str(source).lower() if is_named else path)
    if not sources:
        raise ValueError("is an empty list.")
    return tuple(sources)


@dataclass(frozen=True)
class Data(Settings):
    source: tuple[str | Path, ...] | None = option(
        None,
        Value("PATH|NAME", _sources, words=NAMED_SETS, repeats=True),
        f"A file, folder or named set; repeat to join on dates.  [default: {SAMPLE}]",
        "-d",
        "--data",
    )
    kind: str | None = option(
        None, values.word("prices", "ratios", "returns", "percent", "log-returns"), "What the numbers are."
    )
    column: str | None = option(None, values.text("NAME"), "The price column of an OHLCV or long table.")
    date_column: str | None = option(None, values.text("NAME"), "The column of dates.")
    asset_column: str | None = option(
        None, values.text("NAME"), "The column that names a long table's assets."
    )
    date_format: str | None = option(
        None, values.text("FORMAT"), "Such as %d/%m/%Y, where the dates are ambiguous."
    )
    decimal: str | None = option(
        None, values.text("MARK"), "The decimal mark, . or , where the numbers are ambiguous."
    )
    sheet: str | None = option(None, values.text("NAME"), "The sheet of a workbook.")
    encoding: str | None = option(
        None, values.text("NAME"), "Such as shift_jis, for text that is not Western."
    )
    assets: str | list[str] | None = option(None, values.names("A,B"), "Only these assets.")
    volumes: Unread | None = option(
        None, values.side_table("volumes"), "A dated table of the money traded in each asset."
    )
    resample: str | None = option(
        None, values.word("daily", "weekly", "monthly"), "Keep each asset's last quote in each such period."
    )
    periods_per_year: float | None = option(
        None, values.number("above 0", 1e-300), "For annual figures on data with no dates."
    )
    tickers: str | list[str] | None = option(None, values.names("A,B"), "Download these from Yahoo.")
    currency: str | None = option(
        None, values.text("CODE"), "Convert the tickers to this.  [default: the first ticker's]"
    )
    refresh: bool = option(False, values.FLAG, "Download again, whatever is cached.")
    offline: bool = option(False, values.FLAG, "Use only what is cached.")
    start: str | None = option(None, values.DATE, "First date, inclusive.")
    end: str | None = option(None, values.DATE, "Last date, inclusive.")
    allow_jumps: bool = option(False, values.FLAG, "Accept moves that look like faults as real.")
    repair: bool = option(False, values.FLAG, "Blank spikes, and divide out splits and changes of unit.")


FILE_OPTIONS = (
    "kind",
    "column",
    "date_column",
    "asset_column",
    "date_format",
    "decimal",
    "sheet",
    "encoding",
)
