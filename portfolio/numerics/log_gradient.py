"""The gradient of log wealth over some periods, where the solvers that reread history spend their time."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.numerics.compiler import kernel, large_kernel
from portfolio.numerics.growth import reciprocal
from portfolio.numerics.vectors import add_rows, largest, plus, total

BLOCK = 64  # periods at a time


class Scratch(NamedTuple):
    held: Ints
    sweeps: Ints  # one cell, which counts them
    growth: Floats  # over a block of periods: of the weights, and of the previous ones


def new_scratch(n_assets: int) -> Scratch:
    return Scratch(np.zeros(n_assets, dtype=np.int64), np.zeros(1, dtype=np.int64), np.zeros((2, BLOCK)))


@large_kernel
def log_gradient(
    scratch: Scratch, table: Floats, rows: Ints, weights: Floats, previous: Floats, gradient: Floats
) -> float:
    """Write sum (r / r.x - 1) over the rows.

    Returns the worst period's growth over that of `previous`, if that is under a half, and otherwise 1.
    """
    count = 0
    worst = 1.0
    for i in range(len(weights)):
        scratch.held[count] = i
        gradient[i] = 0.0
        count += (weights[i] > 0.0) | (previous[i] > 0.0)
    scratch.sweeps[0] += 1
    blocks = (len(rows) + BLOCK - 1) // BLOCK
    for number in range(blocks):
        # Back and forth, so that a sweep starts on the rows that the last one left in the processor's cache.
        first = BLOCK * (number if scratch.sweeps[0] % 2 else blocks - 1 - number)
        block = rows[first : first + BLOCK]
        factors = scratch.growth[0, : len(block)]
        losses = scratch.growth[1, : len(block)]
        _growth(table, block, scratch.held[:count], weights, previous, factors, losses)
        survived = 0
        halved = 0
        for s in range(len(block)):
            factors[s] = factor = reciprocal(factors[s])
            losses[s] = loss = losses[s] * factor
            survived += 1 if factor > 0.0 else 0
            halved += 1 if loss > 2.0 else 0
        if survived < len(block) and _is_needless_ruin(table, block, factors):
            return 0.0
        if halved:
            worst = max(worst, largest(losses))
        add_rows(gradient, factors, table, block)
        for i in range(len(gradient)):  # block by block, so that the sum keeps its digits
            gradient[i] -= survived
    return 1.0 / worst


@kernel
def _growth(
    table: Floats, block: Ints, held: Ints, weights: Floats, previous: Floats, now: Floats, before: Floats
) -> None:
    if 4 * len(held) > len(weights):
        for s in range(len(block)):
            ratios = table[block[s]]
            growth = 0.0
            growth_before = 0.0
            for i in range(len(weights)):
                ratio = ratios[i]
                growth = plus(growth, ratio * weights[i])
                growth_before = plus(growth_before, ratio * previous[i])
            now[s], before[s] = growth, growth_before
        return
    for s in range(len(block)):
        now[s] = before[s] = 0.0
    rows = block.view(np.uint64)  # so that they are not checked for a sign
    for asset in held:
        weight = weights[asset]
        earlier = previous[asset]
        column = table[:, asset]
        for s in range(len(block)):
            ratio = column[rows[s]]
            now[s] += weight * ratio
            before[s] += earlier * ratio


@kernel
def _is_needless_ruin(table: Floats, block: Ints, factors: Floats) -> bool:
    """A period that ruins every portfolio favours none."""
    for s in range(len(block)):
        if factors[s] == 0.0 and total(table[block[s]]) > 1e-100:
            return True
    return False
