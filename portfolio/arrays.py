"""Names for the array types that pass between the layers."""

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Ints = NDArray[np.int64]
type Codes = NDArray[np.int8]
type Flags = NDArray[np.bool_]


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
