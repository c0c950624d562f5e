"""How plain functions become machine code, and how that code is kept between runs."""

import hashlib
import inspect
import threading
import types
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import overload_method, register_jitable

from portfolio import parallel, progress
from portfolio.errors import SettingError

Function = TypeVar("Function", bound=Callable[..., Any])

FUSE = frozenset({"contract", "nsz"})  # fused multiply-adds; NaN and infinity keep their meaning
_ABOVE_THE_KERNELS = ("cli", "report", "config", "analysis")
_lock = threading.RLock()


def _options(fastmath: frozenset[str] = FUSE, allocates: bool = False) -> dict[str, Any]:
    # Without numba's allocator there is no reference counting, which otherwise dominates short loops.
    return {"fastmath": set(fastmath), "error_model": "numpy", "_nrt": allocates, "no_cfunc_wrapper": True}


class _HelperLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        """Left to the entry point. numba would optimise a helper again at every level of calls above it."""


class _HelperCompiler(Compiler):  # type: ignore[misc]
    def define_pipelines(self) -> Any:
        self.state.library = _HelperLibrary(self.state.targetctx.codegen(), "helper")
        self.state.library.enable_object_caching()
        return super().define_pipelines()


def _helper_options(
    fastmath: frozenset[str] = FUSE, allocates: bool = False, checks_bounds: bool = False
) -> dict[str, Any]:
    # Inlined, because a call would copy the description of every array in a state.
    inlined = {"forceinline": True, "boundscheck": checks_bounds, "pipeline_class": _HelperCompiler}
    return inlined | _options(fastmath, allocates)


def kernel_with(
    fastmath: frozenset[str] = FUSE, *, allocates: bool = False, checks_bounds: bool = False
) -> Callable[[Function], Function]:
    """Mark a function that compiled code may call. From Python it stays a plain function."""

    def mark(function: Function) -> Function:
        function.is_kernel = True  # type: ignore[attr-defined]
        return register_jitable(**_helper_options(fastmath, allocates, checks_bounds))(function)

    return mark


def kernel(function: Function) -> Function:
    """`kernel_with` at its defaults: arithmetic in the order written, and no new arrays."""
    return kernel_with()(function)


def large_kernel(function: Function) -> Function:
    """A kernel that is called and not inlined, as a copy for each caller would take long to compile.

    It is optimised by itself: in the process that compiles it, this first copy is the one that runs.
    """
    return register_jitable(**_options())(function)


def kernel_method(method: Function) -> Function:
    """A method of a NamedTuple that compiled code may call. Its class picks the code when compiling."""
    _allow_method(method.__name__, tuple(inspect.signature(method).parameters))
    return method


@cache
def _allow_method(name: str, parameters: tuple[str, ...]) -> None:
    def of_its_class(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name)

    plain = inspect.Parameter.POSITIONAL_OR_KEYWORD
    of_its_class.__signature__ = inspect.Signature([inspect.Parameter(each, plain) for each in parameters])  # type: ignore[attr-defined]
    register = overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=_helper_options())
    register(of_its_class)


def view_kernel(function: Function) -> Function:
    """A kernel that returns a view, which numba allows without its allocator only when inlined."""
    return register_jitable(inline="always", _nrt=True)(function)


class Compiled:
    """A function that is compiled, or loaded from numba's disk cache, when it is first called."""

    def __init__(
        self, function: Callable[..., Any], name: str, *, allocates: bool = False, keep: bool = True
    ):
        self._function, self._name, self._allocates, self._keep = function, name, allocates, keep
        self.dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if self.dispatcher is None:
            with _lock:
                if self.dispatcher is None:
                    self.dispatcher = self._load(tuple(map(numba.typeof, arguments)))
        return self.dispatcher(*arguments)

    def _load(self, signature: tuple[Any, ...]) -> Any:
        if numba.config.DISABLE_JIT:
            raise SettingError(
                "The engine needs numba's compiler: unset NUMBA_DISABLE_JIT. "
                "To debug a rule as plain Python, use portfolio.Stepper(..., interpret=True)."
            )
        source = self._function
        function = types.FunctionType(source.__code__, source.__globals__, closure=source.__closure__)
        # numba names its cache files after the function, and misses edits to helpers in other files.
        digest = hashlib.sha256(f"{_source_digest()}{signature}".encode()).hexdigest()[:12]
        function.__qualname__ = f"{self._name}_{digest}"
        dispatcher = numba.njit(nogil=True, **_options(allocates=self._allocates))(function)
        if self._keep:
            with suppress(RuntimeError):  # no writable folder: compile in memory
                dispatcher.enable_caching()
        with event.install_listener("numba:compile", _announcer):
            try:
                dispatcher.compile(signature)
            except numba.NumbaError:
                raise
            except Exception:
                # Code that could not be saved is still usable; a damaged cache is emptied and refilled.
                if not dispatcher.signatures:
                    dispatcher.recompile()
                    dispatcher.compile(signature)
        return dispatcher


def compiled(function: Callable[..., Any]) -> Compiled:
    """An entry point from Python into kernels."""
    return Compiled(function, function.__name__)


@cache
def _source_digest() -> str:
    """Of every file that a kernel could import, since numba freezes the constants that it finds there."""
    digest, root = hashlib.sha256(), Path(__file__).parents[1]
    for path in sorted(root.rglob("*.py")):
        if path.relative_to(root).parts[0] not in _ABOVE_THE_KERNELS:
            digest.update(path.read_bytes())
    return digest.hexdigest()


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, _: object) -> None:
        parallel.checkpoint()
        if not self.announced:
            self.announced = True
            progress.say("Compiling for this machine; this takes a few seconds on first use.")

    def on_end(self, _: object) -> None:
        pass


_announcer = _Announcer()
