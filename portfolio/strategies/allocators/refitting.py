"""What every allocator does: keep the latest periods, and say when a fit is due."""

from typing import NamedTuple

import numpy as np

from portfolio import limits
from portfolio.arrays import Flags, Floats, Ints
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import copy
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import whole


class Sample(NamedTuple):
    periods: Floats  # a ring of the latest ones
    seen: Ints
    refit: int
    absent_until: Ints  # the last close at which each asset was not listed, or -1


class Refitted(Strategy):
    reads_ledger = False
    window: int = whole(60, "periods to fit on; uniform until there are so many", least=2, most=limits.WINDOW)
    refit: int = whole(20, "periods between fits")

    def new_sample(self, n_assets: int) -> Sample:
        seen = np.zeros(1, dtype=np.int64)
        return Sample(np.zeros((self.window, n_assets)), seen, self.refit, np.full(n_assets, -1))


@kernel
def take_in(sample: Sample, period: Floats) -> bool:
    """Whether a fit is due."""
    copy(sample.periods[sample.seen[0] % len(sample.periods)], period)
    sample.seen[0] += 1
    since_full = sample.seen[0] - len(sample.periods)
    return since_full >= 0 and since_full % sample.refit == 0


@kernel
def take_in_listed(sample: Sample, period: Floats, listed: Flags) -> bool:
    """`take_in`, for a rule that asks `has_whole_window`. The flags are those of the period's last close."""
    for i in range(len(listed)):
        if not listed[i]:
            sample.absent_until[i] = sample.seen[0] + 1
    return take_in(sample, period)


@kernel
def has_whole_window(sample: Sample, asset: int) -> bool:
    """If not, some of its ratios are the mean of the others', which would pass for a calm asset's."""
    return sample.absent_until[asset] < sample.seen[0] - len(sample.periods)
