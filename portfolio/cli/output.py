"""Results to stdout, and everything else to stderr."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import click

from portfolio import progress, storage
from portfolio.errors import SettingError, printable
from portfolio.messages import Flag


@contextmanager
def working(description: str, saving: Mapping[str, Any] | None = None) -> Iterator[None]:
    """Check where the result will go, then show progress. What a user's code prints goes to stderr."""
    if saving and "out" in saving:
        from portfolio.runs.folders import require_usable

        if "no_save" in saving:
            raise click.UsageError("Give --out or --no-save, not both.")
        command = str(click.get_current_context().command.name)
        require_usable(saving["out"], "backtest" if command == "compare" else command)
    with progress.task(description), redirect_stdout(sys.stderr):
        yield


def print_notes(notes: Iterable[str]) -> None:
    for note in notes:
        progress.say(f"Note: {printable(note)}")


def print_result(summary: Mapping[str, Any], as_json: bool, as_tables: Callable[[Any], None]) -> None:
    """`as_tables` is given the module that prints tables, which loads only if it is needed."""
    if as_json:
        from portfolio.runs.files import strict_json

        print(strict_json(summary))
    else:
        from portfolio.report import terminal

        as_tables(terminal)
    sys.stdout.flush()


def finish(
    result: Any,
    saving: Mapping[str, Any],
    summary: Mapping[str, Any],
    as_json: bool,
    as_tables: Callable[[Any], None],
) -> None:
    """Print, then save: a failed save does not lose the figures, nor a closed pipe the files."""
    try:
        print_result(summary, as_json, as_tables)
    finally:
        if "no_save" not in saving:
            with working("Writing the results"):
                folder = result.save(saving.get("out"))
            progress.say(f"Saved in {folder}")


def require_new_file(path: Path | None, option: str) -> None:
    if path and path.exists():
        raise SettingError(t"{Flag(option, path)} already exists. Name a new file, or remove that one.")


def save_table(table: Any, path: Path) -> None:
    from portfolio.runs.files import write_csv

    with storage.replacing(path) as scratch:
        write_csv(table, scratch)
