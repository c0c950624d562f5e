"""A digest of all that a function's machine code is made from.

It is taken from the functions in memory, which are what numba compiles. A file may have been edited since it
was imported, and an edit to a comment or to another rule should compile nothing again.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_methods: defaultdict[str, list[Callable[..., Any]]] = defaultdict(list)


def follow(function: Callable[..., Any], *compiled_with: object) -> None:
    """Say what shapes a function's machine code, besides its own code."""
    function.compiled_with = compiled_with  # type: ignore[attr-defined]


def follow_method(method: Callable[..., Any]) -> None:
    """Say that compiled code may call this method. A caller names it without its class."""
    _methods[method.__name__].append(method)


def fingerprint(function: Callable[..., Any]) -> str:
    """Of its code, the kernels that it calls, and the constants that numba freezes into them."""
    return digest(*_Walk().function(function))


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


class _Walk:
    def __init__(self) -> None:
        self._seen: set[object] = set()

    def function(self, function: Any) -> Iterator[object]:
        if function in self._seen:
            return
        self._seen.add(function)
        names = sorted(set(_names(function.__code__)))
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        options = getattr(function, "compiled_with", None)
        for part in (function.__code__, function.__defaults__, options, *cells):
            yield from self._value(part, names)
        yield from self._named(function.__globals__, names)
        for name in names:
            yield from self._value(sorted(_methods.get(name, ()), key=_full_name), names)

    def _named(self, namespace: dict[str, Any], names: list[str]) -> Iterator[object]:
        for name in names:
            if name in namespace:
                yield from self._value(namespace[name], names)

    def _value(self, value: Any, names: list[str]) -> Iterator[object]:
        """`names` are those that the function at hand uses, for the attributes of a module."""
        match value:
            case _ if _is_dispatcher(value):
                yield from self.function(value.py_func)
            case CodeType():
                yield value.co_code, value.co_names, value.co_varnames, value.co_exceptiontable
                yield from self._value(value.co_consts, names)
            case FunctionType() if not _is_library(value.__module__):
                yield _full_name(value)
                yield from self.function(value)
            case ModuleType() if not _is_library(value.__name__):
                if (visit := (value, *names)) not in self._seen:
                    self._seen.add(visit)
                    yield from self._named(vars(value), names)
            case tuple() | list():
                yield len(value), getattr(value, "_fields", None)
                for item in value:
                    yield from self._value(item, names)
            case set() | frozenset():
                yield sorted(map(repr, value))
            case np.ndarray():
                yield value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
            case bool() | int() | float() | complex() | str() | bytes() | slice() | np.generic() | None:
                yield value
            case _:
                yield _full_name(value), getattr(value, "_fields", None)


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _is_dispatcher(value: object) -> bool:
    return type(value).__module__.startswith("numba.") and hasattr(value, "py_func")


def _is_library(module: str | None) -> bool:
    """Their versions stand for their code."""
    return str(module).partition(".")[0] in ("numpy", "numba", "math", "pandas", "scipy")


def _full_name(value: Any) -> str:
    named = value if hasattr(value, "__name__") else type(value)
    return f"{getattr(named, '__module__', '')}.{getattr(named, '__qualname__', named.__name__)}"
