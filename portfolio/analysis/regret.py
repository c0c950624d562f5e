"""Regret, and the bounds that apply to it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio.analysis.track_record import TrackRecord
from portfolio.arrays import Floats, Ints
from portfolio.engine.observation import Feed
from portfolio.engine.run import Run, run
from portfolio.engine.states import states_of
from portfolio.errors import PortfolioError, StrategyError, listing
from portfolio.feasible import FeasibleSet, Polytope, Simplex
from portfolio.feasible.mandate import mandate_on
from portfolio.ledger import log_wealth
from portfolio.market.listings import COMPLETE
from portfolio.market.market import Market
from portfolio.settings import Trading
from portfolio.strategies.base import Split, Strategy
from portfolio.theory import comparators, states, switching
from portfolio.theory.best_constant import penalties
from portfolio.theory.bound import Bound, Failure, Trajectory, covered

QUANTITIES = {
    "regret": "regret",
    "best_asset_regret": "regret against the best asset",
    "penalised_regret": "regret on the penalised loss",
    "switching_regret": "regret against the best sequence of single assets",
    "state_regret": "regret against the best constant portfolio for each state",
    "exact_integral_regret": "the regret of the exact integral (not of this sample)",
}


class Regret(NamedTuple):
    table: pd.DataFrame  # a row for each solved date
    bounds: list[dict[str, Any]]  # each bound at the last date, and what it is a bound on
    notes: list[str]
    checked: list[Bound]  # NaN where they do not apply


def solved_dates(periods: int, points: int) -> Ints:
    """About `points` evenly spaced numbers of periods, the last included."""
    count = min(points, periods)
    return np.arange(1, count + 1) * periods // count


def comparison_set(measured: Run) -> FeasibleSet:
    """The portfolios that regret is measured against."""
    mandate = mandate_on(measured.decisions.market, measured.trading, measured.decisions.first)
    return Simplex.of(len(measured.market.assets)) if mandate is None else mandate.feasible_set()


def regret_at(measured: Run, dates: Ints, switches: int | None = None) -> Regret:
    """Regret and its bounds after these numbers of periods."""
    strategy = measured.strategy
    market = measured.market
    feasible = comparison_set(measured)
    gross = _trajectory(measured, dates, switches)
    columns = _regrets(measured, feasible, gross)
    columns["regret_bound"] = np.full(len(dates), np.nan)
    bounds = []
    notes = []
    failures = []
    if measured.decisions.first > 0 and not measured.decisions.holds:
        failures.append(Failure(0, "the strategy learned from periods before trading began"))
    if isinstance(feasible, Polytope) and strategy.under_mandate == "projected":
        failures.append(Failure(0, "the rule does not keep to the mandate by itself"))
    checked = [_unless_passed(each, columns, dates) for each in _checked_bounds(strategy, gross, failures)]
    for bound in checked:
        name = bound.kind + "_bound" + ("" if bound.on == "regret" else f"_on_{bound.on}")
        columns[name] = np.fmin(columns.get(name, np.nan), bound.values)
        if bound.on == "regret":
            columns["regret_bound"] = np.fmin(columns["regret_bound"], bound.values)
        if failure := _describe_failure(bound, market):
            notes.append(failure)
        broken = bool(bound.failure and bound.failure.broken)
        value = float(bound.values[-1])
        bounds.append(
            {"kind": bound.kind, "on": bound.on, "value": value, "failure": failure, "broken": broken}
        )
    if bounds and bounds[0]["on"] != "regret" and not all(bound["failure"] for bound in bounds):
        notes.append(
            f"Its theorem bounds {QUANTITIES[str(bounds[0]['on'])]}, so no bound stands beside its regret."
        )
    return Regret(pd.DataFrame(columns, index=market.index[dates]), bounds, notes, checked)


def _trajectory(measured: Run, dates: Ints, switches: int | None) -> Trajectory:
    """The targets traded in every period at no cost, which is what the theorems speak of."""
    market = measured.market
    parts = measured.strategy.ensemble()
    in_force = None
    if isinstance(parts, Split):
        in_force = states_of(Feed.of(market, measured.trading.signals), parts.signal)[:-1]

    def rerun(member: Strategy) -> list[Bound]:
        alone = run(measured.given_market, member, measured.trading.without_mandate())
        return regret_at(alone, dates).checked

    return Trajectory(
        market.table,
        measured.decisions.gross_growth(),
        dates,
        measured.decisions.gross_weights,
        complete=bool((market.conditions == COMPLETE).all()),
        switches=switches,
        states=in_force,
        rerun=rerun if _is_frictionless(measured.trading) else None,
    )


def _is_frictionless(trading: Trading) -> bool:
    """Otherwise a mixture follows its members' net wealth, and their bounds say nothing of its targets."""
    return trading.cost == 0 and trading.costs is None and trading.rebalance in ("every", 1)


def _regrets(measured: Run, feasible: FeasibleSet, gross: Trajectory) -> dict[str, Floats]:
    market = measured.market
    dates = gross.dates
    own = log_wealth(gross.growth)[dates]
    best = comparators.best_constant(market, feasible, dates).log_wealth
    with np.errstate(invalid="ignore"):  # where every portfolio is ruined, regret is undefined
        columns = {
            "regret": best - own,
            "net_regret": _net_regret(measured, feasible, dates, best),
            "best_asset_regret": comparators.asset_log_wealth(market, dates).max(axis=1) - own,
            "average_regret": (best - own) / dates,
        }
        if penalty := measured.strategy.penalty:
            penalised = own - gross.summed(penalties(gross.weights, penalty))
            best_penalised = comparators.best_constant(market, feasible, dates, penalty).log_wealth
            columns["penalised_regret"] = best_penalised - penalised
        if gross.switches is not None:
            columns["switching_regret"] = switching.best_log_wealth(market, dates, gross.switches) - own
        if gross.states is not None:
            columns["state_regret"] = states.best_log_wealth(gross, feasible) - own
    return columns


def _net_regret(measured: Run, feasible: FeasibleSet, dates: Ints, best: Floats) -> Floats:
    """It stays where it was when an account ran dry."""
    record = TrackRecord.of(measured)
    end = record.market.periods
    if record.until:
        at_the_end = comparators.best_constant(measured.market, feasible, np.array([end])).log_wealth
        best = np.where(dates > end, at_the_end, best)
    return best - record.log_wealth[np.minimum(dates, end)]


def _describe_failure(bound: Bound, market: Market) -> str | None:
    if bound.failure is None:
        return None
    period, reason, broken = bound.failure
    title = f"The {bound.kind.replace('_', '-')} bound"
    if broken:
        return f"{title} is broken, and guarantees nothing: on {market.label(period)}, {reason}."
    return f"{title} does not apply{f' from {market.label(period)}' if period else ''}: {reason}."


def _unless_passed(bound: Bound, measured: dict[str, Floats], dates: Ints) -> Bound:
    """A bound that regret passes at any date, by more than rounding, is void at all of them."""
    if bound.on not in measured:
        return bound
    passed = measured[bound.on] > bound.values + 1e-8 + 1e-10 * (dates + np.abs(bound.values))
    if not passed.any():
        return bound
    first = int(passed.argmax())
    reason = f"{QUANTITIES[bound.on]} was {measured[bound.on][first]:.6g}, above {bound.values[first]:.6g}"
    return bound._replace(
        values=np.full(len(dates), np.nan), failure=Failure(int(dates[first]), reason, True)
    )


def _stated_bounds(strategy: Strategy, gross: Trajectory) -> list[Bound]:
    """They may be a user's, so nothing about them is taken on trust."""
    try:
        stated = list(strategy.bounds(gross))
        for bound in stated:
            if not (
                isinstance(bound, Bound)
                and bound.kind in ("worst_case", "realised")
                and bound.on in QUANTITIES
            ):
                raise ValueError(
                    f"each must be a Bound, worst_case or realised, on one of {listing(QUANTITIES)}"
                )
        return [
            each._replace(values=np.broadcast_to(each.values, gross.dates.shape).astype(float))
            for each in stated
        ]
    except PortfolioError, MemoryError:
        raise
    except Exception as error:
        raise StrategyError(
            t"A strategy's bounds failed: {type(error).__name__}: {error}. Return a list such as "
            t'[portfolio.Bound("worst_case", values)], with one value for each date.'
        ) from error


def _checked_bounds(strategy: Strategy, gross: Trajectory, failures: list[Failure]) -> list[Bound]:
    """Each bound, NaN from where an assumption of its own fails or the loss has no gradient."""
    ruined = np.flatnonzero(gross.growth <= 1e-150)
    if len(ruined):
        failures = [*failures, Failure(int(ruined[0]) + 1, "the portfolio lost everything")]
    checked = []
    with np.errstate(all="ignore"):
        for bound in _stated_bounds(strategy, gross):
            failure = min(
                filter(None, [*failures, bound.failure]), key=lambda failure: failure.period, default=None
            )
            failed = bound._replace(failure=failure)
            checked.append(failed._replace(values=covered(failed, gross.dates)))
    return checked
