"""A bound on regret, and the run that it is measured on."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from portfolio import parallel
from portfolio.arrays import Floats, Ints

DIAMETER = math.sqrt(2)
_BLOCK_CELLS = 1 << 17

# Of a block of periods: (g, x), where g = r / r.x is minus the gradient, to one number a period.
Measure: TypeAlias = Callable[[Floats, Floats], Floats]


class Failure(NamedTuple):
    period: int  # the first that the bound does not cover, from 1; 0 if the parameters rule it out
    reason: str


class Bound(NamedTuple):
    kind: Literal["worst_case", "realised"]
    values: Floats  # at the trajectory's dates
    failure: Failure | None = None
    on: str = "regret"  # the quantity bounded; only "regret" counts as `regret_bound`


@dataclass(frozen=True)
class Trajectory:
    """A strategy's targets traded in every period at no cost, and the dates to report on."""

    ratios: Floats
    growth: Floats
    dates: Ints  # numbers of periods, ascending
    find_weights: Callable[[], Floats]

    @cached_property
    def weights(self) -> Floats:
        """Those held over each period."""
        return self.find_weights()[: len(self.ratios)]

    @property
    def n_assets(self) -> int:
        return int(self.ratios.shape[1])

    @property
    def periods(self) -> Ints:
        return np.arange(1, len(self.ratios) + 1)

    def blocks(self, start: int, stop: int) -> Iterator[tuple[Floats, Floats]]:
        """(g, x) over a range of periods, in pieces that fit the processor's cache."""
        step = max(_BLOCK_CELLS // self.n_assets, 1)
        for first in range(start, stop, step):
            parallel.checkpoint()
            rows = slice(first, min(first + step, stop))
            growth = self.growth[rows, None]
            yield self.ratios[rows] / np.where(growth > 0, growth, np.inf), self.weights[rows]

    def each(self, measure: Measure) -> Floats:
        return np.concatenate([measure(*block) for block in self.blocks(0, len(self.ratios))])

    def summed(self, by_period: Floats) -> Floats:
        """Running totals at the dates."""
        return np.cumsum(by_period)[self.dates - 1]

    def gradient_failure(self, spread: float) -> Failure | None:
        norms = self.each(lambda g, _: np.sqrt(squared_norm(g)))
        return first_excess(norms, spread * math.sqrt(self.n_assets), "the gradient's norm", "G")


def first_excess(values: Floats, limit: float, what: str, limit_name: str) -> Failure | None:
    """The first period in which an assumed limit, set by `spread`, was passed."""
    excess = values > limit * (1 + 1e-12)
    if not excess.any():
        return None
    period = int(np.argmax(excess))
    return Failure(
        period + 1, f"{what} was {values[period]:.4g}, above {limit_name} = {limit:.4g} (set by spread)"
    )


def squared_norm(rows: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, rows)


def centred(rows: Floats) -> Floats:
    return rows - rows.mean(axis=1, keepdims=True)
