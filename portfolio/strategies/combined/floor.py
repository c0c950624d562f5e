"""A limit on the drawdown."""

from typing import Any, NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.errors import SettingError
from portfolio.numerics.compiler import kernel
from portfolio.numerics.vectors import total
from portfolio.strategies.base import Now
from portfolio.strategies.combined.wrapping import Wrapping, expose
from portfolio.strategies.members import one_rule
from portfolio.strategies.parameters import number
from portfolio.theory.promise import Outcome, Promise


class State(NamedTuple):
    drawdown: float
    crash: float
    cost: float


class Floor(Wrapping):
    """A drawdown floor.

    Hold the rule with the share e = (1 - c H - (1 - drawdown) peak / W) / (crash + 2 c) of the wealth W,
    between 0 and 1, and the rest in cash. H is the share now outside cash, and c the highest cost rate.
    """

    key = "floor"
    guarantee = "after costs, no fall past drawdown, while its rule never loses more than crash in a period"
    work = "that of its rule"
    of: Any = one_rule("floor", "crp")
    drawdown: float = number(0.2, "the largest fall from a peak that it allows", most=1)
    crash: float = number(0.25, "the largest loss of its rule in one period that it can bear", most=1)

    @property
    def needs_peak(self) -> bool:
        return True

    def validate(self) -> None:
        super().validate()
        if self.drawdown == 1:
            raise SettingError("floor: drawdown=1 allows the loss of everything. Write 1% as 1% or 0.01.")

    def init(self, n_assets: int) -> State:
        return State(self.drawdown, self.crash, float(self.context.rates.max()))

    @staticmethod
    @kernel
    def update(state: State, ratios: Floats, weights: Floats, now: Now) -> None:
        at_risk = total(now.holdings) - now.holdings[-1]
        cushion = 0.0
        if now.wealth > 0.0:
            cushion = 1.0 - state.cost * at_risk - (1.0 - state.drawdown) * now.peak / now.wealth
        exposure = cushion / (state.crash + 2.0 * state.cost)
        expose(weights, now.proposed, min(exposure, 1.0) if exposure > 0.0 else 0.0)

    def promises(self, outcome: Outcome) -> list[Promise]:
        peak = np.maximum.accumulate(outcome.log_wealth)
        return [Promise("drawdown", 1 - self.drawdown, "its own peak", peak, self._failure(outcome))]

    def _failure(self, outcome: Outcome) -> str | None:
        market = outcome.market
        if not outcome.trades_every_close:
            return "it does not trade at every close"
        if self.context.rates.max() > self.drawdown:
            return "one sale can cost more than the drawdown"
        if (market.table[:, -1] < 1).any():
            return "cash has a negative rate"
        at_risk = outcome.targets[:, :-1]
        exposure = at_risk.sum(axis=1)
        growth = np.einsum("ij,ij->i", at_risk, market.table[:, :-1])
        for period in np.flatnonzero(growth < (1 - self.crash - 1e-12) * exposure)[:1]:
            loss = 1 - growth[period] / exposure[period]
            return f"its rule lost {loss:.1%} on {market.label(period + 1)}, more than crash={self.crash:g}"
        return None
