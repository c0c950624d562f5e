"""An output folder that appears whole or not at all, and never replaces a file that it did not write."""

import datetime
import json
import os
import re
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from portfolio import storage
from portfolio.errors import DataError, SettingError
from portfolio.messages import Flag
from portfolio.runs.reading import SavedRun

MANIFEST = ".manifest.json"
_FINDER_FILE = ".DS_Store"  # macOS leaves one in each folder that it shows
_RESERVED_ON_WINDOWS = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def file_names(names: Iterable[str]) -> dict[str, str]:
    """For each name, one that is safe and distinct on every common file system."""
    chosen: dict[str, str] = {}
    for name in names:
        stem = re.sub(r"[^\w.=,+-]+", "_", name).strip("_").lstrip(".=+-").rstrip(".")[:50] or "run"
        options = storage.numbered(Path(f"_{stem}" if _RESERVED_ON_WINDOWS.fullmatch(stem) else stem))
        taken = {file.casefold() for file in chosen.values()}
        chosen[name] = next(path.name for path in options if path.name.casefold() not in taken)
    return chosen


def require_usable(folder: Path, kind: str = "backtest") -> None:
    """Refuse a folder unless it is new, empty, or an earlier run of this kind exactly as it was saved."""
    folder = folder.expanduser().resolve()
    if folder == Path.cwd() or folder in Path.cwd().parents or folder.is_file():
        raise SettingError(t"{Flag('--out', folder)} is a file or the working folder. Name a new folder.")
    if foreign := _foreign_file(folder):
        raise SettingError(
            t"{Flag('--out', folder)} holds {foreign}, which portfolio did not write or which has changed "
            t"since. Name a new or empty folder."
        )
    with suppress(DataError, FileNotFoundError):  # it is empty, or another run is replacing it
        if (earlier := SavedRun.open(folder).kind) != kind:
            raise SettingError(
                t"{Flag('--out', folder)} holds the results of {earlier}, not of {kind}. Name a new folder."
            )


def save_folder(
    where: storage.Folder, title: str, write: Callable[[Path], None], kind: str = "backtest"
) -> Path:
    """Have `write` fill a hidden folder, then move it into place. By default, a new one under results/."""
    folder = None if where is None else Path(where)
    if folder is not None:
        require_usable(folder, kind)
    stamp = f"{datetime.datetime.now():%Y-%m-%d_%H%M%S}_{file_names([title])[title]}"
    target = Path("results", stamp) if folder is None else folder.expanduser().resolve()
    scratch = target.with_name(f".{uuid4().hex}.partial")
    try:
        scratch.mkdir(parents=True)
        write(scratch)
        (scratch / MANIFEST).write_text(json.dumps(_stamps(scratch)), encoding="utf-8")
        if folder is None:
            return _move_to_new(scratch, target)
        _move_over(scratch, target, kind)
        return folder
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno else error
        raise SettingError(
            t"Could not save to {target}: {reason}. Choose another {Flag('--out')}, or use "
            t"{Flag('--no-save')}."
        ) from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _move_to_new(scratch: Path, wanted: Path) -> Path:
    targets = storage.numbered(wanted)
    while True:
        target = next(targets)
        try:
            return scratch.rename(target)
        except OSError:
            if not target.exists():
                raise


def _move_over(scratch: Path, target: Path, kind: str) -> None:
    set_aside = []
    for attempt in range(20):  # another run may be saving to the same folder
        try:
            scratch.rename(target)
            break
        except OSError:
            if attempt == 19:
                raise
            require_usable(target, kind)
            with suppress(FileNotFoundError):
                set_aside.append(target.rename(target.with_name(f".{uuid4().hex}.replaced")))
    for earlier in set_aside:
        shutil.rmtree(earlier, ignore_errors=True)


def _stamps(folder: Path) -> dict[str, list[int]]:
    files = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return {
        path.relative_to(folder).as_posix(): [(stat := path.lstat()).st_size, stat.st_mtime_ns]
        for path in files
        if path.name != _FINDER_FILE
    }


def _foreign_file(folder: Path) -> str | None:
    while True:
        try:
            identity = _identity(folder)
        except FileNotFoundError, NotADirectoryError:
            return None
        with suppress(FileNotFoundError):
            found = _first_unlisted(folder)
            if _identity(folder) == identity:  # else another run swapped the folder meanwhile
                return found


def _identity(folder: Path) -> tuple[int, int, bytes]:
    """More than its inode, which the next folder to be saved may be given again."""
    stat = folder.stat()
    manifest = b""
    with suppress(OSError):
        manifest = (folder / MANIFEST).read_bytes()
    return stat.st_ino, stat.st_ctime_ns, manifest


def _first_unlisted(folder: Path) -> str | None:
    if not (folder / MANIFEST).is_file():
        return next((path.name for path in folder.iterdir() if path.name != _FINDER_FILE), None)
    try:
        written = dict(json.loads((folder / MANIFEST).read_bytes()))
    except ValueError, TypeError:
        return MANIFEST
    return next(
        (name for name, stamp in _stamps(folder).items() if name != MANIFEST and written.get(name) != stamp),
        None,
    )
