"""The report's figures that go beyond each result's summary. They replay the runs, so they are opt-in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from portfolio import parallel
from portfolio.analysis import metrics, robustness
from portfolio.analysis.benchmark import Benchmark
from portfolio.analysis.capacity import capacity_curve
from portfolio.analysis.copies import by_close
from portfolio.analysis.track_record import TrackRecord
from portfolio.data.quotes import label
from portfolio.engine.run import Run

MOST_DATES = 250


def details(
    runs: Sequence[Run],
    requested: int,
    benchmark: Benchmark,
    periods_per_year: float | None,
    jobs: int | None,
) -> dict[str, Any]:
    asked = runs[:requested]
    online = [run for run in asked if not run.strategy.hindsight]
    yardsticks = [run for run in runs if run.name in ("bah", benchmark.name)]
    costed = list(dict.fromkeys([*online, *yardsticks]))
    logs = _log_wealth_while_held(runs, benchmark)
    years = metrics.yearly_returns(logs, periods_per_year)
    curves = parallel.answers(robustness.cost_curve, costed, jobs)
    ranges = parallel.answers(robustness.rebalancing_days, online, jobs)
    sized = list(dict.fromkeys([*asked, *(run for run in runs if run is benchmark.run)]))
    capacities = parallel.answers(capacity_curve, sized, jobs)
    names = [run.name for run in asked]
    return {
        "rolling_excess": _sampled_excess(logs, names, benchmark.name, periods_per_year),
        "yearly_returns": {
            "years": years.index.tolist(),
            "returns": {name: years[name].tolist() for name in years},
        },
        "contributions": {run.name: _contributions(run) for run in asked},
        "cost_curve": {
            "costs": list(robustness.COSTS),
            "log_wealth": {run.name: curve for run, curve in zip(costed, curves, strict=True)},
        },
        "capacity_curve": {run.name: curve for run, curve in zip(sized, capacities, strict=True) if curve},
        "rebalancing_days": {run.name: days for run, days in zip(online, ranges, strict=True) if days},
    }


def _log_wealth_while_held(runs: Sequence[Run], benchmark: Benchmark) -> pd.DataFrame:
    """A column for each run, and a last one for a price benchmark. Blank after an account runs dry."""
    records = {run.name: TrackRecord.of(run) for run in runs} | {benchmark.name: benchmark.record}
    columns = [by_close(record.log_wealth, record.market, name) for name, record in records.items()]
    return pd.concat(columns, axis=1, sort=True)


def _sampled_excess(
    logs: pd.DataFrame, names: Sequence[str], benchmark: str, periods_per_year: float | None
) -> dict[str, Any]:
    window = metrics.rolling_window(len(logs) - 1, periods_per_year)
    excess = metrics.rolling_excess(
        logs[[name for name in names if name != benchmark]], logs[benchmark], window
    )
    excess = excess.iloc[np.unique(np.linspace(0, len(excess) - 1, MOST_DATES).round().astype(int))]
    dated = isinstance(excess.index, pd.DatetimeIndex)
    return {
        "window": window,
        "dates": [label(close) if dated else int(close) for close in excess.index],
        "excess": {name: excess[name].tolist() for name in excess},
    }


def _contributions(run: Run) -> dict[str, Any]:
    """What each asset made and the fees took, from a wealth of 1. They add up to `total`, the return."""
    book = run.book
    wealth = metrics.wealth(book.log_wealth())
    with np.errstate(invalid="ignore", over="ignore"):  # wealth may be past the range of a float
        invested = wealth[:-1] * (1 - book.fees)
        made = np.einsum("t,ti,ti->i", invested, run.held_weights(), run.market.table - 1)
        fees = 0.0 - wealth[:-1] @ book.fees
    return {
        "assets": dict(zip(run.market.assets, made.tolist(), strict=True)),
        "fees": float(fees),
        "total": float(wealth[-1] - 1),
    }
