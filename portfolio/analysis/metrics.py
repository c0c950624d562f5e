"""The usual performance figures, from a book."""

import math
from typing import Any

import numpy as np

from portfolio.arrays import Floats
from portfolio.engine.ledger import Book
from portfolio.market.market import Market


def wealth(log_wealth: Any) -> Any:
    """Infinite where it is past the range of a float; the logs stay exact."""
    with np.errstate(over="ignore"):
        return np.exp(log_wealth)


def drawdowns(log_wealth: Floats) -> Floats:
    """The share of the running peak that is lost, at each close."""
    return 0.0 - np.expm1(log_wealth - np.maximum.accumulate(log_wealth))


def period_sharpe(growth: Floats, risk_free: float, periods_per_year: float | None) -> float | None:
    """Mean excess return over its standard deviation, for one period; None if nothing varies."""
    deviation = float(growth.std(ddof=1)) if len(growth) > 1 else 0.0
    if not deviation > 1e-14:
        return None
    return (float(growth.mean()) - (1 + risk_free) ** (1 / (periods_per_year or math.inf))) / deviation


def performance(book: Book, market: Market, risk_free: float) -> dict[str, Any]:
    """Figures for a book that ends at the market's last close. Annual ones are None without years."""
    logs, periods = book.log_wealth(), len(book.growth)
    first, elapsed = market.periods - periods, market.elapsed_years
    figures: dict[str, Any] = {"wealth": float(wealth(logs[-1])), "log_wealth": float(logs[-1])}
    figures |= dict.fromkeys(("cagr", "volatility", "sharpe", "annual_turnover"))
    turnover = float(book.traded[1:].sum()) / 2
    if elapsed is not None:
        years = float(elapsed[-1] - elapsed[first])
        sharpe = period_sharpe(book.growth, risk_free, periods / years)
        figures["cagr"] = float(wealth(logs[-1] / years)) - 1
        figures["volatility"] = (
            float(book.growth.std(ddof=1)) * math.sqrt(periods / years) if periods > 1 else None
        )
        figures["sharpe"] = None if sharpe is None else sharpe * math.sqrt(periods / years)
        figures["annual_turnover"] = turnover / years
    lost = drawdowns(logs)
    trough = int(lost.argmax())
    return figures | {
        "max_drawdown": float(lost[trough]),
        "drawdown_recovered": bool(lost[trough:].min() <= 1e-12),
        "turnover": turnover / periods,
        "costs": float(0.0 - np.expm1(np.log1p(-book.fees).sum())),
    }
