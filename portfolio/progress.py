"""Progress on stderr: only on a terminal, and only for work that lasts."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

QUIET_SECONDS = 1.0
_display: Progress | None = None


def say(message: str) -> None:
    """Print one line of news on stderr. The work goes on if nobody is listening."""
    with suppress(BrokenPipeError):
        print(message, file=sys.stderr, flush=True)


@contextmanager
def quiet_log(name: str) -> Iterator[None]:
    """Silence a library whose failures we report ourselves, unless the user has set it to DEBUG."""
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(level if level == logging.DEBUG else logging.CRITICAL)
    try:
        yield
    finally:
        logger.setLevel(level)


@contextmanager
def task(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Show a bar while the block runs; yields the function that advances it."""
    on_terminal = sys.stderr is not None and sys.stderr.isatty()
    if not on_terminal or (_display is None and threading.current_thread() is not threading.main_thread()):
        yield lambda steps: None
        return
    with _shared_display() as display:
        bar = display.add_task(description, total=total)
        try:
            yield lambda steps: display.advance(bar, steps)
        finally:
            display.remove_task(bar)


@contextmanager
def _shared_display() -> Iterator[Progress]:
    """The outermost task owns the display, and nested ones add their bars to it."""
    global _display
    if _display is not None:
        yield _display
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    _display = display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    timer = threading.Timer(QUIET_SECONDS, display.start)
    timer.start()
    try:
        yield display
    finally:
        timer.cancel()
        timer.join()
        if display.live.is_started:
            display.stop()
        _display = None
