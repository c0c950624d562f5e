"""The value of an option that names a table, before it is read and after."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Unread:
    """`data.terms` reads it into a `SideTable`."""

    role: str  # signals, rates, deposits, groups, universe or costs
    source: Any  # a path, or a table from Python


@dataclass(frozen=True, eq=False)
class SideTable:
    """A table with bytes that read back to it, which a saved run keeps."""

    name: str  # the file's name, without folders
    content: bytes
    table: pd.DataFrame  # if dated, floats under sorted, unique dates, with NaN for blanks

    def __str__(self) -> str:
        return self.name
