"""A learner for each value of a signal, shown only the periods that opened with that value."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from portfolio import limits
from portfolio.arrays import Floats, frozen
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Runner, StrategyFailure
from portfolio.errors import SettingError, listing, suggestion
from portfolio.messages import Flag


def states_of(feed: Feed, signal: str | None) -> Floats:
    """The signal at each close, or at the only one. Not known yet is a state too, written as infinity."""
    names = list(feed.signal_names)
    if not names:
        raise SettingError(t"by-state needs a dated table of states. Add {Flag('--signals', 'FILE')}.")
    if signal is None and len(names) > 1:
        raise SettingError(f"by-state needs one signal, as in by-state:signal=NAME, of {listing(names)}.")
    if signal is not None and signal not in names:
        raise SettingError(f"by-state: there is no signal '{signal}'. {suggestion(signal, names)}")
    values = feed.signals[:, 0 if signal is None else names.index(signal)]
    return np.where(np.isnan(values), np.inf, values)


@dataclass
class _Copy:
    runner: Runner
    weights: Floats
    history: list[Floats] = field(default_factory=list)  # kept only if the rule rereads it

    def learn(self, ratios: Floats) -> tuple[Floats, StrategyFailure | None]:
        """Its weights before these periods, and after each. A failure's close counts among them, from 0."""
        weights = np.vstack([self.weights, np.zeros_like(ratios)])
        if len(ratios):
            shown = np.vstack([*self.history, ratios])
            start = len(shown) - len(ratios) + 1
            try:
                self.runner.advance(Feed(frozen(shown)), start, weights[1:])
            except StrategyFailure as failure:
                failure.close -= start
                return weights, failure
            self.weights = weights[-1]
            self.history = [shown] if self.runner.rereads_history else []
        return weights, None


class ByState:
    depends_on_terms = False

    def __init__(self, start_copy: Callable[[], Runner], signal: str | None, feed: Feed) -> None:
        sample = start_copy()
        self.first_target = sample.first_target
        self.rereads_history = sample.rereads_history
        self._start_copy = start_copy
        self._signal = signal
        self._copies: dict[float, _Copy] = {}
        # The state of the period that ends next. Stepping by hand may show no signal at the first close.
        self._opening = states_of(feed, signal)[0] if len(feed.signal_names) else np.inf

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        known = states_of(feed, self._signal)
        stop = start + len(targets)
        playing = known[start:stop] if len(known) > 1 else np.repeat(known, len(targets))
        opened = np.append(self._opening, playing)
        ratios = feed.ratios[start - 1 : stop - 1]
        failures = []
        for state in np.unique(opened):
            own = np.flatnonzero(opened[:-1] == state)
            plays = np.flatnonzero(playing == state)
            weights, failure = self._copy(state).learn(ratios[own])
            targets[plays] = weights[own.searchsorted(plays, side="right")]
            if failure:
                failure.close = start + int(own[failure.close])
                failures.append(failure)
        if failures:
            raise min(failures, key=lambda failure: failure.close)
        self._opening = opened[-1]

    def findings(self) -> dict[str, float]:
        return {}

    def _copy(self, state: float) -> _Copy:
        if state not in self._copies:
            remedy = "Round the signal, or sort it into a few classes such as 0 and 1."
            limits.require_within(len(self._copies) + 1, limits.STATES, "values of the signal", remedy)
            self._copies[state] = _Copy(self._start_copy(), self.first_target)
        return self._copies[state]
