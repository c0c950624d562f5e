"""How plain functions become machine code."""

import inspect
import threading
import types
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
from numba.core import event
from numba.extending import lower_builtin, overload_method, register_jitable, type_callable

from portfolio import parallel, progress
from portfolio.errors import SettingError
from portfolio.numerics import fingerprint, numba_internals

FUSE = frozenset({"contract", "nsz"})  # fused multiply-adds; NaN and infinity keep their meaning
_lock = threading.Lock()


def _options(fastmath: frozenset[str] = FUSE, allocates: bool = False) -> dict[str, Any]:
    # Without numba's allocator there is no reference counting, which otherwise dominates short loops.
    return {"fastmath": set(fastmath), "error_model": "numpy", "_nrt": allocates, "no_cfunc_wrapper": True}


def _helper_options(
    fastmath: frozenset[str] = FUSE, allocates: bool = False, checks_bounds: bool = False
) -> dict[str, Any]:
    # Inlined, because a call would copy the description of every array in a state.
    inlined = {"forceinline": True, "pipeline_class": numba_internals.HelperCompiler}
    return inlined | {"boundscheck": checks_bounds} | _options(fastmath, allocates)


def kernel_with[Function: Callable[..., Any]](
    fastmath: frozenset[str] = FUSE, *, allocates: bool = False, checks_bounds: bool = False
) -> Callable[[Function], Function]:
    """Mark a function that compiled code may call. From Python it stays a plain function."""

    def mark(function: Function) -> Function:
        function.is_kernel = True  # type: ignore[attr-defined]
        fingerprint.follow(function, fastmath, allocates, checks_bounds)
        return register_jitable(**_helper_options(fastmath, allocates, checks_bounds))(function)

    return mark


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """`kernel_with` at its defaults: arithmetic in the order written, and no new arrays."""
    return kernel_with()(function)


def users_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """A copy of a user's function, as a kernel. numba compiles a function only once, globals and all."""
    return kernel_with(frozenset(), allocates=True, checks_bounds=True)(_copy_of(function))


def _copy_of(function: Callable[..., Any]) -> Any:
    return types.FunctionType(
        function.__code__,
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )


def large_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel with machine code of its own, which all its callers share. It is compiled once, and kept."""

    def resolve(*given: Any) -> Any:
        takes = tuple(map(numba.types.unliteral, given))
        return _exported(function, takes).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        symbol = _symbol(function, signature.args)
        provide = partial(_exported, function, signature.args)
        return numba_internals.emit_call(context, builder, signature, arguments, symbol, provide)

    resolve.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda _: resolve)
    lower_builtin(function, numba.types.VarArg(numba.types.Any))(call)
    fingerprint.follow(function, "large")
    return function


def _symbol(function: Callable[..., Any], takes: tuple[Any, ...]) -> str:
    return f"{function.__module__}.{function.__qualname__}.{fingerprint.digest(takes)}"


def _exported(function: Callable[..., Any], takes: tuple[Any, ...]) -> Any:
    dispatcher = _shared_dispatcher(function)
    dispatcher.compile(takes)
    numba_internals.export(dispatcher.overloads[takes], _symbol(function, takes))
    return dispatcher.overloads[takes]


@cache
def _shared_dispatcher(function: Callable[..., Any]) -> Any:
    dispatcher = numba.njit(no_cpython_wrapper=True, **_options())(function)
    numba_internals.keep_on_disk(dispatcher, short_name(function))
    return dispatcher


def short_name(function: Callable[..., Any]) -> str:
    """For a function's symbol and its files."""
    return f"{str(function.__module__).rpartition('.')[2]}_{function.__qualname__}"


def kernel_method[Function: Callable[..., Any]](method: Function) -> Function:
    """A method of a NamedTuple that compiled code may call. Its class picks the code when compiling."""
    _allow_method(method.__name__, tuple(inspect.signature(method).parameters))
    fingerprint.follow_method(method)
    return method


@cache
def _allow_method(name: str, parameters: tuple[str, ...]) -> None:
    def of_its_class(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name)

    plain = inspect.Parameter.POSITIONAL_OR_KEYWORD
    of_its_class.__signature__ = inspect.Signature([inspect.Parameter(each, plain) for each in parameters])  # type: ignore[attr-defined]
    register = overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=_helper_options())
    register(of_its_class)


def view_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """A kernel that returns a view, which numba allows without its allocator only when inlined."""
    fingerprint.follow(function, "view")
    return register_jitable(inline="always", _nrt=True)(function)


class Compiled:
    """A function that is compiled, or loaded from disk, when it is first called with new types."""

    def __init__(
        self, function: Callable[..., Any], name: str, *, allocates: bool = False, keep: bool = True
    ):
        self._function = function
        self._name = name
        self._allocates = allocates
        self._keep = keep
        self._dispatcher: Any = None

    def __call__(self, *arguments: Any) -> Any:
        if self._dispatcher is None:
            with _lock:
                self._dispatcher = self._dispatcher or self._new_dispatcher()
        return self._dispatcher(*arguments)

    def _new_dispatcher(self) -> Any:
        if numba.config.DISABLE_JIT:
            raise SettingError(
                "The engine needs numba's compiler: unset NUMBA_DISABLE_JIT. "
                "To debug a rule as plain Python, use portfolio.Stepper(..., interpret=True)."
            )
        function = _copy_of(self._function)
        function.__qualname__ = self._name  # closures of one function must not share a symbol or a file
        dispatcher = numba.njit(nogil=True, **_options(allocates=self._allocates))(function)
        if self._keep:
            numba_internals.keep_on_disk(dispatcher, self._name)
        return dispatcher


def compiled(function: Callable[..., Any]) -> Compiled:
    """An entry point from Python into kernels."""
    return Compiled(function, short_name(function))


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not str(started.data["dispatcher"].py_func.__module__).startswith("portfolio."):
            return
        parallel.checkpoint()
        if not self.announced:
            self.announced = True
            progress.say("Compiling for this machine; this takes a few seconds on first use.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
