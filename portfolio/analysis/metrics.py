"""The usual performance figures, from a book."""

import math
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.ledger.ledger import Book
from portfolio.market.market import Market


def wealth(log_wealth: Any) -> Any:
    """Infinite where it is past the range of a float; the logs stay exact."""
    with np.errstate(over="ignore"):
        return np.exp(log_wealth)


def drawdowns(log_wealth: Floats) -> Floats:
    """The share of the running peak that is lost, at each close."""
    return 0.0 - np.expm1(log_wealth - np.maximum.accumulate(log_wealth))


def period_sharpe(excess: Floats) -> float | None:
    """The mean of the returns above the risk-free rate, over their deviation; None if nothing varies."""
    deviation = float(excess.std(ddof=1)) if len(excess) > 1 else 0.0
    return float(excess.mean()) / deviation if deviation > 1e-14 else None


def performance(book: Book, market: Market, risk_free_growth: Floats) -> dict[str, Any]:
    """Figures for a book of the market's periods. Annual ones are None without years."""
    logs, periods, elapsed = book.log_wealth(), market.periods, market.elapsed_years
    figures: dict[str, Any] = {"wealth": float(wealth(logs[-1])), "log_wealth": float(logs[-1])}
    figures |= dict.fromkeys(("cagr", "volatility", "sharpe", "sortino", "calmar", "annual_turnover"))
    turnover, lost = float(book.traded.sum()) / 2, drawdowns(logs)
    trough = int(lost.argmax())
    if elapsed is not None:
        years = float(elapsed[-1])
        excess = book.growth - risk_free_growth
        sharpe, downside = period_sharpe(excess), math.sqrt(np.square(np.minimum(excess, 0)).mean())
        figures["cagr"] = float(wealth(logs[-1] / years)) - 1
        figures["volatility"] = (
            float(book.growth.std(ddof=1)) * math.sqrt(periods / years) if periods > 1 else None
        )
        figures["sharpe"] = None if sharpe is None else sharpe * math.sqrt(periods / years)
        if downside > 1e-14:
            figures["sortino"] = float(excess.mean()) / downside * math.sqrt(periods / years)
        if lost[trough] > 1e-12:
            figures["calmar"] = figures["cagr"] / float(lost[trough])
        figures["annual_turnover"] = turnover / years
    with np.errstate(divide="ignore"):  # fees may take everything
        costs = float(0.0 - np.expm1(np.log1p(-book.fees).sum()))
    return figures | {
        "max_drawdown": float(lost[trough]),
        "drawdown_recovered": bool(lost[trough:].min() <= 1e-12),
        "turnover": turnover / periods,
        "costs": costs,
    }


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
