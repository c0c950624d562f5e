"""An account in the run folder, the chart, the report and the terminal."""

import pandas as pd
import pytest
from numpy.testing import assert_allclose

import portfolio
from portfolio.report import formats, terminal
from portfolio.report.curves import Curves
from portfolio.report.orders import print_orders
from tests.report.test_figures import draw, lines

DATES = pd.to_datetime(["2024-01-31", "2024-02-01", "2024-02-02"])
MARKET = portfolio.Market.from_prices(pd.DataFrame({"=A": [10.0, 20.0, 30.0]}, DATES))


@pytest.fixture(scope="module")
def runs():
    return portfolio.compare(MARKET, {"@mine": "crp"}, capital=1000, deposit="400/month")


@pytest.fixture(scope="module")
def folder(runs, tmp_path_factory):
    return runs.save(tmp_path_factory.mktemp("account") / "run")


def test_the_folder_has_the_money_and_the_trades(folder):
    assert_allclose(pd.read_csv(folder / "value.csv")["'@mine"], [1000, 2400, 3600])
    assert_allclose(pd.read_csv(folder / "deposited.csv")["'@mine"], [1000, 1400, 1400])
    trades = pd.read_csv(folder / "trades" / "mine.csv")
    assert list(trades.columns) == ["date", "asset", "shares", "price", "cost"]
    assert trades[["date", "asset"]].to_numpy().tolist() == [["2024-01-31", "'=A"], ["2024-02-01", "'=A"]]
    assert_allclose(trades[["shares", "price", "cost"]], [[100, 10, 0], [20, 20, 0]])


def test_the_chart_is_the_same_from_memory_and_from_the_folder(runs, folder):
    for curves in (Curves.of(runs), Curves.saved_in(folder)):
        drawn = lines(draw(curves, "value"))
        assert_allclose(drawn["@mine"], [1000, 2400, 3600])
        assert_allclose(drawn["paid in"], [1000, 1400, 1400])


def test_the_terminal_and_the_report_show_the_account(runs, folder, capsys):
    terminal.print_backtest(runs.to_dict(), runs.requested)
    for text in (capsys.readouterr().out, (folder / "report.html").read_text(encoding="utf-8")):
        for part in ("capital 1,000, deposits 400/month", "The account", "3,600.00", "1,400.00"):
            assert part in text


def test_without_an_account_there_is_no_value(tmp_path):
    folder = portfolio.backtest(MARKET, "crp").save(tmp_path / "run")
    assert not (folder / "value.csv").exists()
    with pytest.raises(portfolio.SettingError, match=r"needs an account.*capital"):
        draw(Curves.saved_in(folder), "value")


def test_a_commission_is_not_described_as_no_costs():
    result = portfolio.backtest(MARKET, "crp", capital=1000, commission=1.5, whole_shares=True)
    assert formats.describe_trading(result.summary()["trading"]) == (
        "cost 0bp a side, rebalanced every period, capital 1,000, commission 1.5 an order, whole shares"
    )


@pytest.mark.parametrize(("age", "said"), [(3, "of today (3 days old)."), (None, "of today.")])
def test_orders_say_how_old_the_prices_are(age, said, capsys):
    summary = portfolio.orders(MARKET, "crp", {"=A": 1}).to_dict()
    print_orders(summary | {"as_of": "today", "age_days": age})
    assert said in capsys.readouterr().out
