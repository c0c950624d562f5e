"""Names for the array types that pass between the layers."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Codes: TypeAlias = NDArray[np.int8]
Flags: TypeAlias = NDArray[np.bool_]


def frozen(array: Floats) -> Floats:
    """A read-only, row-major view: the one array type that kernels are compiled for."""
    view = np.ascontiguousarray(array, dtype=np.float64).view()
    view.flags.writeable = False
    return view


def aligned_zeros(rows: int, columns: int) -> Floats:
    """Zeros with rows padded to whole cache lines, so that no vector load straddles two."""
    width = -(-columns // 8) * 8
    cells = np.zeros(rows * width + 8)
    start = -cells.ctypes.data % 64 // 8
    return cells[start : start + rows * width].reshape(rows, width)
