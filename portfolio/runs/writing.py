"""The one way to save a run folder: its own files, a summary.json, and a run.toml with all that it names."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa

from portfolio import parallel, progress
from portfolio.data.quotes import Quotes
from portfolio.data.snapshot import write_snapshot
from portfolio.runs.files import strict_json, write_csv
from portfolio.runs.folders import save_folder
from portfolio.runs.record import Record
from portfolio.storage import Folder

type Files = Mapping[str, pd.DataFrame | Quotes | bytes | str]  # by path within the folder


class Contents(NamedTuple):
    kind: str  # backtest, tune, simulate or study
    title: str  # for the name of a new folder
    summary: Mapping[str, Any]
    record: Record
    parts: Sequence[Callable[[], Files]]  # each is made when its turn comes, as tables of weights are large
    jobs: int | None = None


def save(contents: Contents, where: Folder) -> Path:
    return save_folder(where, contents.title, partial(_fill, contents), contents.kind)


def _fill(contents: Contents, folder: Path) -> None:
    parts = [
        *contents.parts,
        contents.record.files,
        lambda: {"summary.json": strict_json(contents.summary) + "\n"},
    ]
    pa.default_memory_pool().release_unused()  # Arrow keeps the room in which it read the prices
    threads = min(parallel.cores(contents.jobs), 2)  # each may hold a whole table of weights
    with progress.task("Saving", len(parts)) as advance:
        for _ in parallel.each_answer(_write_part, folder, parts, threads):
            advance(1)


def _write_part(folder: Path, part: Callable[[], Files]) -> None:
    for name, content in part().items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            write_csv(content, path)
        elif isinstance(content, Quotes):
            write_snapshot(content, path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    pa.default_memory_pool().release_unused()
