"""From a bound strategy to its runner, be it one rule or made of others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from portfolio.engine.mixture import Members, Mixture
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Learner, Runner, bind
from portfolio.engine.states import ByState
from portfolio.errors import SettingError
from portfolio.settings import Trading
from portfolio.strategies.base import Context, Split, Strategy


@dataclass(frozen=True)
class Assembly:
    """A backtest and a `Stepper` differ in what a member may be, so each says how to start one."""

    feed: Feed  # at least its first close
    start_member: Callable[[Strategy], Runner]
    interpret: bool = False
    jobs: int | None = None

    def runner(self, given: Strategy, strategy: Strategy) -> Runner:
        """`strategy` is `given`, bound."""
        parts = strategy.ensemble()
        if parts is None:
            return self._learner(given, strategy)
        if isinstance(parts, Split):
            start_copy = partial(self._on_ratios_alone, parts.members[0], strategy.context)
            return ByState(start_copy, parts.signal, self.feed)
        members = Members([self.start_member(member) for member in parts.members], self.jobs)
        return Mixture(members, self._on_ratios_alone(parts.allocator, Context.of(len(parts.members))))

    def _learner(self, given: Strategy, strategy: Strategy) -> Learner:
        learner = Learner(str(given), strategy, interpret=self.interpret)
        if learner.reads_ledger and not strategy.has_initial_weights:
            learner.choose_first_target(bind(given, strategy.context), self.feed)
        return learner

    def _on_ratios_alone(self, given: Strategy, context: Context) -> Runner:
        """A rule that is shown only some periods, or members in place of assets. It has no `now`."""
        strategy = bind(given, context)
        if strategy.ensemble() or (hasattr(strategy, "update") and given.terms(Trading()) == Trading()):
            inner = Assembly(
                self.feed, lambda member: self._on_ratios_alone(member, context), self.interpret, self.jobs
            )
            runner = inner.runner(given, strategy)
            if not (isinstance(runner, Learner) and runner.takes_now):
                return runner
        raise SettingError(
            f"by-state needs a rule that learns from price ratios alone, which {given} is not."
        )
