"""Members advanced side by side, and their targets blended."""

from collections.abc import Iterator, Sequence

import numpy as np

from portfolio import parallel
from portfolio.arrays import Floats, frozen
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Runner, StrategyFailure
from portfolio.numerics.compiler import compiled
from portfolio.numerics.vectors import add_scaled, copy, dot, fill

_BLOCK_CELLS = 1 << 21


class Members:
    """Runners that are advanced side by side, on every core."""

    def __init__(self, runners: Sequence[Runner], jobs: int | None) -> None:
        self.runners = runners
        self.first_targets = np.array([runner.first_target for runner in runners])
        self.rereads_history = any(runner.rereads_history for runner in runners)
        self._jobs = jobs

    @property
    def depends_on_terms(self) -> bool:
        return any(runner.depends_on_terms for runner in self.runners)

    def blocks(self, feed: Feed, start: int, closes: int) -> Iterator[tuple[int, Floats]]:
        """Their targets, as members x closes x assets, in blocks that each come with their first close.

        If a member fails, the closes before that are yielded first.
        """
        step = max(_BLOCK_CELLS // self.first_targets.size, 1)
        for first in range(start, start + closes, step):
            rows = min(step, start + closes - first)
            proposals = np.empty((len(self.runners), rows, self.first_targets.shape[1]))
            failure = self._advance(feed, first, proposals)
            if failure is None:
                yield first, proposals
                continue
            if failure.close > first:
                yield first, np.ascontiguousarray(proposals[:, : failure.close - first])
            raise failure

    def _advance(self, feed: Feed, start: int, proposals: Floats) -> StrategyFailure | None:
        """Returns the earliest failure."""

        def advance(member: int) -> StrategyFailure | None:
            try:
                self.runners[member].advance(feed, start, proposals[member])
            except StrategyFailure as failure:
                return failure
            return None

        jobs = self._jobs if proposals.shape[1] > 1 else 1
        failures = parallel.answers(advance, range(len(self.runners)), jobs)
        return min(filter(None, failures), key=lambda failure: failure.close, default=None)


class Mixture:
    """Members, and an allocator that is shown their growth before costs as if they were assets."""

    def __init__(self, members: Members, allocator: Runner) -> None:
        self._members = members
        self._allocator = allocator
        self._held = members.first_targets.copy()
        self.first_target: Floats = allocator.first_target @ self._held
        self.rereads_history = members.rereads_history

    @property
    def depends_on_terms(self) -> bool:
        return self._members.depends_on_terms

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        for first, proposals in self._members.blocks(feed, start, len(targets)):
            count, closes, _ = proposals.shape
            growth = np.empty((closes, count))
            _member_growth(self._held, proposals, feed.ratios[first - 1 : first - 1 + closes], growth)
            shares = np.zeros((closes, count))
            try:
                self._allocator.advance(Feed(frozen(growth)), 1, shares)
            except StrategyFailure as failure:
                failure.close += first - 1
                raise
            finally:
                _blend(proposals, shares, targets[first - start : first - start + closes])

    def findings(self) -> dict[str, float]:
        return {}


@compiled
def _member_growth(held: Floats, proposals: Floats, ratios: Floats, growth: Floats) -> None:
    for member in range(len(held)):
        for row in range(len(ratios)):
            growth[row, member] = dot(proposals[member, row - 1] if row else held[member], ratios[row])
        copy(held[member], proposals[member, len(ratios) - 1])


@compiled
def _blend(proposals: Floats, shares: Floats, targets: Floats) -> None:
    for row in range(len(targets)):
        fill(targets[row], 0.0)
        for member in range(len(proposals)):
            add_scaled(targets[row], shares[row, member], proposals[member, row])
