"""From a bound strategy to its runner, be it one rule or made of others."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from portfolio import limits
from portfolio.engine.mixture import Members, Mixture
from portfolio.engine.netting import NettedMixture
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Learner, Runner, bind
from portfolio.engine.states import ByState
from portfolio.engine.wrapper import Wrapper
from portfolio.errors import SettingError
from portfolio.ledger.costs import no_costs
from portfolio.ledger.paper import PaperTerms
from portfolio.ledger.schedule import SCHEDULED
from portfolio.messages import Flag
from portfolio.settings import Trading
from portfolio.strategies.base import Context, Ensemble, Netted, Split, Strategy, Wrapped


@dataclass(frozen=True)
class Assembly:
    """A backtest and a `Stepper` differ in what a member may be, so each says how to start one."""

    feed: Feed  # at least its first close
    start_member: Callable[[Strategy], Runner]
    start_without_cash: Callable[[Strategy], Runner]
    paper_terms: Callable[[], PaperTerms] | None = None  # by default, every close and no costs
    interpret: bool = False
    jobs: int | None = None

    def runner(self, given: Strategy, strategy: Strategy) -> Runner:
        """`strategy` is `given`, bound."""
        match strategy.ensemble():
            case Ensemble() as parts:
                allocator = self._on_ratios_alone(parts.allocator, Context.of(len(parts.members)))
                return Mixture(self._members(parts), allocator)
            case Netted() as parts:
                return self._netted(parts, len(strategy.context.assets))
            case Wrapped([rule]):
                return self._wrapper(given, strategy, rule)
            case Split([rule], signal):
                return ByState(partial(self._on_ratios_alone, rule, strategy.context), signal, self.feed)
        learner = Learner(str(given), strategy, interpret=self.interpret)
        if learner.reads_ledger and not strategy.has_initial_weights:
            learner.choose_first_target(bind(given, strategy.context), self.feed)
        return learner

    def _members(self, parts: Ensemble | Netted) -> Members:
        return Members([self.start_member(member) for member in parts.members], self.jobs)

    def _netted(self, parts: Netted, n_assets: int) -> NettedMixture:
        if self.paper_terms is None:
            terms = PaperTerms(no_costs(n_assets), np.array([SCHEDULED], dtype=np.int8))
            closes = 0
        else:
            terms = self.paper_terms()
            closes = len(self.feed.ratios) + 1
        cells = closes * len(parts.accounts)
        limits.require_within(cells, limits.CELLS, "cells (closes x paper accounts)", "Use fewer members.")
        return NettedMixture(self._members(parts), parts.accounts, terms, self.feed, closes)

    def _wrapper(self, given: Strategy, strategy: Strategy, rule: Strategy) -> Wrapper:
        if not strategy.context.has_cash:
            raise SettingError(
                t"{given.key} keeps the rest of its money in the asset cash, which this run lacks. "
                t"Add {Flag('--cash', '0%')}, or its yearly rate."
            )
        wrapper = Wrapper(str(given), strategy, self.start_without_cash(rule), interpret=self.interpret)
        wrapper.choose_first_target(bind(given, strategy.context), self.feed)
        return wrapper

    def _on_ratios_alone(self, given: Strategy, context: Context) -> Runner:
        """A rule that is shown only some periods, or members in place of assets. It has no `now`."""
        strategy = bind(given, context)
        learns = strategy.ensemble() or (hasattr(strategy, "update") and given.terms(Trading()) == Trading())
        if learns and not strategy.needs_cash:
            start_member = partial(self._on_ratios_alone, context=context)
            alone = replace(self, feed=Feed(self.feed.ratios), start_member=start_member, paper_terms=None)
            runner = alone.runner(given, strategy)
            if not (isinstance(runner, Learner) and runner.takes_now):
                return runner
        raise SettingError(
            f"by-state needs a rule that learns from price ratios alone, which {given} is not."
        )
