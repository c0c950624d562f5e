"""A bound on regret, and the run that it is measured on."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from portfolio import parallel
from portfolio.arrays import Floats, Ints

DIAMETER = math.sqrt(2)
_BLOCK_CELLS = 1 << 17

# Of a block of periods: (g, x), where g = r / r.x is minus the gradient, to one number a period.
type Measure = Callable[[Floats, Floats], Floats]


class Failure(NamedTuple):
    period: int  # the first that the bound does not cover, from 1; 0 if the parameters rule it out
    reason: str
    broken: bool = False  # regret passed the bound in that period, though its assumptions held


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
    complete: bool = True  # every asset is quoted at every close
    switches: int | None = None  # how often the comparator of `switching_regret` may switch
    states: Floats | None = None  # at each period's opening, for a strategy that learns by state
    rerun: Callable[[Any], list[Bound]] | None = None  # another strategy's checked bounds on this market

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

    def gradients(self, start: int, stop: int) -> Iterator[tuple[slice, Floats]]:
        """g over a range of periods, in pieces that fit the processor's cache."""
        step = max(_BLOCK_CELLS // self.n_assets, 1)
        for first in range(start, stop, step):
            parallel.checkpoint()
            rows = slice(first, min(first + step, stop))
            growth = self.growth[rows, None]
            yield rows, self.ratios[rows] / np.where(growth > 0, growth, np.inf)

    def blocks(self, start: int, stop: int) -> Iterator[tuple[Floats, Floats]]:
        """(g, x), in the same pieces."""
        return ((g, self.weights[rows]) for rows, g in self.gradients(start, stop))

    def each(self, measure: Measure) -> Floats:
        return np.concatenate([measure(*block) for block in self.blocks(0, len(self.ratios))])

    def summed(self, by_period: Floats) -> Floats:
        """Running totals at the dates."""
        return np.cumsum(by_period)[self.dates - 1]

    def gradient_failure(self, spread: float) -> Failure | None:
        norms = self.each(lambda g, _: np.sqrt(squared_norm(g)))
        return first_excess(norms, spread * math.sqrt(self.n_assets), "the gradient's norm", "G")

    def range_failure(self, spread: float) -> Failure | None:
        return first_excess(self.each(gradient_range), spread - 1, "the range of the gradient", "spread - 1")


def covered(bound: Bound, dates: Ints) -> Floats:
    """Its values, NaN from its failure on."""
    return np.where(dates < (bound.failure.period if bound.failure else np.inf), bound.values, np.nan)


def tightest(bounds: Sequence[Bound], dates: Ints) -> Bound:
    """The least of those that apply at each date. It fails when the last of them does."""
    failures = [bound.failure for bound in bounds if bound.failure]
    failure = max(failures, key=lambda each: each.period) if len(failures) == len(bounds) else None
    return bounds[0]._replace(
        values=np.fmin.reduce([covered(each, dates) for each in bounds]), failure=failure
    )


def mix_gain(gains: Floats, weights: Floats, eta: float) -> Floats:
    """ln(x.exp(eta gains)) / eta in each period. A weight that underflowed counts as more than it was."""
    top = gains.max(axis=1)
    mass = np.einsum("ij,ij->i", np.maximum(weights, 1e-300), np.exp(eta * (gains - top[:, None])))
    return top + np.log(mass) / eta


def gradient_range(g: Floats, _: Floats) -> Floats:
    return np.ptp(g, axis=1)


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
