"""Ctrl-C, remembered: an exception that is raised in an import or a callback may be swallowed or changed."""

import sys
from types import FrameType

_happened = False


def handle(number: int, frame: FrameType | None) -> None:
    """The command's signal handler."""
    global _happened
    _happened = True
    sys.unraisablehook = lambda _: None  # where it is swallowed, Python would print a traceback
    while frame is not None:
        if frame.f_globals.get("__name__", "").startswith("llvmlite."):
            return  # a failed callback would crash LLVM, so `parallel.checkpoint` stops the work
        frame = frame.f_back
    raise KeyboardInterrupt


def happened() -> bool:
    return _happened
