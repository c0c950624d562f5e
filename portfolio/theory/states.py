"""Side information: each state's periods are a run of their own, with a best portfolio of their own."""

from collections.abc import Callable, Iterator

import numpy as np

from portfolio.arrays import Floats, Ints
from portfolio.feasible import FeasibleSet
from portfolio.theory.best_constant import solve_each
from portfolio.theory.bound import Bound, Failure, Trajectory


def best_log_wealth(run: Trajectory, feasible: FeasibleSet) -> Floats:
    """At each date, of the best constant portfolio for each state."""
    total = np.zeros(len(run.dates))
    for _, part, places in _parts(run):
        total += np.append(0.0, solve_each(part.ratios, feasible, part.dates).log_wealth)[places]
    return total


def bounds(run: Trajectory, learner_bounds: Callable[[Trajectory], list[Bound]]) -> list[Bound]:
    """The sum over the states of each bound that the learner has on its regret."""
    totals: dict[str, Bound] = {}
    for periods, part, places in _parts(run):
        for bound in (bound for bound in learner_bounds(part) if bound.on == "regret"):
            failure = bound.failure
            if failure and failure.period:
                failure = Failure(int(periods[failure.period - 1]) + 1, failure.reason)
            before = totals.get(bound.kind, Bound(bound.kind, np.zeros(len(places))))
            first = min(filter(None, [before.failure, failure]), default=None)
            values = before.values + np.append(0.0, np.broadcast_to(bound.values, part.dates.shape))[places]
            totals[bound.kind] = Bound(bound.kind, values, first, "state_regret")
    return list(totals.values())


def _parts(run: Trajectory) -> Iterator[tuple[Ints, Trajectory, Ints]]:
    """For each state: its periods, its run, and the place of each date among that run's, from 1."""
    assert run.states is not None
    for state in np.unique(run.states):
        periods = np.flatnonzero(run.states == state)
        counts = periods.searchsorted(run.dates)
        dates = np.unique(counts[counts > 0])
        if len(dates):
            ratios = run.ratios[periods]
            growth = run.growth[periods]
            weights = run.weights[periods]
            part = Trajectory(ratios, growth, dates, weights.view, run.complete)
            yield periods, part, dates.searchsorted(counts, side="right")
