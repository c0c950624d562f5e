"""Ctrl-C, remembered: an exception that is raised in an import or a callback may be swallowed or changed."""

import sys

_happened = False


def handle(*_: object) -> None:
    """The command's signal handler."""
    global _happened
    _happened = True
    sys.unraisablehook = lambda _: None  # where it is swallowed, Python would print a traceback
    raise KeyboardInterrupt


def happened() -> bool:
    return _happened
