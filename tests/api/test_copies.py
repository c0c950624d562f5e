"""Nothing that a result hands out can change it."""

import json
from contextlib import suppress

import pandas as pd
import pytest

import portfolio
from tests.markets import walk_prices

MARKET = portfolio.Market.from_prices(walk_prices(120))
TERMS = {"capital": 1000, "max_weight": "40%"}
CASES = {
    "result": (
        lambda: portfolio.backtest(MARKET, "eg", **TERMS),
        "wealth log_wealth returns value deposited trades weights targets next_weights regret regret_table "
        "versus notes summary",
    ),
    "benchmark": (lambda: portfolio.backtest(MARKET, "eg", benchmark="bah").benchmark, "log_wealth summary"),
    "comparison": (
        lambda: portfolio.compare(MARKET, ["eg"], rebalance=5, **TERMS),
        "wealth log_wealth regret summary to_dict details",
    ),
    "tuning": (
        lambda: portfolio.tune(MARKET, "eg", {"eta": [0.1, 9]}, train=40, test=40),
        "wealth log_wealth scores grid candidates notes to_dict",
    ),
    "study": (
        lambda: portfolio.study(MARKET, ["eg", "crp:NONE=1"], full=True),
        "rows failures notes table mean_rank to_dict",
    ),
    "simulation": (
        lambda: portfolio.simulate("random-walk", ["eg"], periods=30, paths=2),
        "regret first_path to_dict",
    ),
}


def handed_out(result, names):
    parts = [getattr(result, name) for name in names.split()]
    return [part() if callable(part) else part for part in parts]


def as_text(parts):
    return json.dumps(parts, default=lambda table: table.to_csv())


def spoil(value):
    if isinstance(value, pd.Series | pd.DataFrame):
        value.index.names = ["spoiled"] * value.index.nlevels
        for column in range(value.shape[1]) if value.ndim == 2 else ():
            with suppress(TypeError, ValueError):  # it does not hold numbers, or is read-only
                value.iloc[-1, column] = 99
        if value.ndim == 1:
            value.iloc[-1] = 99
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            spoil(part)
        value.clear()


@pytest.mark.parametrize("kind", CASES)
def test_what_is_handed_out_is_a_copy(kind):
    make, names = CASES[kind]
    result = make()
    before = as_text(handed_out(result, names))
    spoil(handed_out(result, names))
    assert as_text(handed_out(result, names)) == before
