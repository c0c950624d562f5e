"""The one way to open a saved run folder, whichever command saved it."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from portfolio.errors import DataError, PortfolioError, SettingError
from portfolio.runs.files import inert
from portfolio.storage import FORMAT_VERSION


@dataclass(frozen=True)
class SavedRun:
    folder: Path
    summary: dict[str, Any]

    @classmethod
    def open(cls, folder: Path) -> SavedRun:
        path = folder / "summary.json"
        if not path.is_file():
            raise DataError(f"{folder} is not a saved run: it has no summary.json.")
        try:
            summary = dict(json.loads(path.read_bytes()))
            newer = summary.get("format_version", 0) > FORMAT_VERSION
        except ValueError, TypeError:
            raise DataError(f"{path} is damaged.") from None
        if newer:
            raise SettingError(f"{folder} was saved by a newer release. Upgrade online-portfolio.")
        return cls(folder, summary)

    @property
    def kind(self) -> str:
        """The first tunings and simulations state no `kind`, and are known by their keys."""
        summary = self.summary
        implied = "tune" if "picks" in summary else "simulate" if "horizons" in summary else "backtest"
        return str(summary.get("kind", implied))

    @property
    def rerun(self) -> str:
        """The command that runs it again."""
        command = "compare" if self.kind == "backtest" else self.kind
        return f"portfolio {command} {self.folder / 'run.toml'}"

    @contextmanager
    def checked(self) -> Iterator[None]:
        """Within it, a missing key or a value of the wrong kind means that the folder is damaged."""
        try:
            yield
        except PortfolioError:
            raise
        except (OSError, ValueError, LookupError, TypeError) as error:
            raise DataError(f"{self.folder} is damaged: {error!r}. Run it again.") from None

    def close(self, label: str) -> pd.Timestamp | int:
        """A date or a period's number, as the tables have it, from the summary's text for it."""
        return pd.Timestamp(label) if self._is_dated else int(str(label).rpartition(" ")[2])

    def table(self, name: str, text: str | None = None) -> pd.DataFrame:
        """A CSV file of numbers by close, up to the last one. `text` names a column that is not numbers."""
        path = self.folder / name
        try:
            table = _read_table(path, self._is_dated, text)
        except (OSError, ValueError) as error:
            raise DataError(t"{path} is missing or damaged: {error}") from None
        last = self.close(self.summary["data"]["end" if self._is_dated else "periods"])
        if table.index[-1] != last or not _ends_a_line(path):
            raise DataError(f"{path} is cut short. Run `{self.rerun}` again.")
        return table

    def columns(self, name: str, results: list[str]) -> pd.DataFrame:
        """A table with a column for each of these results."""
        table = self.table(name)
        if table.shape[1] != len(results):
            raise DataError(f"{self.folder / name} does not have a column for each result.")
        return table.set_axis(results, axis=1)

    def numbers(self, name: str, columns: slice) -> Any:
        """Columns of a CSV file by position, as users' names may repeat our own headings."""
        return pd.read_csv(self.folder / name).iloc[:, columns].to_numpy(dtype=float)

    @property
    def _is_dated(self) -> bool:
        return bool(self.summary["data"]["start"])


def _read_table(path: Path, dated: bool, text: str | None) -> pd.DataFrame:
    # Names are text, even `NA`, `1`, or an asset that is called `date` like the first column.
    header = pd.read_csv(path, header=None, nrows=1, dtype=str, na_filter=False).iloc[0].tolist()
    table = pd.read_csv(
        path, index_col=0, dtype={text: str} if text else None, keep_default_na=False, na_values=[""]
    ).set_axis(header[1:], axis=1)
    table = table.astype({column: float for column in table.columns if column != text})
    table.index = pd.to_datetime(table.index, format="ISO8601") if dated else table.index.astype(int)
    if table.empty or (text and text not in table.columns):
        raise ValueError("rows or columns are missing")
    return table.rename(columns=lambda name: name[1:] if inert(name[1:]) == name else name)


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"
