"""Checks that every online strategy must pass, ours and yours alike."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.data.quotes import Quotes
from portfolio.data.terms import trading_of
from portfolio.engine import starting
from portfolio.engine.observation import Feed
from portfolio.engine.runners import Learner, StrategyFailure, bind, require_online
from portfolio.engine.stepper import Stepper
from portfolio.errors import StrategyError
from portfolio.market.market import CASH, Market, Origin
from portfolio.settings import Trading
from portfolio.strategies.allocators.refitting import Refitted
from portfolio.strategies.base import Context, Strategy
from portfolio.strategies.specs import as_strategy

_IN_A_YEAR = 252.0


def check_conformance(strategy: Any, periods: int, assets: Sequence[str], signals: Sequence[str]) -> Trial:
    """Raise StrategyError, naming the check, unless the strategy conforms."""
    strategy = as_strategy(strategy)
    random = np.random.default_rng(0)
    names = Context.of(assets or 4).assets
    if isinstance(bound := bind(strategy, Context.of(names)), Refitted):
        periods = max(periods, bound.window + 20)  # or it would never be fitted
    ordinary = np.exp(random.normal(0, 0.03, (periods, len(names))))
    dates = pd.bdate_range("2020-01-01", periods=periods + 1)
    made_up = pd.DataFrame(random.normal(size=(len(dates), len(signals))), dates, list(signals))
    made_up.iloc[0] = np.nan  # a signal may begin after the prices do
    terms = {"signals": made_up if signals else None, "cash": "0%" if strategy.needs_cash else None}
    trial = Trial(strategy, names, bool(assets), made_up, trading_of(terms))

    total_loss = ordinary.copy()
    total_loss[periods // 2 :, 1:2] = 0.0
    awkward = {
        "flat prices": np.ones_like(ordinary),
        "duplicate assets": ordinary[:, np.arange(len(names)) // 2],
        "a zero ratio": total_loss,
        "extreme moves": ordinary * random.choice([1e-6, 1, 1e6], ordinary.shape, p=[0.03, 0.94, 0.03]),
    }
    if not assets:
        awkward["one asset"] = ordinary[:, :1]
    for situation, ratios in awkward.items():
        trial.targets(ratios, situation)

    def require(holds: bool, failure: str) -> None:
        if not holds:
            raise StrategyError(f"Strategy {strategy} does not conform: {failure}.")

    targets = trial.targets(ordinary, "an ordinary market")
    require(np.array_equal(targets, trial.targets(ordinary, "a rerun")), "a rerun gave other weights")
    cut = 3 * periods // 4
    other_future = np.vstack([ordinary[:cut], 1 / ordinary[cut:]])
    require(
        np.array_equal(targets[:cut], trial.targets(other_future, "another future")[:cut]),
        "later prices changed earlier weights",
    )
    for interpret, count in ((False, periods), (True, max(periods // 6, 1))):
        stepped = trial.stepped(ordinary[:count], interpret=interpret)
        how = "running as plain Python" if interpret else "stepping by hand"
        require(np.allclose(stepped, targets[:count], rtol=0, atol=1e-6), f"{how} gave other weights")
    require(not trial.writes_to_ratios(strategy, ordinary), "it changed the ratios that it was given")
    return trial


@dataclass(frozen=True)
class Trial:
    """A strategy, and the names, dates and signals of the markets that it is tried on."""

    strategy: Strategy
    assets: tuple[str, ...]
    named: bool  # the strategy relies on these very assets
    signals: pd.DataFrame  # a row for each close
    trading: Trading

    def market(self, ratios: Floats) -> Market:
        closes = self.signals.index[: len(ratios) + 1]
        table = pd.DataFrame(ratios, closes[1:], self.assets[: ratios.shape[1]])
        quotes = Quotes(table.reindex(closes), "ratios", periods_per_year=_IN_A_YEAR, exempt=True)
        return Market.build(Origin(quotes))

    def targets(self, ratios: Floats, situation: str) -> Floats:
        """Those that follow each period."""
        market = starting.traded_market(self.market(ratios), self.trading)
        running = starting.start(self.strategy, market, self.trading)
        require_online(self.strategy, running.strategy, "be checked")
        try:
            running.advance(len(ratios) + 1)
        except StrategyFailure as failure:
            raise failure.error(f"with {situation}, on period {failure.close}") from failure.cause
        return running.decisions.intended(1)

    def stepped(self, ratios: Floats, *, interpret: bool) -> Floats:
        opening = self.signals.iloc[0]
        assets = self.assets
        if self.strategy.needs_cash:
            assets = (*assets, CASH)
            ratios = np.column_stack([ratios, np.ones(len(ratios))])
        first_close = {"date": opening.name, "signals": opening, "periods_per_year": _IN_A_YEAR}
        stepper = Stepper(self.strategy, assets, interpret=interpret, **first_close)
        steps = zip(ratios, self.signals.iloc[1:].iterrows(), strict=False)
        return np.array([stepper.step(row, date=date, signals=signals) for row, (date, signals) in steps])

    def writes_to_ratios(self, given: Strategy, ratios: Floats) -> bool:
        """A rule in plain Python is shown a copy, so that copy is watched. numba refuses such a write."""
        strategy = bind(given, Context.of(self.assets))
        if ensemble := strategy.ensemble():
            return any(self.writes_to_ratios(member, ratios) for member in ensemble.members)
        learner = Learner(str(given), strategy)
        if learner.is_kernel:
            return False
        changes = []

        def watched(state: Any, shown: Floats, *rest: Any) -> Any:
            before = shown.copy()
            returned = strategy.update(state, shown, *rest)
            changes.append(not np.array_equal(shown, before))
            return returned

        learner.update = watched
        learner.standing.holdings[:] = learner.weights
        learner.advance(Feed.of(self.market(ratios), self.trading.signals), 1, np.empty(ratios.shape))
        return any(changes)
