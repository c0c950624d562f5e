"""From files, named sets or Yahoo to a Market."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import pandas as pd

from portfolio.data.prices import gate
from portfolio.data.prices.files import read_quotes
from portfolio.data.prices.named import named_quotes
from portfolio.data.prices.resampling import resampled
from portfolio.data.prices.volumes import with_volumes
from portfolio.data.quotes import Quotes
from portfolio.data.tables import read_volumes
from portfolio.errors import DataError, SettingError, listing, suggestion
from portfolio.market.closes import parse_moment, span
from portfolio.market.market import Market, Origin
from portfolio.messages import Flag, Text
from portfolio.settings.data import FILE_OPTIONS, NAMED_SETS, SAMPLE, Data
from portfolio.settings.keywords import DataOptions, shows_options

type Source = str | os.PathLike[str]


@shows_options
def load(source: Source | Sequence[Source] | None = None, **options: Unpack[DataOptions]) -> Market:
    """Load files or folders (joined on dates), a named set, or Yahoo `tickers`; by default `sample`."""
    return load_market(Data().override(source=source or None, **options))


def load_market(data: Data) -> Market:
    download = None
    if data.tickers is not None:
        symbols = _names(data.tickers)
        download = replace(data, tickers=symbols, volumes=None)
        quotes = _download(symbols, data)
        name = f"Yahoo ({listing(symbols)})"
    else:
        sources = data.source or (SAMPLE,)
        quotes = _read(sources, data)
        name = listing(Path(source).name or source for source in sources)
    if data.assets is not None:
        whole_name = isinstance(data.assets, str) and data.assets in quotes.table.columns
        quotes = quotes.select([str(data.assets)] if whole_name else _names(data.assets))
    if data.repair:
        quotes = gate.repaired(quotes)
    if frequency := data.resample or quotes.resample_to:
        quotes = _resampled(quotes, frequency, data)
    if data.volumes is not None:
        quotes = with_volumes(quotes, read_volumes(data.volumes.source))
    if data.periods_per_year is not None:
        if quotes.dated:
            note = (
                f"Years are counted as {data.periods_per_year:g} periods each, as asked, not from the dates."
            )
            quotes = replace(quotes, notes=(*quotes.notes, note))
        quotes = replace(quotes, periods_per_year=data.periods_per_year)
    return Market.build(
        Origin(quotes, data.start, data.end, data.allow_jumps, name, download, data.assets is not None)
    )


def _download(symbols: list[str], data: Data) -> Quotes:
    from portfolio.data.prices.yahoo import fetch_quotes

    _refuse(data, ("source", *FILE_OPTIONS), t"{Flag('--tickers')}")
    start, end = _span(data)
    return fetch_quotes(
        symbols, start=start, end=end, currency=data.currency, refresh=data.refresh, offline=data.offline
    )


def _read(sources: Sequence[str | Path], data: Data) -> Quotes:
    _refuse(data, ("currency", "refresh"), t"files or named sets; it goes with {Flag('--tickers')}")
    paths = [source for source in sources if isinstance(source, Path)]
    if names := [source for source in sources if isinstance(source, str)]:
        if len(sources) > 1:
            raise SettingError(f"The named set '{names[0]}' cannot be joined with other data.")
        unless_true = replace(data, kind=None) if data.kind == "prices" else data
        _refuse(unless_true, FILE_OPTIONS, f"the named set '{names[0]}'")
        return replace(named_quotes(names[0], offline=data.offline), exempt=True)
    for path in paths:
        if str(path) == path.stem and not path.exists():
            raise DataError(
                f"There is no file or data set named '{path}'. {suggestion(str(path), NAMED_SETS)}"
            )
    if len(paths) == 1 and paths[0].suffix == ".parquet":
        from portfolio.data.snapshot import read_snapshot

        if saved := read_snapshot(paths[0]):
            return saved
    reading = {name: getattr(data, name) for name in (*FILE_OPTIONS, "resample")}
    named = [data.assets, *_names(data.assets)] if isinstance(data.assets, str) else data.assets
    return read_quotes(paths, assets=named or (), span=_span(data), **reading)


def _span(data: Data) -> tuple[pd.Timestamp | None, pd.Timestamp | None]:
    return parse_moment(data.start, "start"), parse_moment(data.end, "end")


def _resampled(quotes: Quotes, frequency: str, data: Data) -> Quotes:
    """The gate comes first: a split is plain among daily moves, and can hide among monthly ones."""
    quotes = quotes.in_order()
    coarse = resampled(quotes, frequency)
    closes = quotes.table.index[slice(*span(quotes.table.index, data.start, data.end))]
    notes = gate.check_moves(quotes, quotes.table.columns, closes, allow_jumps=data.allow_jumps)
    return replace(coarse, notes=(*coarse.notes, *notes), exempt=True)


def _names(names: str | Sequence[str]) -> list[str]:
    parts = [part.strip() for part in names.split(",")] if isinstance(names, str) else names
    if not any(parts):
        raise SettingError("The list of assets or tickers is empty.")
    return [part for part in parts if part]


def _refuse(data: Data, options: Iterable[str], context: Text) -> None:
    for name in options:
        if getattr(data, name):
            raise SettingError(t"{Flag(Data.declared()[name].flags[-1])} does not apply to {context}.")
