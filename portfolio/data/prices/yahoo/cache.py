"""One file for each ticker, always replaced whole: every dividend rescales all earlier adjusted closes."""

import gzip
import hashlib
import json
import re
import zlib
from pathlib import Path

import pandas as pd

from portfolio import storage
from portfolio.data.prices.yahoo.history import History, Unadjusted

FORMAT_VERSION = 3
_TIMES = ("complete_to", "fetched", "expires")


def folder() -> Path:
    return storage.cache_folder() / "yahoo"


def path_of(symbol: str) -> Path:
    """The digest keeps ^GSPC apart from _GSPC, and CON or NUL from naming a Windows device."""
    readable = re.sub(r"[^A-Za-z0-9]", "_", symbol)[:32]
    digest = hashlib.sha256(symbol.encode(errors="backslashreplace")).hexdigest()[:16]
    return folder() / f"{readable}-{digest}.json.gz"


def write(history: History) -> None:
    assert history.unadjusted is not None  # only downloads are written
    assert history.volumes is not None
    record = {
        "format": FORMAT_VERSION,
        "symbol": history.symbol,
        "currency": history.currency,
        "lacks_dividends": history.lacks_dividends,
        **{name: getattr(history, name).isoformat() for name in _TIMES},
        "dates": _iso_dates(history.closes),
        "closes": history.closes.tolist(),
        "unadjusted": {name: _stored(series) for name, series in vars(history.unadjusted).items()},
        "volumes": _stored(history.volumes),
    }
    with storage.replacing(path_of(history.symbol)) as scratch:
        # gzip is here for its checksum: a changed digit would otherwise still be valid JSON.
        scratch.write_bytes(gzip.compress(json.dumps(record).encode(), compresslevel=1))


def read(symbol: str) -> History | None:
    """The cached series, or None if it is absent, damaged or in an unknown format."""
    try:
        record = json.loads(gzip.decompress(path_of(symbol).read_bytes()))
        if (
            record["format"] not in (1, 2, FORMAT_VERSION)
            or record["symbol"] != symbol
            or not record["closes"]
        ):
            return None
        closes = _series(record["dates"], record["closes"])
        unadjusted = None
        if record["format"] >= 2:
            stored = record["unadjusted"]
            unadjusted = Unadjusted(**{name: _series(**stored[name]) for name in stored})
        volumes = _series(**record["volumes"]) if record["format"] >= 3 else None
        times = {name: pd.Timestamp(record[name]) for name in _TIMES}
        return History(
            symbol,
            closes,
            record["currency"],
            record["lacks_dividends"],
            unadjusted=unadjusted,
            volumes=volumes,
            **times,
        )
    except OSError, EOFError, zlib.error, ValueError, KeyError, TypeError:
        return None


def _stored(series: pd.Series) -> dict[str, list[str] | list[float]]:
    return {"dates": _iso_dates(series), "values": series.tolist()}


def _iso_dates(series: pd.Series) -> list[str]:
    return series.index.strftime("%Y-%m-%d").tolist()


def _series(dates: list[str], values: list[float]) -> pd.Series:
    return pd.Series(values, index=pd.to_datetime(dates, format="%Y-%m-%d").as_unit("ns"), dtype=float)
