"""The parts of the page that show one strategy at a time."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from portfolio.analysis import history
from portfolio.analysis.evaluation import Evaluation
from portfolio.feasible.mandate import mandate_on
from portfolio.report.charts import costs, holdings, performance, regret
from portfolio.report.charts.description import BarChart
from portfolio.report.charts.looks import BAND_COLOURS
from portfolio.report.curves import Curves
from portfolio.report.page.holdings import by_group, snapshots
from portfolio.report.page.plots import Plot, Plots

type Months = dict[int, list[float]]  # twelve returns for each year

MOST_DRAWDOWNS = 5
MOST_TRADES = 20
MOST_YEARS = 150
_MOST_BARS = 20
_HOLDINGS_CELLS = 300_000  # for all strategies together, at two bytes each
_FEWEST_CLOSES_A_YEAR = 11  # for a table of months


@dataclass(frozen=True)
class Profile:
    name: str
    drawdowns: list[history.Drawdown]
    months: Months | None
    contributions: BarChart
    weights: Plot
    holdings: dict[str, Any]
    groups: Plot | None
    allocation: Plot | None
    promised: Plot | None
    under_bounds: Plot | None
    trades: list[Any]  # with an account, the latest first
    moves: list[history.Move]  # in their place, without one


def profile(result: Evaluation, curves: Curves, plots: Plots) -> Profile:
    name = result.name
    strategies = len(curves.requested)
    held = result.weights
    groups = by_group(result.run, held)
    decisions = result.decisions
    mandate = mandate_on(decisions.market, result.trading, decisions.first)
    limits = [limit for limit in mandate.limits if limit.on_their_sum] if mandate else []
    allocation = result.allocation
    promised = result.promised
    bounded = regret.under_bounds(curves, name, curves.regret(name).index)
    has_account = result.trading.capital is not None
    few_closes = max(plots.most_closes // strategies, holdings.BINS)
    return Profile(
        name=name,
        drawdowns=history.worst_drawdowns(curves.log_wealth[name], MOST_DRAWDOWNS),
        months=months(curves, name),
        contributions=costs.contributions(name, curves.details()["contributions"][name], _MOST_BARS),
        weights=plots.add(holdings.weights(curves, name, held, len(BAND_COLOURS))),
        holdings=snapshots(plots, held, groups, _HOLDINGS_CELLS // strategies),
        groups=None if groups.empty else plots.add(holdings.groups(name, groups, limits), few_closes),
        allocation=None if allocation is None else plots.add(holdings.allocation(name, allocation)),
        promised=None if promised.empty else plots.add(performance.promised(curves, name, promised)),
        under_bounds=None if bounded is None else plots.add(bounded),
        trades=_latest_trades(result) if has_account else [],
        moves=[] if has_account else history.latest_moves(held.to_numpy(), result.market, MOST_TRADES),
    )


def months(curves: Curves, name: str) -> Months | None:
    """None for data without dates, with closes more than a month apart, or with too many years."""
    closes = curves.log_wealth.index
    if not isinstance(closes, pd.DatetimeIndex) or closes[-1].year - closes[1].year >= MOST_YEARS:
        return None
    if (curves.periods_per_year or 0) < _FEWEST_CLOSES_A_YEAR:
        return None
    table = history.monthly_returns(curves.log_wealth[name])
    return dict(zip(table.index, table.to_numpy().tolist(), strict=True))


def _latest_trades(result: Evaluation) -> list[Any]:
    return list(result.trades.tail(MOST_TRADES).iloc[::-1].itertuples(index=False))
