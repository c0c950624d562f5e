"""Telling numba about the functions that `compiler.py` has marked."""

import inspect
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numba
from numba.core import event
from numba.core.imputils import impl_ret_borrowed
from numba.extending import lower_builtin, overload, overload_method, register_jitable, type_callable

from portfolio import parallel, process, progress
from portfolio.numerics import fingerprint, numba_internals

type Function = Callable[..., Any]


def entry_point(function: Function, fastmath: frozenset[str], *, allocates: bool, keep: bool) -> Any:
    dispatcher = numba.njit(nogil=True, **_options(fastmath, allocates))(function)
    if keep:
        numba_internals.keep_on_disk(dispatcher, function.__qualname__)
    return dispatcher


def _options(fastmath: frozenset[str], allocates: bool = False) -> dict[str, Any]:
    # Without numba's allocator there is no reference counting, which otherwise dominates short loops.
    return {"fastmath": set(fastmath), "error_model": "numpy", "_nrt": allocates, "no_cfunc_wrapper": True}


def _helper_options(
    fastmath: frozenset[str], allocates: bool = False, checks_bounds: bool = False
) -> dict[str, Any]:
    # Inlined, because a call would copy the description of every array in a state.
    inlined = {"forceinline": True, "pipeline_class": numba_internals.HelperCompiler}
    return inlined | {"boundscheck": checks_bounds} | _options(fastmath, allocates)


def _register_inlined(
    function: Function, fastmath: frozenset[str], allocates: bool, checks_bounds: bool
) -> None:
    register_jitable(**_helper_options(fastmath, allocates, checks_bounds))(function)


def _register_shared(function: Function, name: str, fastmath: frozenset[str]) -> None:
    exported = partial(_exported, function, name, fastmath)

    def resolve(*given: Any) -> Any:
        return exported(tuple(map(numba.types.unliteral, given))).signature

    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        symbol = _symbol(function, signature.args)
        provide = partial(exported, signature.args)
        return numba_internals.emit_call(context, builder, signature, arguments, symbol, provide)

    resolve.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda _: resolve)
    lower_builtin(function, numba.types.VarArg(numba.types.Any))(call)


def _symbol(function: Function, takes: tuple[Any, ...]) -> str:
    return f"{function.__module__}.{function.__qualname__}.{fingerprint.digest(takes)}"


def _exported(function: Function, name: str, fastmath: frozenset[str], takes: tuple[Any, ...]) -> Any:
    dispatcher = _shared_dispatcher(function, name, fastmath)
    dispatcher.compile(takes)
    numba_internals.export(dispatcher.overloads[takes], _symbol(function, takes))
    return dispatcher.overloads[takes]


@cache
def _shared_dispatcher(function: Function, name: str, fastmath: frozenset[str]) -> Any:
    dispatcher = numba.njit(no_cpython_wrapper=True, **_options(fastmath))(function)
    numba_internals.keep_on_disk(dispatcher, name)
    return dispatcher


def _register_method(method: Function, fastmath: frozenset[str]) -> None:
    _allow_method(method.__name__, tuple(inspect.signature(method).parameters), fastmath)


@cache
def _allow_method(name: str, parameters: tuple[str, ...], fastmath: frozenset[str]) -> None:
    def of_its_class(self: Any, *arguments: Any) -> Any:
        return getattr(self.instance_class, name)

    plain = inspect.Parameter.POSITIONAL_OR_KEYWORD
    of_its_class.__signature__ = inspect.Signature([inspect.Parameter(each, plain) for each in parameters])  # type: ignore[attr-defined]
    options = _helper_options(fastmath)
    overload_method(numba.types.BaseNamedTuple, name, strict=False, jit_options=options)(of_its_class)


def _register_view(function: Function) -> None:
    register_jitable(inline="always", _nrt=True)(function)


def _register_overloaded(function: Function, choose: Function) -> None:
    overload(function, strict=False)(choose)


def _register_read_only(function: Function) -> None:
    def same_memory(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return impl_ret_borrowed(context, builder, signature.return_type, arguments[0])

    type_callable(function)(lambda _: lambda table: table.copy(readonly=True))
    lower_builtin(function, numba.types.Array)(same_memory)


REGISTER: dict[str, Callable[..., None]] = {
    "inlined": _register_inlined,
    "shared": _register_shared,
    "method": _register_method,
    "view": _register_view,
    "overloaded": _register_overloaded,
    "read_only": _register_read_only,
}


class _Announcer(event.Listener):  # type: ignore[misc]
    announced = False

    def on_start(self, started: Any) -> None:
        if not str(started.data["dispatcher"].py_func.__module__).startswith("portfolio."):
            return
        parallel.checkpoint()
        if numba_internals.is_kept(started.data["dispatcher"]):
            while process.before_compiling:
                process.before_compiling.pop()()
        if not self.announced:
            self.announced = True
            progress.say("Compiling for this machine; this takes a few seconds on first use.")

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _Announcer())
