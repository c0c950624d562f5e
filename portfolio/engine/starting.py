"""Pairing a strategy, and each of its members, with a market and a ledger."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from portfolio.arrays import Codes, Floats, frozen
from portfolio.engine.assembly import Assembly
from portfolio.engine.decisions import Decisions
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Learner, Runner, Scripted, bind, require_online
from portfolio.engine.simulator import Simulator
from portfolio.feasible import project_rows
from portfolio.feasible.mandate import Mandate, mandate_on
from portfolio.ledger.costs import costs_of
from portfolio.ledger.paper import PaperTerms
from portfolio.ledger.schedule import first_close, schedule
from portfolio.market.market import Market
from portfolio.settings import Trading
from portfolio.strategies.base import Context, Preset, Strategy


def traded_market(market: Market, trading: Trading) -> Market:
    """The market as these terms make it: with a cash asset, or with delistings written off."""
    return market.variant(write_off=trading.delisted == "zero", cash=trading.cash, universe=trading.universe)


def start(
    given: Strategy, market: Market, trading: Trading, jobs: int | None = None, due: Codes | None = None
) -> Simulator:
    """A simulator at the first close. `market` is the `traded_market`, and `due` replaces the calendar."""
    first = first_close(market, trading.trade_from)
    setup = _Setup(market, trading, first, Feed.of(market, trading.signals), jobs, due)
    return setup.simulator(setup.prepare(given))


@dataclass(frozen=True)
class _Prepared:
    strategy: Strategy  # bound
    mandate: Mandate | None
    source: Runner | Preset  # of its targets


@dataclass(frozen=True)
class _Setup:
    """What a strategy and all its members have in common."""

    market: Market
    trading: Trading
    first: int
    feed: Feed
    jobs: int | None
    due: Codes | None

    def prepare(self, given: Strategy) -> _Prepared:
        mandate = mandate_on(self.market, given.terms(self.trading), self.first)
        rates = costs_of(self.market, self.trading).rates
        strategy = bind(given, Context.on(self.market, rates, self.trading.lag), mandate)
        source = strategy.preset(self.market, self.first)
        assembly = Assembly(
            self.feed, self._member, self._member_without_cash, self._paper_terms, jobs=self.jobs
        )
        return _Prepared(
            strategy,
            None if strategy.under_mandate == "ignored" else mandate,
            source or assembly.runner(given, strategy),
        )

    def simulator(self, prepared: _Prepared) -> Simulator:
        source = prepared.source
        decisions = self._decisions(prepared)
        ledger = decisions.open_ledger(self.trading, self.due if decisions.own_calendar is None else None)
        projection = None
        if prepared.mandate is not None and prepared.strategy.under_mandate != "native":
            projection = prepared.mandate.feasible_set()
        runner = None if isinstance(source, Preset) else source
        return Simulator(prepared.strategy, runner, self.feed, ledger, decisions, projection)

    def _decisions(self, prepared: _Prepared) -> Decisions:
        """With the targets that are known before the first period."""
        source = prepared.source
        if isinstance(source, Preset):
            targets = known = np.array(source.targets)
        else:
            targets = np.empty(self.market.status.shape)
            known = targets[:1]
            known[0] = source.first_target
        if prepared.mandate is not None:
            project_rows(prepared.mandate.feasible_set(), known)
        return Decisions(
            self.market,
            self.first,
            targets,
            prepared.mandate,
            own_calendar=source.rebalance if isinstance(source, Preset) else None,
            ignores_mandate=prepared.strategy.under_mandate == "ignored",
            notes=source.notes if isinstance(source, Preset) else (),
        )

    def _member(self, given: Strategy) -> Runner:
        """A member chooses as it would alone, with no mandate but its own."""
        alone = replace(self, trading=self.trading.without_mandate())
        prepared = alone.prepare(given)
        require_online(given, prepared.strategy, "be a member of another strategy")
        source = prepared.source
        if isinstance(source, Preset):
            decisions = alone._decisions(prepared)
            return Scripted(decisions.targets if source.rebalance is None else decisions.intended())
        if isinstance(source, Learner) and source.reads_ledger:
            return _WithOwnLedger(alone.simulator(prepared), source)
        return source

    def _member_without_cash(self, given: Strategy) -> Runner:
        market = self.market.remembered("without cash", partial(_without_cash, self.market))
        trading = replace(self.trading, cash=None)
        risky = replace(self, market=market, trading=trading, feed=Feed.of(market, trading.signals))
        return risky._member(given)

    def _paper_terms(self) -> PaperTerms:
        due = self.due
        if due is None:
            due = schedule(self.market, self.trading.rebalance, self.first, self.trading.lag)
        return PaperTerms(costs_of(self.market, self.trading), due)


def _without_cash(market: Market) -> Market:
    return replace(
        market,
        assets=market.assets[:-1],
        table=frozen(market.table[:, :-1]),
        status=np.ascontiguousarray(market.status[:, :-1]),
        has_cash=False,
    )


class _WithOwnLedger:
    """A member that looks at its holdings, and so needs a ledger of its own."""

    def __init__(self, simulator: Simulator, learner: Learner) -> None:
        self._simulator = simulator
        self._learner = learner
        self.first_target = learner.first_target
        self.rereads_history = learner.rereads_history

    @property
    def depends_on_terms(self) -> bool:
        return self._learner.depends_on_terms

    def advance(self, feed: Feed, start: int, targets: Floats) -> None:
        try:
            self._simulator.advance(start + len(targets))
        finally:
            targets[:] = self._simulator.targets[start : start + len(targets)]

    def findings(self) -> dict[str, float]:
        return {}
