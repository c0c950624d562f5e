"""A table of weights as a strategy."""

import json
import shutil

import pandas as pd
import pytest

import portfolio
from tests.markets import GAP, final, frame, prices, walk_prices

MARKET = prices(freq="B", B=[100, 100, 200, 100, 200, 400])  # Tuesday 2 January to Tuesday 9


def table(rows, columns=("A", "B")):
    return pd.DataFrame(list(rows.values()), pd.to_datetime([f"2024-01-{day:02}" for day in rows]), columns)


@pytest.mark.parametrize(
    ("rows", "terms", "wealth"),
    [
        ({3: (0.5, 0.5)}, {}, 2.5),  # nothing is traded between rows
        ({3: (0.5, 0.5)}, {"rebalance": "daily"}, 2.5),
        ({3: (0.5, 0.5)}, {"lag": 1}, 1.5),  # and no row before its lag is over
        ({3: (GAP, 1), 6: (1, GAP)}, {}, 2.0),  # a Saturday's row is Monday's trade
        ({3: (0, 1), 6: (1, 0), 7: (0, 1)}, {}, 4.0),
        ({3: (0.498, 0.498)}, {}, 2.5),
        ({3: (0, 0.5)}, {"cash": "0%"}, 2.5),
        ({3: (1, 0), 4: (0, 1)}, {"trade_from": "2024-01-05"}, 4.0),
        ({1: (0, 1), 20: (1, 0)}, {}, 4.0),
    ],
)
def test_small_cases(rows, terms, wealth):
    assert final(MARKET, table(rows), **terms) == pytest.approx(wealth, rel=1e-12)


def test_the_whole_run_trades_from_its_first_date():
    runs = portfolio.compare(MARKET, [table({5: (0, 1)}), "eg"])
    assert {result.wealth.index[0] for result in runs} == {pd.Timestamp("2024-01-05")}
    assert runs["bah"].wealth.iloc[-1] == 2.5
    assert runs[0].summary()["regret"] == pytest.approx(0, abs=1e-9)
    assert pd.isna(runs["eg"].summary()["regret_bound"])
    assert "learned from periods before trading began" in runs["eg"].notes[0]


@pytest.mark.parametrize(
    ("market", "weights", "message"),
    [
        (MARKET, table({3: (0.5, 0.5), 5: (0.5, 0.4)}), "on 2024-01-05 sum to 90.00%.*cash"),
        (MARKET, table({3: (0.7, 0.5)}), "on 2024-01-03 sum to 120.00%"),
        (MARKET, table({3: (0.5, 0.5)}, ["A", "BB"]), "holds BB on 2024-01-03.*Did you mean 'B'"),
        (MARKET, table({3: (0.5, 0.5)}, ["A", "cash"]), "holds cash on 2024-01-03. Add cash"),
        (MARKET, table({9: (0.5, 0.5)}), "leaves no period to trade"),
        (
            prices(B=[100, 100, GAP, GAP, GAP]),
            table({2: (1, 0), 5: (0, 1)}),
            "B on 2024-01-05, when it is not",
        ),
        (portfolio.Market.from_ratios([[1.0, 1.1]]), table({3: (1, 0)}), "have no dates"),
    ],
)
def test_refusals(market, weights, message):
    with pytest.raises(portfolio.PortfolioError, match=message):
        portfolio.backtest(market, weights)


def test_a_lagged_row_must_be_listed_when_it_is_traded():
    with pytest.raises(portfolio.DataError, match="B on 2024-01-04, when it is not"):
        portfolio.backtest(prices(B=[100, 100, GAP, GAP, GAP]), table({3: (0, 1)}), lag=1)


def test_orders_go_to_the_latest_row():
    plan = portfolio.orders(MARKET, table({3: (1, 0), 9: (0.2, 0.8), 10: (1, 0)}), deposit=1000)
    assert plan.table["value"].to_dict() == pytest.approx({"A": 200, "B": 800})
    assert "after the last close were not used" in plan.notes[-1]


RULE = """
class Rule:
    def update(self, state, ratios, weights, now):
        return {"S0" if now.signals["mood"] > 0 else "cash": 1}
"""
CONFIG = """
data.source = "prices.csv"
trading = { cash = "rates.csv", signals = "signals.csv", cost = "5bp" }
strategy = [
    { use = "weights.csv" },
    { use = "rule.py:Rule" },
    { use = "mix:of=eg+weights.csv", name = "both" },
    { use = "tco", trade_from = 2020-03-02, risk_free = "1%" },
]
"""


def test_a_saved_run_keeps_every_file_that_it_read(cli, cli_json, tmp_path):
    (study := tmp_path / "study").mkdir()
    walk_prices(90, ragged=True).to_csv(study / "prices.csv")
    (study / "weights.csv").write_text("date,S0,S2\n2020-01-15,60%,30%\n2020-03-16,,100%\n")
    (study / "rates.csv").write_text("DATE,DTB3\n2019-12-31,1.5\n2020-02-03,.\n2020-03-02,9\n")
    (study / "signals.csv").write_text("date,mood\n2020-01-20,1\n2020-02-20,-1\n")
    (study / "rule.py").write_text(RULE)
    (study / "c.toml").write_text(CONFIG)
    first = cli_json("compare", "study/c.toml", "--out", "run")
    shutil.rmtree(study)
    assert cli_json("compare", "run/run.toml", "--no-save")["results"] == first["results"]
    assert first["trading"]["trade_from"] == "2020-01-15"
    assert ">nan" not in (tmp_path / "run" / "report.html").read_text()
    cli("plot", "run", *(f"--chart={chart}" for chart in ("wealth", "relative", "regret", "drawdown")))


def test_frames_are_saved_too(tmp_path):
    rates = pd.Series([1 / 3, 7.1], pd.to_datetime(["2024-01-01", "2024-01-04"]))
    result = portfolio.backtest(MARKET, table({3: (1 / 3, 0.4), 5: (0, 1)}), cash=rates, cost="1bp")
    again = portfolio.compare_config(result.save(tmp_path / "run") / "run.toml")[0]
    assert json.dumps(again.summary()) == json.dumps(result.summary())


def test_a_period_earns_the_rate_known_at_its_opening_close():
    market = portfolio.Market.from_prices(frame(freq="365D", B=[100] * 4))
    rates = pd.Series(
        [10, 50, 20], [market.index[0], market.index[1] + pd.Timedelta(days=1), market.index[2]]
    )
    result = portfolio.backtest(market, "crp:cash=1", cash=rates)
    assert (result.returns + 1).tolist() == pytest.approx(
        [rate ** (365 / 365.25) for rate in (1.1, 1.1, 1.2)]
    )
    assert result.summary()["sharpe"] is None
    with pytest.raises(portfolio.DataError, match=r'no rate on or before 2024-01-02.*start="2026-01-01"'):
        portfolio.backtest(market, "crp", cash=rates[1:])
