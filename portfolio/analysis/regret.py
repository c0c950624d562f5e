"""Regret, and the bounds that apply to it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Ints
from portfolio.engine.ledger import Book, log_wealth
from portfolio.feasible import FeasibleSet, Polytope
from portfolio.market.market import Market
from portfolio.strategies.base import Strategy
from portfolio.theory import comparators
from portfolio.theory.bound import Bound, Failure, Trajectory, squared_norm

QUANTITIES = {
    "regret": "regret",
    "best_asset_regret": "regret against the best asset",
    "penalised_regret": "regret on the penalised loss",
    "exact_integral_regret": "the regret of the exact integral (not of this sample)",
}


class Regret(NamedTuple):
    table: pd.DataFrame  # a row for each solved date
    bounds: list[dict[str, Any]]  # each bound at the last date, and what it is a bound on
    notes: list[str]


def solved_dates(periods: int, points: int) -> Ints:
    """About `points` evenly spaced numbers of periods, the last included."""
    count = min(points, periods)
    return np.arange(1, count + 1) * periods // count


def measure_regret(
    strategy: Strategy,
    market: Market,
    feasible: FeasibleSet,
    gross: Trajectory,
    net: Book,
    *,
    warmed_up: bool,
) -> Regret:
    """`warmed_up` says that the strategy had learned from earlier periods, which no theorem allows."""
    dates, own = gross.dates, log_wealth(gross.growth)[gross.dates]
    best = comparators.best_constant(market, feasible, dates).log_wealth
    with np.errstate(invalid="ignore"):  # where every portfolio is ruined, regret is undefined
        columns = {
            "regret": best - own,
            "net_regret": best - net.log_wealth()[dates],
            "best_asset_regret": comparators.asset_log_wealth(market, dates).max(axis=1) - own,
            "average_regret": (best - own) / dates,
        }
        if strategy.penalty:
            penalised = own - strategy.penalty * gross.summed(squared_norm(gross.weights)) / 2
            columns["penalised_regret"] = (
                comparators.best_constant(market, feasible, dates, strategy.penalty).log_wealth - penalised
            )
    columns["regret_bound"] = np.full(len(dates), np.nan)
    bounds, notes = [], []
    failures = [Failure(0, "the strategy learned from periods before trading began")] if warmed_up else []
    if isinstance(feasible, Polytope) and strategy.under_mandate != "native":
        failures.append(Failure(0, "the rule does not keep to the mandate by itself"))
    for bound in _checked_bounds(strategy, gross, failures):
        columns[bound.kind + "_bound" + ("" if bound.on == "regret" else f"_on_{bound.on}")] = bound.values
        if bound.on == "regret":
            columns["regret_bound"] = np.fmin(columns["regret_bound"], bound.values)
        failure = None
        if bound.failure:
            when = f" from {market.label(bound.failure.period)}" if bound.failure.period else ""
            failure = (
                f"The {bound.kind.replace('_', '-')} bound does not apply{when}: {bound.failure.reason}."
            )
            notes.append(failure)
        bounds.append(
            {"kind": bound.kind, "on": bound.on, "value": float(bound.values[-1]), "failure": failure}
        )
    if bounds and bounds[0]["on"] != "regret" and not all(bound["failure"] for bound in bounds):
        notes.append(
            f"Its bounds are on {QUANTITIES[str(bounds[0]['on'])]}, so they are not shown as regret_bound."
        )
    return Regret(pd.DataFrame(columns, index=market.index[dates]), bounds, notes)


def _checked_bounds(strategy: Strategy, gross: Trajectory, failures: list[Failure]) -> list[Bound]:
    """Each bound, NaN from where an assumption of its own fails or the loss has no gradient."""
    ruined = np.flatnonzero(gross.growth <= 1e-150)
    if len(ruined):
        failures = [*failures, Failure(int(ruined[0]) + 1, "the portfolio lost everything")]
    checked = []
    with np.errstate(all="ignore"):
        for bound in strategy.bounds(gross):
            failure = min(
                filter(None, [*failures, bound.failure]), key=lambda failure: failure.period, default=None
            )
            values = np.where(gross.dates < (failure.period if failure else np.inf), bound.values, np.nan)
            checked.append(bound._replace(values=values, failure=failure))
    return checked
