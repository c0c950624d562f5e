"""A writable table as a read-only one. To numba they are two types, and a solver is compiled for each."""

from typing import Any

from numba import types
from numba.core.imputils import impl_ret_borrowed
from numba.extending import lower_builtin, type_callable

from portfolio.arrays import Floats, frozen


def read_only(table: Floats) -> Floats:
    """`frozen`, for kernels: the same memory, with the type of a market's table."""
    return frozen(table)


@type_callable(read_only)  # type: ignore[untyped-decorator]
def _type(context: Any) -> Any:
    return lambda table: table.copy(readonly=True)


@lower_builtin(read_only, types.Array)  # type: ignore[untyped-decorator]
def _same_memory(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return impl_ret_borrowed(context, builder, signature.return_type, arguments[0])
