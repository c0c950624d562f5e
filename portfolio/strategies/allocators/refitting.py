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
    absent_until: Ints  # the last close at which each asset was noted as not listed, or -1


class Refitted(Strategy):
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
def note_unlisted(sample: Sample, ratios: Floats, tradable: Flags) -> None:
    """Call before `take_in`. An asset with no quote stands still if it is only in a gap."""
    for i in range(len(ratios)):
        if not tradable[i] and ratios[i] != 1.0:
            sample.absent_until[i] = sample.seen[0] + 1


@kernel
def has_whole_window(sample: Sample, asset: int) -> bool:
    """If not, some of its ratios are the mean of the others', which would pass for a calm asset's."""
    return sample.absent_until[asset] < sample.seen[0] - len(sample.periods)
