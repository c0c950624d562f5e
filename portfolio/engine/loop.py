"""The one day loop. It shows a strategy each period only after taking its weights for it."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.extending import overload

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import Compiled, compiled, view_kernel
from portfolio.numerics.vectors import copy, plus, scale

Loop = Callable[[Any, Floats, int, Floats, Floats, Ints], None]
SIMPLEX_TOLERANCE = 1e-6

_compiled_loops: dict[tuple[Callable[..., Any], bool], Loop] = {}
_lock = threading.Lock()


def _day_loop(update: Callable[..., Any], reveal: Callable[..., Floats], store: Callable[..., None]) -> Loop:
    def loop(state: Any, table: Floats, start: int, weights: Floats, targets: Floats, cursor: Ints) -> None:
        for row in range(len(targets)):
            cursor[0] = row
            adopt(weights, update(state, reveal(table, start + row), weights))
            store(targets[row], weights)

    return loop


def loop_for(update: Callable[..., Any], rereads_history: bool, *, interpret: bool = False) -> Loop:
    """The loop around this update: compiled if the update is a kernel, else plain Python."""
    reveal = _past if rereads_history else _latest
    if interpret or not getattr(update, "is_kernel", False):
        # A view would expose the whole table through `.base`.
        return _day_loop(update, lambda table, period: reveal(table, period).copy(), np.copyto)
    with _lock:
        if (update, rereads_history) not in _compiled_loops:
            ours = str(update.__module__).startswith("portfolio.")
            loop = _day_loop(update, reveal, copy)
            name = f"{str(update.__module__).rpartition('.')[2]}_{update.__qualname__}"
            # Only our own sources are watched for edits, so only our own loops are kept on disk.
            _compiled_loops[update, rereads_history] = Compiled(loop, name, allocates=not ours, keep=ours)
        return _compiled_loops[update, rereads_history]


@view_kernel
def _latest(table: Floats, period: int) -> Floats:
    return table[period]


@view_kernel
def _past(table: Floats, period: int) -> Floats:
    return table[: period + 1]


def adopt(weights: Floats, returned: Any) -> None:
    """An update may return the next weights instead of writing them."""
    if returned is not None:
        if np.shape(returned) != weights.shape:
            raise ValueError(f"update returned shape {np.shape(returned)}, not one weight for each asset")
        weights[:] = returned


@overload(adopt, strict=False)  # type: ignore[untyped-decorator]
def _compiled_adopt(weights: Any, returned: Any) -> Callable[..., None]:
    def take(weights: Floats, returned: Floats) -> None:
        if returned is not None:
            if len(returned) != len(weights):
                raise ValueError("update did not return one weight for each asset")
            copy(weights, returned)

    return (lambda weights, returned: None) if returned is types.none else take


@compiled
def first_off_simplex(targets: Floats) -> int:
    """The first row that is not a portfolio, or -1. Rows that are off only by rounding are mended."""
    for row in range(len(targets)):
        weights, mass, negative = targets[row], 0.0, 0.0
        for i in range(len(weights)):
            mass = plus(mass, weights[i])
            negative = plus(negative, abs(weights[i]) - weights[i])
        if not (abs(mass - 1.0) <= SIMPLEX_TOLERANCE and negative <= SIMPLEX_TOLERANCE):
            return row
        if negative > 0.0 or abs(mass - 1.0) > 1e-14:
            for i in range(len(weights)):
                weights[i] = max(weights[i], 0.0)
            scale(weights, 1.0 / (mass + negative / 2.0))
    return -1
