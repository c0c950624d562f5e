"""Small vector operations as explicit loops, which numba compiles quickly and without allocating."""

import math

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import FUSE, kernel, kernel_with

_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
_MAGNITUDE = 2**63 - 1  # all of a float but its sign
_TAYLOR = tuple((1 / math.factorial(power), 1 / math.factorial(power + 1)) for power in range(12, 0, -2))


@kernel_with(FUSE | {"reassoc"})
def plus(running: float, term: float) -> float:
    """An addition that may be reordered, so that a loop which sums with it is vectorised.

    Such a loop must write to no array. If it did, the arrays' addresses would choose between a vector and
    a scalar version, and reruns would differ in their last digits.
    """
    return running + term


@kernel
def copy(target: Floats, source: Floats) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@kernel
def fill(target: Floats, value: float) -> None:
    for i in range(len(target)):
        target[i] = value


@kernel
def scale(target: Floats, factor: float) -> None:
    for i in range(len(target)):
        target[i] *= factor


@kernel
def add_scaled(target: Floats, factor: float, source: Floats) -> None:
    for i in range(len(target)):
        target[i] += factor * source[i]


@kernel
def add_rows(target: Floats, factors: Floats, matrix: Floats, rows: Ints) -> None:
    """target += sum of factors[j] * matrix[rows[j]], four at a time so that it is stored less often."""
    whole = len(factors) // 4 * 4
    for j in range(0, whole, 4):
        a, b, c, d = matrix[rows[j]], matrix[rows[j + 1]], matrix[rows[j + 2]], matrix[rows[j + 3]]
        p, q, r, s = factors[j], factors[j + 1], factors[j + 2], factors[j + 3]
        for i in range(len(target)):
            target[i] += (p * a[i] + q * b[i]) + (r * c[i] + s * d[i])
    for j in range(whole, len(factors)):
        add_scaled(target, factors[j], matrix[rows[j]])


@kernel
def total(values: Floats) -> float:
    result = 0.0
    for i in range(len(values)):
        result = plus(result, values[i])
    return result


@kernel
def dot(left: Floats, right: Floats) -> float:
    result = 0.0
    for i in range(len(left)):
        result = plus(result, left[i] * right[i])
    return result


@kernel
def distance(left: Floats, right: Floats) -> float:
    """The sum of the absolute differences."""
    result = 0.0
    for i in range(len(left)):
        result = plus(result, abs(left[i] - right[i]))
    return result


@kernel
def largest(values: Floats) -> float:
    """Compares bit patterns, since LLVM vectorises a maximum of integers and not one of floats."""
    top = np.int64(-_MAGNITUDE)
    for i in range(len(values)):
        bits = _in_order(np.float64(values[i]).view(np.int64))
        top = bits if bits > top else top
    return np.int64(_in_order(top)).view(np.float64)


@kernel
def largest_magnitude(values: Floats) -> float:
    top = np.int64(0)
    for i in range(len(values)):
        bits = np.float64(values[i]).view(np.int64) & _MAGNITUDE
        top = bits if bits > top else top
    return np.int64(top).view(np.float64)


@kernel
def _in_order(bits: np.int64) -> np.int64:
    """A float's bits as an integer that sorts as the float does, and back again."""
    return bits ^ ((bits >> 63) & _MAGNITUDE)


@kernel
def position_of_largest(values: Floats) -> int:
    top = largest(values)
    for i in range(len(values)):
        if values[i] == top:
            return i
    return 0


@kernel
def centre(values: Floats) -> float:
    """Subtract the mean, and return the squared norm of what is left: 0 if that is only rounding."""
    mean = total(values) / len(values)
    for i in range(len(values)):
        values[i] -= mean
    norm = dot(values, values)
    return norm if norm > 1e-26 * mean * mean * len(values) else 0.0


@kernel
def shrink(value: float, threshold: float) -> float:
    """The soft threshold."""
    return value - min(max(value, -threshold), threshold)


@kernel
def decay(exponent: float) -> float:
    """exp(exponent) for exponent <= 1, to the last bit or two, and 0 below exp(-700).

    A loop that calls the C library's exp cannot be vectorised; one that calls this can.
    """
    bounded = max(exponent, -700.0)
    twos = np.rint(bounded * 1.4426950408889634)
    rest = (bounded - twos * _LN2_HIGH) - twos * _LN2_LOW
    square = rest * rest
    even = 0.0
    odd = 0.0
    for term in _TAYLOR:  # two short chains of operations end sooner than one long one
        even, odd = even * square + term[0], odd * square + term[1]
    series = 1.0 + (rest + square * (even + odd * rest))
    power = np.int64((np.int64(twos) + 1023) << 52).view(np.float64)
    return series * power if exponent > -700.0 else 0.0
