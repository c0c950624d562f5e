"""CSV in which a user's text stays text, and strict JSON."""

import json
import math
from collections.abc import Mapping
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from portfolio import parallel
from portfolio.arrays import Floats

_BLOCK_CELLS = 1 << 18
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def write_csv(frame: pd.DataFrame, target: Path | BinaryIO) -> None:
    """The index, then the columns of numbers, to full precision and blanks for NaN."""
    index = frame.index
    default = "date" if isinstance(index, pd.DatetimeIndex) else "period"
    names = [name or default for name in index.names] + list(frame.columns)
    levels = [_array(index.get_level_values(level).to_numpy()) for level in range(index.nlevels)]
    names = [inert(str(name)) for name in names]
    schema = pa.schema(
        zip(names, [level.type for level in levels] + [pa.float64()] * frame.shape[1], strict=True)
    )
    values = frame.to_numpy(dtype=float)
    step = max(_BLOCK_CELLS // frame.shape[1], 1)
    with target.open("wb") if isinstance(target, Path) else nullcontext(target) as file:
        pyarrow.csv.write_csv(schema.empty_table(), file)
        for first in range(0, len(values), step):
            parallel.checkpoint()
            labels = [level[first : first + step] for level in levels]
            file.write(_lines(labels, values[first : first + step]))


def _lines(labels: list[pa.Array], values: Floats) -> bytes | pa.Buffer:
    """Spelling numbers is most of the work of saving, and fixed weights need it for one row only."""
    has_text = any(pa.types.is_string(level.type) for level in labels)  # which may hold a line break
    if not has_text and (values == values[0]).all():
        row = _spelled(_columns(values[:1])).to_pybytes()
        return _spelled(labels).to_pybytes().replace(b"\n", b"," + row)
    return _spelled(labels + _columns(values))


def _columns(values: Floats) -> list[pa.Array]:
    """Slices of one array, since making each on its own would wait for the GIL each time."""
    flat = pa.array(values.ravel(order="F"), from_pandas=True)
    return [flat.slice(start, len(values)) for start in range(0, len(flat), len(values))]


def _spelled(columns: list[pa.Array]) -> pa.Buffer:
    text = pa.BufferOutputStream()
    batch = pa.record_batch(columns, names=[""] * len(columns))
    pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
    return text.getvalue()


def _array(values: Any) -> pa.Array:
    if values.dtype.kind == "M":
        for unit in ("D", "s"):
            if ((coarse := values.astype(f"M8[{unit}]")) == values).all():
                return pa.array(coarse)
    if values.dtype.kind == "O":
        return pa.array(
            [inert(value) if isinstance(value, str) else str(value) for value in values], pa.string()
        )
    return pa.array(values, from_pandas=True)


def strict_json(content: Any) -> str:
    """JSON with null for NaN and infinity."""
    return json.dumps(_plain(content), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(part) for part in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, str | int) else str(value)
