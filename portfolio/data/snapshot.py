"""The copy of its quotes that a saved run keeps: Parquet, read back bit for bit with no guessing."""

import json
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


def write_snapshot(quotes: Quotes, path: Path) -> None:
    """One column for each asset, after a column of dates if there are any, and before the traded closes."""
    names = list(quotes.table.columns)
    traded = pd.DataFrame() if quotes.traded is None else quotes.traded.filter(items=names)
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
        "stale": {asset: list(map(str, closes)) for asset, closes in quotes.stale.items()},
        "currencies": dict(quotes.currencies),
        "mismatches": [each._replace(date=each.date.isoformat()) for each in quotes.mismatches],
        "from_returns": quotes.from_returns,
        "exempt": quotes.exempt,
        "traded": list(traded.columns),
    }
    columns = list(quotes.table.to_numpy().T)
    if quotes.dated:
        names.insert(0, _unused("date", names))
        columns.insert(0, quotes.table.index.to_numpy())
    if len(traded.columns):
        # One column of lists, which no reader can take for more assets.
        closes = traded.groupby(level=0).last().reindex(quotes.table.index).to_numpy(dtype=float)
        names.append(_unused("traded", names))
        columns.append(pa.FixedSizeListArray.from_arrays(closes.ravel(), closes.shape[1]))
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
            traded = None
            if about.get("traded"):
                closes = np.stack(table.pop(table.columns[-1]).tolist())
                traded = pd.DataFrame(closes, table.index, about["traded"])
            return _described(table.astype(float), traded, about)
        except (OSError, pa.ArrowException, ValueError, LookupError, TypeError) as error:
            raise DataError(t"The saved prices in {path} cannot be read: {error}.") from None


def _described(table: pd.DataFrame, traded: pd.DataFrame | None, about: dict[str, Any]) -> Quotes:
    mismatches = [Mismatch(*each) for each in about.get("mismatches", ())]
    kinds = about.get("cautions", {})
    return Quotes(
        table,
        about["kind"],
        tuple(Caution(Kind(kinds[note]), note) if note in kinds else note for note in about["notes"]),
        about["periods_per_year"],
        adjusted=frozenset(about.get("adjusted", ())),
        splits_listed=frozenset(about.get("splits_listed", ())),
        months=about.get("months", 0),
        stale={asset: pd.DatetimeIndex(closes) for asset, closes in about.get("stale", {}).items()},
        currencies=about.get("currencies", {}),
        traded=traded,
        mismatches=tuple(each._replace(date=pd.Timestamp(each.date)) for each in mismatches),
        from_returns=about.get("from_returns", False),
        exempt=about.get("exempt", True),  # one that does not say has lost the evidence that the gate needs
    )
