"""From files, named sets or Yahoo to a Market."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

from portfolio.data import named
from portfolio.data.files import read_quotes
from portfolio.data.quotes import Quotes
from portfolio.errors import DataError, SettingError, listing, suggestion
from portfolio.market.closes import Moment, parse_moment
from portfolio.market.market import Market, Origin

Source: TypeAlias = str | os.PathLike[str]


def load(
    source: Source | Sequence[Source] | None = None,
    *,
    tickers: str | Sequence[str] | None = None,
    kind: str | None = None,
    column: str | None = None,
    date_format: str | None = None,
    decimal: str | None = None,
    start: Moment = None,
    end: Moment = None,
    assets: str | Sequence[str] | None = None,
    periods_per_year: float | None = None,
    allow_jumps: bool = False,
    currency: str | None = None,
    refresh: bool = False,
    offline: bool = False,
) -> Market:
    """Load files or folders (joined on dates), a named set, or Yahoo tickers; by default `sample`."""
    sources = [source] if isinstance(source, str | os.PathLike) else list(source or ())
    reading = {"kind": kind, "column": column, "date_format": date_format, "decimal": decimal}
    if tickers is not None:
        from portfolio.data.yahoo import fetch_quotes

        _refuse({"data": sources, **reading}, "--tickers")
        symbols = _names(tickers)
        first, last = parse_moment(start, "start"), parse_moment(end, "end")
        quotes = fetch_quotes(
            symbols, start=first, end=last, currency=currency, refresh=refresh, offline=offline
        )
        name = f"Yahoo ({listing(symbols)})"
    else:
        _refuse({"currency": currency, "refresh": refresh}, "files or named sets; it goes with --tickers")
        sources = sources or [named.SAMPLE]
        quotes = _read(sources, reading, offline)
        name = listing(Path(source).name or source for source in sources)
    if assets is not None:
        whole_name = isinstance(assets, str) and assets in quotes.table.columns
        quotes = quotes.select([str(assets)] if whole_name else _names(assets))
    if periods_per_year is not None:
        if quotes.dated:
            note = f"Years are counted as {periods_per_year:g} periods each, as asked, not from the dates."
            quotes = replace(quotes, notes=(*quotes.notes, note))
        quotes = replace(quotes, periods_per_year=periods_per_year)
    return Market.build(Origin(quotes, start, end, allow_jumps, name))


def _read(sources: list[Source], reading: dict[str, str | None], offline: bool) -> Quotes:
    for source in sources:
        if isinstance(source, str) and source.lower() in named.NAMES and not Path(source).is_file():
            if len(sources) > 1:
                raise SettingError(f"The named set '{source}' cannot be joined with other data.")
            _refuse({**reading, "kind": reading["kind"] not in (None, "prices")}, f"the named set '{source}'")
            return named.named_quotes(source.lower(), offline=offline)
    paths = [Path(source).expanduser() for source in sources]
    for path in paths:
        if str(path) == path.stem and not path.exists():
            raise DataError(
                f"There is no file or data set named '{path}'. {suggestion(str(path), named.NAMES)}"
            )
    if len(paths) == 1 and paths[0].suffix == ".parquet":
        from portfolio.data.snapshot import read_snapshot

        if saved := read_snapshot(paths[0]):
            return saved
    return read_quotes(paths, **reading)


def _names(names: str | Sequence[str]) -> list[str]:
    parts = [part.strip() for part in names.split(",")] if isinstance(names, str) else names
    if not any(parts):
        raise SettingError("The list of assets or tickers is empty.")
    return [part for part in parts if part]


def _refuse(options: dict[str, object], context: str) -> None:
    for option, value in options.items():
        if value:
            raise SettingError(f"--{option.replace('_', '-')} does not apply to {context}.")
