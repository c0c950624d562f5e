"""The marks that say which plain functions may become machine code, and the choice of whether they do.

numba is imported only when the first of them is compiled or loaded, by `machine_code.py`.
"""

import os
import threading
from collections.abc import Callable
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np

from portfolio.arrays import Floats, frozen
from portfolio.numerics import fingerprint

FUSE = frozenset({"contract", "nsz"})  # fused multiply-adds; NaN and infinity keep their meaning


class Mark(NamedTuple):
    kind: str  # a key of `machine_code.REGISTER`
    function: Callable[..., Any]
    options: tuple[Any, ...]


_unregistered: list[Mark] = []
_lock = threading.Lock()
_interprets = os.environ.get("NUMBA_DISABLE_JIT", "0") not in ("", "0")


def interpret() -> None:
    """From now on, run all kernels as the plain Python that they are."""
    global _interprets
    _interprets = True


def is_interpreting() -> bool:
    return _interprets


def _marked[Function: Callable[..., Any]](kind: str, function: Function, *options: Any) -> Function:
    fingerprint.follow(function, kind, *options)
    _unregistered.append(Mark(kind, function, options))
    return function


def kernel_with[Function: Callable[..., Any]](
    fastmath: frozenset[str] = FUSE, *, allocates: bool = False, checks_bounds: bool = False
) -> Callable[[Function], Function]:
    """Mark a function that compiled code may call. From Python it stays a plain function."""

    def mark(function: Function) -> Function:
        function.is_kernel = True  # type: ignore[attr-defined]
        return _marked("inlined", function, fastmath, allocates, checks_bounds)

    return mark


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """`kernel_with` at its defaults: arithmetic in the order written, and no new arrays."""
    return kernel_with()(function)


def large_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel with machine code of its own, which all its callers share. It is compiled once, and kept."""
    return _marked("shared", function, short_name(function), FUSE)


def kernel_method[Function: Callable[..., Any]](method: Function) -> Function:
    """A method of a NamedTuple that compiled code may call. Its class picks the code when compiling."""
    fingerprint.follow_method(method)
    return _marked("method", method, FUSE)


def view_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that returns a view, which numba allows without its allocator only when inlined."""
    return _marked("view", function)


def compiled_as[Function: Callable[..., Any]](choose: Callable[..., Any]) -> Callable[[Function], Function]:
    """For a function that numba cannot compile. `choose` gives one that it can, from the types."""
    return lambda function: _marked("overloaded", function, choose)


def read_only(table: Floats) -> Floats:
    """`frozen`, for kernels. To numba a writable table is of another type, with code of its own."""
    return frozen(table)


_marked("read_only", read_only)


def users_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of a user's function, as a kernel. numba compiles a function only once, globals and all."""
    return kernel_with(frozenset(), allocates=True, checks_bounds=True)(_copy_of(function))


class Compiled:
    """A function that is compiled, or loaded from disk, when it is first called with new types."""

    def __init__(
        self, function: Callable[..., Any], name: str, *, allocates: bool = False, keep: bool = True
    ) -> None:
        self._function = function
        self._name = name
        self._allocates = allocates
        self._keep = keep
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if _interprets:
            with np.errstate(all="ignore"):  # machine code gives infinity or NaN without a word
                return self._function(*arguments)
        if self._dispatcher is None:
            with _lock:
                self._dispatcher = self._dispatcher or self._new_dispatcher()
        return self._dispatcher(*arguments)

    def _new_dispatcher(self) -> Any:
        from portfolio.numerics import machine_code

        while _unregistered:
            mark = _unregistered.pop()
            machine_code.REGISTER[mark.kind](mark.function, *mark.options)
        function = _copy_of(self._function)
        function.__qualname__ = self._name  # closures of one function must not share a symbol or a file
        return machine_code.entry_point(function, FUSE, allocates=self._allocates, keep=self._keep)


def compiled(function: Callable[..., Any]) -> Compiled:
    """An entry point from Python into kernels."""
    return Compiled(function, short_name(function))


def short_name(function: Callable[..., Any]) -> str:
    """For a function's symbol and its files."""
    return f"{str(function.__module__).rpartition('.')[2]}_{function.__qualname__}"


def _copy_of(function: Callable[..., Any]) -> Any:
    return FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
