"""The figures that a study's cells can show."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from portfolio.errors import SettingError, suggestion


class Metric(NamedTuple):
    better: Literal["higher", "lower"]
    style: Literal["multiple", "percent", "decimal", "money", "count", "rate", "small"]
    part: Literal["performance", "regret", "versus", "account"] = "performance"


METRICS = {
    "wealth": Metric("higher", "multiple"),
    "log_wealth": Metric("higher", "decimal"),
    "cagr": Metric("higher", "percent"),
    "volatility": Metric("lower", "percent"),
    "sharpe": Metric("higher", "decimal"),
    "sortino": Metric("higher", "decimal"),
    "calmar": Metric("higher", "decimal"),
    "max_drawdown": Metric("lower", "percent"),
    "turnover": Metric("lower", "percent"),
    "annual_turnover": Metric("lower", "percent"),
    "costs": Metric("lower", "percent"),
    "regret": Metric("lower", "decimal", "regret"),
    "net_regret": Metric("lower", "decimal", "regret"),
    "average_regret": Metric("lower", "small", "regret"),
    "best_asset_regret": Metric("lower", "decimal", "regret"),
    "regret_bound": Metric("lower", "decimal", "regret"),
    "realised_bound": Metric("lower", "decimal", "regret"),
    "worst_case_bound": Metric("lower", "decimal", "regret"),
    "excess_growth": Metric("higher", "percent", "versus"),
    "delayed_excess_growth": Metric("higher", "percent", "versus"),
    "p_value": Metric("lower", "decimal", "versus"),
    "p_adjusted": Metric("lower", "decimal", "versus"),
    "tracking_error": Metric("lower", "percent", "versus"),
    "information_ratio": Metric("higher", "decimal", "versus"),
    "beta": Metric("lower", "decimal", "versus"),
    "alpha": Metric("higher", "percent", "versus"),
    "break_even_cost": Metric("higher", "rate", "versus"),
    "value": Metric("higher", "money", "account"),
    "irr": Metric("higher", "percent", "account"),
    "fees": Metric("lower", "money", "account"),
    "orders": Metric("lower", "count", "account"),
}
DEFAULT_METRIC = "wealth"


def metric_name(given: str) -> str:
    name = str(given).strip().lower().replace("-", "_").removeprefix("versus.")
    if name not in METRICS:
        raise SettingError(f"There is no metric '{given}'. {suggestion(name, METRICS)}")
    return name


def figure(row: Mapping[str, Any], name: str) -> float | None:
    """A row's figure, or None where it has none."""
    part = METRICS[name].part
    holder = row[part] if part in ("versus", "account") else row
    return None if holder is None else holder.get(name)
