"""Drawdowns, months, trades and rolling figures, against literal loops."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import portfolio
from portfolio.analysis import history
from portfolio.analysis.track_record import TrackRecord
from tests.markets import walk_prices

RAGGED = portfolio.Market.from_prices(walk_prices(300, ragged=True))


@pytest.mark.parametrize(
    ("wealth", "falls"),
    [
        ([1, 2, 1.5, 1, 2, 3, 2.7, 4, 1], [(0.75, 7, 8, None, 1), (0.5, 1, 3, 4, 3), (0.1, 5, 6, 7, 2)]),
        ([np.nan, 1, 0.5, 0, 0], [(1, 1, 3, None, 3)]),
        ([1, 1, 0.8, 1, np.nan], [(0.2, 1, 2, 3, 2)]),
        ([1, 2, 2], []),
    ],
)
def test_drawdowns_by_hand(wealth, falls):
    with np.errstate(divide="ignore"):
        found = history.worst_drawdowns(pd.Series(np.log(wealth)), 5)
    assert found == [pytest.approx(fall) for fall in falls]


def test_months_run_from_one_last_close_to_the_next():
    result = portfolio.backtest(RAGGED, "eg", cost="10bp")
    months = history.monthly_returns(result.log_wealth)
    wealth = result.wealth
    assert months.loc[2020, 1] == pytest.approx(wealth["2020-01"].iloc[-1] - 1)
    assert months.loc[2021, 1] == pytest.approx(wealth["2021-01"].iloc[-1] / wealth["2020-12"].iloc[-1] - 1)
    assert np.isnan(months.loc[2021, 12])


def test_a_window_of_the_whole_run_gives_the_summary():
    result = portfolio.backtest(RAGGED, "olmar", cost="10bp", rebalance=3)
    record = TrackRecord.of(result.run)
    summary = result.summary()
    volatility = history.rolling_volatility(record, RAGGED.periods, RAGGED.periods / record.years)
    assert volatility.dropna().item() == pytest.approx(summary["volatility"])
    turnover = history.rolling_turnover(record, RAGGED.periods, 1)
    assert turnover.dropna().item() == pytest.approx(summary["turnover"])


@pytest.mark.parametrize(
    "terms", [{}, {"rebalance": 7, "lag": 1, "cash": "3%"}, {"band": "5%", "delisted": "zero"}]
)
def test_moves_are_the_trades_of_an_account(terms, monkeypatch):
    monkeypatch.setattr(history, "_BLOCK_CELLS", 100)
    result = portfolio.backtest(RAGGED, "eg:eta=2", **terms)
    moves = history.latest_moves(result.weights.to_numpy(), result.market, 10_000)
    account = portfolio.backtest(RAGGED, "eg:eta=2", capital=1000, **terms)
    trades = account.trades.set_index(["date", "asset"])
    shares = trades["shares"] * trades["price"] / account.value.reindex(trades.index, level="date")
    expected = shares[shares.abs() >= 0.00005].drop(result.market.index[-1], errors="ignore").to_dict()
    assert {(move.close, move.asset): move.after - move.before for move in moves} == pytest.approx(expected)
    assert_allclose(np.diff([move.close.value for move in moves]).max(), 0)
    assert history.latest_moves(result.weights.to_numpy(), result.market, 7) == moves[:7]
