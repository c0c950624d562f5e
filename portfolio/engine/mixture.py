"""Members advanced side by side, on every core, and an allocator that is shown their growth."""

from collections.abc import Callable, Sequence

import numpy as np

from portfolio import parallel
from portfolio.arrays import Floats, frozen
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Learner, Runner, StrategyFailure, bind, start_learner
from portfolio.engine.states import ByState
from portfolio.errors import SettingError
from portfolio.numerics.compiler import compiled
from portfolio.numerics.vectors import add_scaled, copy, dot, fill
from portfolio.settings import Trading
from portfolio.strategies.base import Context, Split, Strategy

_BLOCK_CELLS = 1 << 21


class Mixture:
    def __init__(self, members: Sequence[Runner], allocator: Runner, jobs: int | None) -> None:
        self._members, self._allocator, self._jobs = members, allocator, jobs
        self._held = np.array([member.first_target for member in members])
        self.first_target: Floats = allocator.first_target @ self._held
        self.rereads_history = any(member.rereads_history for member in members)

    @property
    def saw_holdings(self) -> bool:
        return any(member.saw_holdings for member in self._members)

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        step = max(_BLOCK_CELLS // self._held.size, 1)
        for first in range(0, len(targets), step):
            self._advance_block(feed, start + first, targets[first : first + step])

    def findings(self) -> dict[str, float]:
        return {}

    def _advance_block(self, feed: Feed, start: int, targets: Floats) -> None:
        count = len(self._members)
        proposals = np.empty((count, *targets.shape))

        def advance(member: int) -> StrategyFailure | None:
            try:
                self._members[member].advance(feed, start, proposals[member])
            except StrategyFailure as failure:
                return failure
            return None

        failures = parallel.answers(advance, range(count), self._jobs if len(targets) > 1 else 1)
        earliest = min(filter(None, failures), key=lambda failure: failure.close, default=None)
        if closes := earliest.close - start if earliest else len(targets):
            growth, shares = np.empty((2, closes, count))
            _member_growth(self._held, proposals, feed.ratios[start - 1 : start - 1 + closes], growth)
            try:
                self._allocator.advance(Feed(frozen(growth)), 1, shares)
            except StrategyFailure as failure:
                earliest, closes = failure, failure.close - 1
                failure.close += start - 1
            _blend(proposals, shares, targets[:closes])
        if earliest:
            raise earliest


def start_runner(
    name: str,
    strategy: Strategy,
    start_member: Callable[[Strategy], Runner],
    *,
    interpret: bool = False,
    jobs: int | None = None,
) -> Runner:
    """Set a bound strategy going, be it a mixture or a single rule."""
    ensemble = strategy.ensemble()
    if ensemble is None:
        return start_learner(name, strategy, interpret=interpret)

    def on_some_periods(given: Strategy) -> Runner:
        bound = bind(given, strategy.context)
        if bound.ensemble() or (hasattr(bound, "update") and given.terms(Trading()) == Trading()):
            runner = start_runner(str(given), bound, on_some_periods, interpret=interpret, jobs=jobs)
            if not (isinstance(runner, Learner) and runner.takes_now):
                return runner
        raise SettingError(
            f"by-state needs a rule that learns from price ratios alone, which {given} is not."
        )

    if isinstance(ensemble, Split):
        return ByState(lambda: on_some_periods(ensemble.members[0]), ensemble.signal)

    def among_members(given: Strategy) -> Runner:
        bound = bind(given, Context.of(len(ensemble.members)))
        return start_runner(str(given), bound, among_members, interpret=interpret, jobs=jobs)

    members = [start_member(member) for member in ensemble.members]
    return Mixture(members, among_members(ensemble.allocator), jobs)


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
