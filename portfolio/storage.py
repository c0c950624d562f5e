"""The cache folder, and writing a file so that it appears whole or not at all."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

import platformdirs

FORMAT_VERSION = 1  # of configs and run folders

type Folder = str | os.PathLike[str] | None  # where to save; None for a new folder


def cache_folder() -> Path:
    """Where downloads are kept."""
    return Path(os.environ.get("PORTFOLIO_CACHE") or platformdirs.user_cache_dir("online-portfolio"))


def numbered(path: Path, suffix: str = "") -> Iterator[Path]:
    """`path`, then the same with -2, -3 and so on before its `suffix`."""
    yield path
    for number in itertools.count(2):
        yield path.with_name(f"{path.name.removesuffix(suffix)}-{number}{suffix}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write; it takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid4().hex}.partial")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
