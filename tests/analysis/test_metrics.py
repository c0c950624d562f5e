import empyrical
import numpy as np
import pandas as pd
import pytest

import portfolio
from tests.markets import alternating, final, prices, walk


def test_agrees_with_empyrical():
    market = portfolio.Market.from_ratios(walk(700, 4, 1, 0.02), periods_per_year=252)
    result = portfolio.backtest(market, "olmar", cost="5bp", risk_free="3%")
    returns, summary = result.returns, result.summary()
    pd.testing.assert_series_equal(returns, result.wealth.pct_change().iloc[1:])
    assert summary["cagr"] == pytest.approx(empyrical.annual_return(returns))
    assert summary["volatility"] == pytest.approx(empyrical.annual_volatility(returns))
    assert summary["sharpe"] == pytest.approx(empyrical.sharpe_ratio(returns, 1.03 ** (1 / 252) - 1))
    assert summary["max_drawdown"] == pytest.approx(-empyrical.max_drawdown(returns))


@pytest.mark.parametrize("rows", [365, 252, 12])
def test_years_come_from_the_dates(rows):
    dates = pd.date_range("2021-01-01", "2022-01-01", periods=rows).normalize()
    market = portfolio.Market.from_prices(pd.DataFrame({"A": np.geomspace(100, 200, rows)}, dates))
    assert portfolio.backtest(market, "bah").summary()["cagr"] == pytest.approx(1, abs=0.002)


def test_annual_figures_need_years():
    summary = portfolio.backtest(portfolio.Market.from_ratios(walk()), "crp").summary()
    assert [summary[key] for key in ("cagr", "volatility", "sharpe", "annual_turnover")] == [None] * 4


def test_drawdown_counts_from_the_first_close():
    summary = portfolio.backtest(prices(A=[100, 50, 55, 60]), "bah").summary()
    assert (summary["max_drawdown"], summary["drawdown_recovered"]) == (pytest.approx(0.5), False)
    assert portfolio.backtest(prices(A=[100, 80, 100]), "bah").summary()["drawdown_recovered"]


def test_turnover_and_costs():
    market = portfolio.Market.from_ratios(alternating(10))
    assert portfolio.backtest(market, "crp").summary()["turnover"] == pytest.approx(0.3 * 9 / 10)
    costs = portfolio.backtest(market, "crp", cost="1%").summary()["costs"]
    assert costs == pytest.approx(1 - final(market, "crp", cost="1%") / 1.25**10)
