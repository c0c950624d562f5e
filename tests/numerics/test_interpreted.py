"""Kernels give the same results as plain Python and as machine code."""

import numpy as np
import pytest

import portfolio
from portfolio.numerics import compiler
from portfolio.strategies import CLASSES
from tests.markets import walk, walk_prices

MARKETS = {
    "ordinary": walk(12, 3),
    "flat": np.ones((7, 2)),
    "one asset": walk(7, 1),
    "a total loss": walk(9, 3) * (np.arange(9)[:, None] < [9, 4, 9]),
    "everything is lost": np.vstack([walk(6, 2), np.zeros((1, 2))]),
    "past the range of a float": walk(9, 3) * 1e40,
}
SMALL = {
    "up": "up:points=128",
    "anticor": "anticor:window=3",
    "bk": "bk:window=2",
    "bnn": "bnn:window=2,neighbours=2",
    "corn": "corn:window=2",
    "vol-target": "vol-target:window=3",
}


def spec_of(strategy):
    return (
        f"{strategy.key}:window=4,refit=2"
        if "refit" in strategy.declared()
        else SMALL.get(strategy.key, strategy.key)
    )


def both_ways(monkeypatch, work):
    compiled = work()
    with monkeypatch.context() as patch:
        patch.setattr(compiler, "_interprets", True)
        return compiled, work()


@pytest.mark.parametrize("spec", [spec_of(strategy) for strategy in CLASSES if strategy.key != "by-state"])
def test_every_strategy_at_zeros_and_overflows(spec, monkeypatch):
    cash = "0%" if spec.startswith(("floor", "vol-target")) else None
    for situation, ratios in MARKETS.items():

        def work(ratios=ratios):
            market = portfolio.Market.from_ratios(ratios, periods_per_year=12, allow_jumps=True)
            result = portfolio.backtest(market, spec, cost="10bp", cash=cash, regret_points=2)
            return np.append(result.log_wealth, result.regret)

        np.testing.assert_allclose(*both_ways(monkeypatch, work), rtol=1e-6, atol=1e-6, err_msg=situation)


@pytest.mark.parametrize("spec", ["ons", "eg", "tco"])
@pytest.mark.parametrize("deposit", ["300/week", "-3000/week"])
def test_an_account_under_a_mandate_on_ragged_data(spec, deposit, monkeypatch):
    terms = {"capital": 1e4, "commission": 1, "whole_shares": True, "max_weight": "60%", "lag": 1}

    def work():
        market = portfolio.Market.from_prices(walk_prices(30, ragged=True))
        return portfolio.backtest(market, spec, cost="10bp", deposit=deposit, **terms).value

    np.testing.assert_allclose(*both_ways(monkeypatch, work), rtol=1e-9)
