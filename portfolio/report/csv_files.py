"""CSV output in which a user's text stays text."""

from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def inert(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    return f"'{text}" if text.startswith(_FORMULA_STARTS) else text


def write_csv(frame: pd.DataFrame, target: Path | BinaryIO) -> None:
    """The index, then the columns, with floats to full precision and blanks for NaN."""
    index = frame.index
    default = "date" if isinstance(index, pd.DatetimeIndex) else "period"
    names = [name or default for name in index.names] + list(frame.columns)
    columns = [index.get_level_values(level) for level in range(index.nlevels)] + [
        column for _, column in frame.items()
    ]
    table = pa.Table.from_arrays(
        [_array(column.to_numpy()) for column in columns], [inert(str(name)) for name in names]
    )
    pyarrow.csv.write_csv(table, target)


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
