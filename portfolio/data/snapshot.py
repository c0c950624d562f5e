"""The copy of its quotes that a saved run keeps: Parquet, read back bit for bit with no guessing."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from portfolio import limits
from portfolio.data.quotes import Mismatch, Quotes
from portfolio.errors import DataError
from portfolio.messages import Caution, Kind
from portfolio.storage import FORMAT_VERSION

_KEY = b"online-portfolio"
_EARLIER_CAUTIONS = {
    "it was kept as a real move": Kind.DOUBTFUL_MOVE,
    "moves were kept as real": Kind.DOUBTFUL_MOVE,
    "Yahoo did not adjust": Kind.UNADJUSTED,
    "The adjustment factor was not applied": Kind.UNADJUSTED,
    "were chosen among survivors": Kind.SURVIVORS,
}


def write_snapshot(quotes: Quotes, path: Path) -> None:
    """One column for each asset, after a column of dates if there are any, then volumes and traded closes."""
    names = list(quotes.table.columns)
    beside = {
        name: table.filter(items=names)
        for name, table in {"volumes": quotes.volumes, "traded": quotes.traded}.items()
        if table is not None
    }
    about = {
        "format_version": FORMAT_VERSION,
        "kind": quotes.kind,
        "dated": quotes.dated,
        "notes": quotes.notes,
        "cautions": {note: note.kind for note in quotes.notes if isinstance(note, Caution)},
        "periods_per_year": quotes.periods_per_year,
        "adjusted": sorted(quotes.adjusted),
        "splits_listed": sorted(quotes.splits_listed),
        "months": quotes.months,
        "dated_by_close": quotes.dated_by_close,
        "predates_moments": quotes.predates_moments,
        "stale": {asset: list(map(str, closes)) for asset, closes in quotes.stale.items()},
        "currencies": dict(quotes.currencies),
        "mismatches": [each._replace(date=each.date.isoformat()) for each in quotes.mismatches],
        "from_returns": quotes.from_returns,
        "exempt": quotes.exempt,
        **{name: list(table.columns) for name, table in beside.items()},
    }
    columns = list(quotes.table.to_numpy().T)
    if quotes.dated:
        names.insert(0, _unused("date", names))
        columns.insert(0, quotes.table.index.to_numpy())
    for name, numbers in beside.items():
        if len(numbers.columns):
            # One column of lists, which no reader can take for more assets.
            rows = numbers.groupby(level=0).last().reindex(quotes.table.index).to_numpy(dtype=float)
            names.append(_unused(name, names))
            columns.append(pa.FixedSizeListArray.from_arrays(rows.ravel(), rows.shape[1]))
    table = pa.Table.from_arrays(columns, names=names, metadata={_KEY: json.dumps(about)})
    pq.write_table(table, path, use_dictionary=False, write_statistics=False, row_group_size=1 << 16)


def _unused(name: str, names: list[str]) -> str:
    while name in names:
        name += "_"
    return name


def read_snapshot(path: Path) -> Quotes | None:
    """The quotes, or None if this is some other file."""
    try:
        file = pq.ParquetFile(path)
    except OSError, pa.ArrowException:
        return None
    with file:
        stamp = (file.schema_arrow.metadata or {}).get(_KEY)
        if stamp is None:
            return None
        assets = sum(map(pa.types.is_floating, file.schema_arrow.types))
        limits.require_table(file.metadata.num_rows, assets)
        try:
            about = json.loads(stamp)
            if about["format_version"] > FORMAT_VERSION:
                raise DataError("a newer release saved it; upgrade online-portfolio")
            table: pd.DataFrame = file.read().to_pandas()
            if about["dated"]:
                table = table.set_index(table.columns[0]).rename_axis(None)
            traded = _pop_lists(table, about.get("traded"))
            volumes = _pop_lists(table, about.get("volumes"))
            return replace(_described(table.astype(float), about), traded=traded, volumes=volumes)
        except (OSError, pa.ArrowException, ValueError, LookupError, TypeError) as error:
            raise DataError(t"The saved prices in {path} cannot be read: {error}.") from None


def is_earlier_snapshot(path: Path) -> bool:
    """Whether these prices were saved before notes had kinds, when fewer moves were doubted."""
    try:
        stamp = (pq.read_schema(path).metadata or {}).get(_KEY)
    except OSError, pa.ArrowException:
        return False
    return stamp is not None and "cautions" not in json.loads(stamp)


def _pop_lists(table: pd.DataFrame, assets: list[str] | None) -> pd.DataFrame | None:
    """Take off the last column, if it holds a number for each of these assets."""
    if not assets:
        return None
    return pd.DataFrame(np.stack(table.pop(table.columns[-1]).tolist()), table.index, assets)


def _earlier_cautions(notes: list[str]) -> dict[str, Kind]:
    """Prices that were saved before notes had kinds have only their words to go by."""
    return {note: kind for note in notes for words, kind in _EARLIER_CAUTIONS.items() if words in note}


def _described(table: pd.DataFrame, about: dict[str, Any]) -> Quotes:
    mismatches = [Mismatch(*each) for each in about.get("mismatches", ())]
    kinds = about["cautions"] if "cautions" in about else _earlier_cautions(about["notes"])
    return Quotes(
        table,
        about["kind"],
        tuple(Caution(Kind(kinds[note]), note) if note in kinds else note for note in about["notes"]),
        about["periods_per_year"],
        adjusted=frozenset(about.get("adjusted", ())),
        splits_listed=frozenset(about.get("splits_listed", ())),
        months=about.get("months", 0),
        dated_by_close=about.get("dated_by_close", False),
        predates_moments=about.get("predates_moments", "months" not in about),
        stale={asset: pd.DatetimeIndex(closes) for asset, closes in about.get("stale", {}).items()},
        currencies=about.get("currencies", {}),
        mismatches=tuple(each._replace(date=pd.Timestamp(each.date)) for each in mismatches),
        from_returns=about.get("from_returns", False),
        exempt=about.get("exempt", True),  # one that does not say has lost the evidence that the gate needs
    )
