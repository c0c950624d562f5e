"""The metrics: how those of performance are measured, and the one registry of them all."""

import math
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from portfolio.analysis.track_record import TrackRecord
from portfolio.arrays import Floats
from portfolio.errors import SettingError, suggestion

type Part = Literal["performance", "regret", "versus", "account"]
type Style = Literal[
    "multiple",
    "percent",
    "growth",
    "ratio",
    "decimal",
    "small",
    "chance",
    "cost",
    "money",
    "capital",
    "count",
]


def wealth(log_wealth: Any) -> Any:
    """Infinite where it is past the range of a float; the logs stay exact."""
    with np.errstate(over="ignore"):
        return np.exp(log_wealth)


def period_sharpe(excess: Floats) -> float | None:
    """The mean of the returns above the risk-free rate, over their deviation; None if nothing varies."""
    deviation = float(excess.std(ddof=1)) if len(excess) > 1 else 0.0
    return float(excess.mean()) / deviation if deviation > 1e-14 else None


def final_wealth(record: TrackRecord) -> float:
    return float(wealth(record.log_wealth[-1]))


def final_log_wealth(record: TrackRecord) -> float:
    return float(record.log_wealth[-1])


def cagr(record: TrackRecord) -> float | None:
    return None if record.years is None else float(wealth(record.log_wealth[-1] / record.years)) - 1


def volatility(record: TrackRecord) -> float | None:
    return _annualised(float(record.growth.std(ddof=1)), record) if len(record.growth) > 1 else None


def sharpe(record: TrackRecord) -> float | None:
    return _annualised(period_sharpe(record.excess_returns), record)


def sortino(record: TrackRecord) -> float | None:
    excess = record.excess_returns
    downside = math.sqrt(np.square(np.minimum(excess, 0)).mean())
    return _annualised(float(excess.mean()) / downside, record) if downside > 1e-14 else None


def calmar(record: TrackRecord) -> float | None:
    rate = cagr(record)
    worst = max_drawdown(record)
    return rate / worst if rate is not None and worst > 1e-12 else None


def max_drawdown(record: TrackRecord) -> float:
    return float(record.drawdowns.max())


def turnover(record: TrackRecord) -> float:
    """One-way, for each period."""
    return float(record.traded.sum()) / 2 / len(record.growth)


def annual_turnover(record: TrackRecord) -> float | None:
    return None if record.years is None else float(record.traded.sum()) / 2 / record.years


def costs(record: TrackRecord) -> float:
    """The share of final wealth that fees took."""
    with np.errstate(divide="ignore"):  # they may take everything
        return float(0.0 - np.expm1(np.log1p(-record.fees).sum()))


def _annualised(deviation: float | None, record: TrackRecord) -> float | None:
    """A figure that grows with the root of time, from its value for one period."""
    if deviation is None or record.years is None:
        return None
    return deviation * math.sqrt(len(record.growth) / record.years)


class Metric(NamedTuple):
    heading: str
    style: Style  # `report.formats` spells each
    better: Literal["higher", "lower"] | None  # None if a study cannot rank by it
    part: Part = "performance"  # of a result's summary
    measure: Callable[[TrackRecord], float | None] | None = None


METRICS = {
    "wealth": Metric("wealth", "multiple", "higher", measure=final_wealth),
    "log_wealth": Metric("log wealth", "decimal", "higher", measure=final_log_wealth),
    "cagr": Metric("CAGR", "percent", "higher", measure=cagr),
    "volatility": Metric("volatility", "percent", "lower", measure=volatility),
    "sharpe": Metric("Sharpe", "ratio", "higher", measure=sharpe),
    "sortino": Metric("Sortino", "ratio", "higher", measure=sortino),
    "calmar": Metric("Calmar", "ratio", "higher", measure=calmar),
    "max_drawdown": Metric("drawdown", "percent", "lower", measure=max_drawdown),
    "turnover": Metric("turnover", "percent", "lower", measure=turnover),
    "annual_turnover": Metric("annual turnover", "percent", "lower", measure=annual_turnover),
    "costs": Metric("costs", "percent", "lower", measure=costs),
    "regret": Metric("regret", "decimal", "lower", "regret"),
    "net_regret": Metric("net regret", "decimal", "lower", "regret"),
    "average_regret": Metric("per period", "small", "lower", "regret"),
    "best_asset_regret": Metric("vs best asset", "decimal", "lower", "regret"),
    "switching_regret": Metric("switching regret", "decimal", None, "regret"),
    "regret_bound": Metric("bound", "decimal", "lower", "regret"),
    "realised_bound": Metric("realised bound", "decimal", "lower", "regret"),
    "worst_case_bound": Metric("worst-case bound", "decimal", "lower", "regret"),
    "excess_growth": Metric("excess growth", "growth", "higher", "versus"),
    "delayed_excess_growth": Metric("one period later", "growth", "higher", "versus"),
    "p_value": Metric("p", "chance", "lower", "versus"),
    "p_adjusted": Metric("adjusted p", "chance", "lower", "versus"),
    "tracking_error": Metric("tracking error", "percent", "lower", "versus"),
    "information_ratio": Metric("information ratio", "ratio", "higher", "versus"),
    "beta": Metric("beta", "ratio", "lower", "versus"),
    "alpha": Metric("alpha", "percent", "higher", "versus"),
    "break_even_cost": Metric("break-even cost", "cost", "higher", "versus"),
    "break_even_capital": Metric("capacity", "capital", "higher", "versus"),
    "value": Metric("value", "money", "higher", "account"),
    "deposited": Metric("paid in", "money", None, "account"),
    "irr": Metric("IRR", "percent", "higher", "account"),
    "fees": Metric("fees", "money", "lower", "account"),
    "impact": Metric("impact in fees", "money", "lower", "account"),
    "largest_participation": Metric("largest order / volume", "percent", "lower", "account"),
    "orders": Metric("orders", "count", "lower", "account"),
}


def performance(record: TrackRecord) -> dict[str, Any]:
    """The metrics that need only the record. Annual ones are None without years."""
    since_trough = record.drawdowns[record.drawdowns.argmax() :]
    return {
        **{name: metric.measure(record) for name, metric in METRICS.items() if metric.measure},
        "drawdown_recovered": bool(since_trough.min() <= 1e-12),
        "until": record.until,
    }


def ranked_metric(given: str) -> str:
    """The name of a metric that results can be ranked by, from what a user typed."""
    name = str(given).strip().lower().replace("-", "_").removeprefix("versus.")
    known = [name for name, metric in METRICS.items() if metric.better]
    if name not in known:
        raise SettingError(f"There is no metric '{given}'. {suggestion(name, known)}")
    return name


def figure(summary: Mapping[str, Any], name: str) -> float | None:
    """A metric from a result's summary, or None where it has none."""
    part = METRICS[name].part
    holder = summary[part] if part in ("versus", "account") else summary
    return None if holder is None else holder.get(name)


def yearly_returns(log_wealth: pd.DataFrame, periods_per_year: float | None) -> pd.DataFrame:
    """By calendar year, or by year of the data where there are no dates. Empty without years."""
    closes = log_wealth.index[1:]
    if isinstance(closes, pd.DatetimeIndex):
        years = closes.year
    elif periods_per_year:
        years = np.ceil(closes.to_numpy() / periods_per_year - 1e-9).astype(int)
    else:
        return pd.DataFrame(columns=log_wealth.columns)
    with np.errstate(invalid="ignore", over="ignore"):
        return np.expm1(log_wealth.diff().iloc[1:].groupby(years).sum(min_count=1))


def rolling_window(periods: int, periods_per_year: float | None) -> int:
    """A year, or a quarter of a run that is under two years long or has no years."""
    if periods_per_year and periods >= 2 * periods_per_year:
        return max(round(periods_per_year), 1)
    return max(periods // 4, 1)


def rolling_excess(log_wealth: pd.DataFrame, benchmark: pd.Series, window: int) -> pd.DataFrame:
    """Log growth above the benchmark over the `window` periods up to each close. Blank after ruin."""
    lead = log_wealth.sub(benchmark, axis=0)
    return lead.where(np.isfinite(lead)).diff(window).iloc[window:]
