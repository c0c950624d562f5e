"""What goes wrong night after night: nothing may be lost, and nothing ordered twice."""

import datetime
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import portfolio
from portfolio.cli.main import main
from portfolio.experiments.orders import open_journal
from tests.markets import GAP, frame, walk_prices

PRICES = walk_prices(70, volatility=0.01).round(2)
TERMS = {"rebalance": "monthly", "commission": 1, "whole_shares": True}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "journal.csv"


@pytest.fixture
def run(path):
    def on(date, holdings=None, *, table=PRICES, strategy="eg:eta=4", **terms):
        market = portfolio.Market.from_prices(table.loc[:date])
        return portfolio.orders(market, strategy, holdings, journal=path, **TERMS | terms)

    return on


def after(plan):
    return (plan.table["held"] + plan.table["shares"]).to_dict()


def kinds(plan):
    return [doubt.kind for doubt in plan.doubts]


def entries(path):
    with open_journal(path) as journal:
        return journal.entries


def written_yesterday(path):
    today = datetime.date.today()
    path.write_text(path.read_text().replace(f"{today}T", f"{today - datetime.timedelta(1)}T"))


def test_between_rebalances_only_a_deposit_is_invested(run):
    first = run("2020-01-15", deposit=50_000)
    quiet = run("2020-01-20")
    assert (first.due, quiet.due, quiet.next_due) == (True, False, "2020-02-03")
    assert not quiet.table["shares"].any()
    assert (after(quiet), quiet.cash_left) == (after(first), first.cash_left)
    topped_up = run("2020-01-21", deposit=1000)
    assert (topped_up.table["shares"] >= 0).all()
    spent = topped_up.table["value"].sum() + topped_up.table["cost"].sum()
    assert spent > 800
    assert spent + topped_up.cash_left == pytest.approx(1000 + first.cash_left)


@pytest.mark.parametrize("lag", [0, 1])
def test_a_missed_rebalance_is_made_once(run, lag):
    run("2020-01-15", deposit=500_000, lag=lag)
    late = run("2020-02-05", lag=lag)
    assert late.due and (late.table["shares"] < 0).any()
    assert "scheduled for 2020-02-03" in " ".join(late.notes)
    assert not run("2020-02-06", lag=lag).due


def test_a_month_end_before_a_holiday_is_made_up_at_the_next_close(run):
    table = PRICES.drop(pd.Timestamp("2020-01-31"))
    dates = ("2020-01-15", "2020-01-30", "2020-02-03", "2020-02-04")
    due = [run(date, table=table, rebalance="month-end", deposit=9000).due for date in dates]
    assert due == [True, False, True, False]


def test_a_second_run_replaces_the_entry_and_warns(run, path):
    run("2020-01-15", deposit=50_000)
    first = run("2020-02-03", deposit=700)
    for again in (run("2020-02-03", deposit=700), run("2020-02-03")):
        pd.testing.assert_frame_equal(again.table, first.table)
        assert (again.due, again.deposit, kinds(again)) == (True, 700, ["repeated"])
    other = run("2020-02-03", deposit=5000)
    assert "trade only the difference" in other.doubts[0].text
    assert [entry.deposit for entry in entries(path)] == [50_000, 5000]
    assert run("2020-02-04").table["held"].to_dict() == after(other)


def test_a_second_run_keeps_the_holdings_of_the_first(run):
    first = run("2020-01-15", {"S0": 100, "S1": 7})
    pd.testing.assert_frame_equal(run("2020-01-15").table, first.table)


def test_a_second_run_after_the_fills_does_not_spend_the_deposit_again(run, path):
    filled = after(run("2020-01-15", deposit=50_000))
    before = path.read_bytes()
    with pytest.raises(portfolio.DataError, match="have been placed"):
        run("2020-01-15", filled, deposit=50_000)
    assert path.read_bytes() == before


def test_prices_that_were_not_updated_do_not_undo_an_old_entry(run, path):
    run("2020-01-15", deposit=50_000)
    written_yesterday(path)
    with pytest.raises(portfolio.DataError, match="still end on 2020-01-15"):
        run("2020-01-15", deposit=400)
    with pytest.raises(portfolio.DataError, match="goes on to 2020-01-15"):
        run("2020-01-14")
    assert kinds(run("2020-01-16")) == ["stale"]


def test_current_prices_are_not_stale(run, path):
    table = PRICES.set_axis(pd.bdate_range(end=datetime.date.today(), periods=len(PRICES)))
    run(table.index[-3], table=table, deposit=5000)
    written_yesterday(path)
    assert kinds(run(table.index[-2], table=table)) == []


HOLDER = """
import os, sys, pathlib
from portfolio.experiments.orders import open_journal

def stall(descriptor):
    print("writing", flush=True)
    sys.stdin.read()

os.fsync = stall
with open_journal(pathlib.Path(sys.argv[1])) as journal:
    journal.record(journal.entries[0])
"""


def test_a_run_that_is_writing_shuts_others_out_until_it_is_killed(run, path):
    first = run("2020-01-15", deposit=50_000)
    before = path.read_bytes()
    command = [sys.executable, "-c", HOLDER, path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as writer:
        try:
            assert writer.stdout.readline() == "writing\n"
            with pytest.raises(portfolio.DataError, match="Another run"):
                run("2020-01-16")
        finally:
            writer.kill()
    assert path.read_bytes() == before
    assert run("2020-01-16").table["held"].to_dict() == after(first)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"strategy": "crp"}, "is the journal of 'eg:eta=4"),
        ({"rebalance": "weekly"}, "this run is of .*weekly"),
        ({"lag": 1}, "this run is of .*--lag 1"),
        ({"table": PRICES.drop(columns="S2")}, "holds S2"),
        ({"table": PRICES.loc["2020-01-16":]}, "before the prices do"),
        ({"deposit": -60_000}, "cannot be met"),
    ],
)
def test_a_run_that_stops_leaves_the_journal_alone(run, path, change, message):
    run("2020-01-15", deposit=50_000)
    before = path.read_bytes()
    with pytest.raises(portfolio.DataError, match=message):
        run("2020-02-03", **change)
    assert path.read_bytes() == before


def test_a_configs_single_deposit_is_not_paid_in_every_night(path, tmp_path):
    PRICES.to_csv(tmp_path / "p.csv")
    config = tmp_path / "c.toml"
    config.write_text('[data]\nsource = "p.csv"\n[trading]\ndeposit = 500\n[[strategy]]\nuse = "crp"\n')
    assert portfolio.orders(config=config).wealth == 500
    with pytest.raises(portfolio.SettingError, match="single deposit"):
        portfolio.orders(config=config, journal=path)


def test_clearing_the_settings_changes_the_plan(run, path):
    first = run("2020-01-15", deposit=50_000)
    path.write_text(re.sub('"eg:[^"]*"', "", path.read_text()))
    assert run("2020-02-03", strategy="crp").table["held"].to_dict() == after(first)


def test_another_file_is_never_written_over(run, path):
    PRICES.to_csv(path)
    with pytest.raises(portfolio.DataError, match="not a journal"):
        run("2020-01-15", deposit=50_000)
    assert len(pd.read_csv(path)) == len(PRICES)


def test_a_spreadsheet_may_respell_sort_and_annotate_it(run, path):
    names = ["007", "1E5", "MAR1", "=A1"]
    table = PRICES.set_axis(names, axis=1)
    run("2020-01-02", table=table, deposit=50_000)
    last = run("2020-02-03", table=table, deposit=400)
    rows = pd.read_csv(path, parse_dates=["date"])
    assert set(rows["asset"].dropna()) == {f"'{name}" for name in names}
    rows = rows.assign(remark="paid; at last").sort_values("asset")
    spelling = {"sep": ";", "decimal": ",", "date_format": "%d.%m.%y", "float_format": "%.9g"}
    rows.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n", **spelling)

    plan = run("2020-02-04", table=table)
    assert (plan.table["held"].to_dict(), plan.due, plan.doubts) == (after(last), False, ())
    assert plan.cash_left == pytest.approx(last.cash_left)
    rewritten = pd.read_csv(path)
    assert set(rewritten["date"]) == {"2020-01-02", "2020-02-03", "2020-02-04"}
    assert (rewritten["remark"] == "paid; at last").sum() == len(rows)


def edited(path, row, **cells):
    rows = pd.read_csv(path, dtype=str)
    for column, cell in cells.items():
        rows.loc[row, column] = str(cell)
    rows.to_csv(path, index=False)


def test_a_corrected_fill_must_add_up(run, path):
    first = run("2020-01-15", deposit=50_000)
    order = first.table.loc["S0"]
    edited(path, 0, ordered=order["shares"] - 10)
    left = f"{first.cash_left + 10 * order['price']:.2f}"
    with pytest.raises(portfolio.DataError, match=f"write {left} there"):
        run("2020-01-16")
    edited(path, 4, left=left)
    plan = run("2020-01-16")
    assert (plan.table.loc["S0", "held"], plan.cash_left) == (order["shares"] - 10, float(left))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:-1], "0 rows for the account"),
        (lambda lines: [*lines[:-2], lines[-1]], "rows for 3 assets"),
        (lambda lines: [*lines, lines[-2]], "lists S3 twice"),
        (lambda lines: [*lines[:-1], lines[-1][:-1] + "2"], "version 2"),
        (lambda lines: [lines[0].replace("left", "rest"), *lines[1:]], "lost the columns left"),
    ],
)
def test_damage_is_named(run, path, damage, message):
    run("2020-01-15", deposit=50_000)
    run("2020-01-16")
    path.write_text("\n".join(damage(path.read_text().splitlines())))
    with pytest.raises(portfolio.DataError, match=message):
        run("2020-01-17")


def test_holdings_count_and_their_differences_are_listed(run):
    first = run("2020-01-15", deposit=50_000)
    expected = after(first)
    assert run("2020-01-16", expected).doubts == ()
    plan = run("2020-01-17", expected | {"S1": 3})
    assert plan.to_dict()["differences"] == [{"asset": "S1", "journal": expected["S1"], "held": 3}]
    assert (kinds(plan), plan.cash_left) == (["differences"], first.cash_left)
    later = run("2020-01-20")
    assert (later.table.loc["S1", "held"], later.doubts) == (3, ())


def test_an_old_export_is_named_and_a_newer_one_puts_it_right(run):
    flat = {"table": frame(B=[50] * 4), "strategy": "crp", "commission": 0}
    opened = after(run("2024-01-03", deposit=1000, **flat))
    topped_up = after(run("2024-01-04", deposit=200, **flat))
    old = run("2024-01-05", opened, deposit=200, **flat)
    assert "from before the orders of 2024-01-04" in old.doubts[0].text
    assert after(run("2024-01-05", topped_up, **flat)) == {"A": 7, "B": 14}


def test_an_exports_cash_counts_only_where_it_is_less(run, tmp_path):
    first = run("2020-01-15", deposit=50_000)
    export = tmp_path / "export.csv"
    lines = "".join(f"{name},{count},\n" for name, count in after(first).items())
    for cash, left in ((5000, first.cash_left), (1.5, 1.5)):
        export.write_text(f"Symbol,Quantity,Value\n{lines}Cash & Cash Investments,,{cash}\n")
        plan = run("2020-01-16", export)
        assert plan.cash_left == left
        assert f"{cash:,.2f}" in " ".join(plan.notes)


def test_revised_prices_are_reported_once(run):
    run("2020-01-15", deposit=50_000)
    revised = PRICES.copy()
    revised.loc[:"2020-01-10", "S0"] *= 1.1
    plan = run("2020-01-16", table=revised)
    assert kinds(plan) == ["revised"]
    assert "2020-01-15" in plan.doubts[0].text
    assert kinds(run("2020-01-17", table=revised)) == []


def test_a_split_that_restates_the_prices_needs_the_holdings(run, path):
    held = after(run("2020-01-15", deposit=50_000))
    restated = PRICES.assign(S0=PRICES["S0"] / 2)
    with pytest.raises(portfolio.DataError, match=r"S0 at .* A split"):
        run("2020-01-16", table=restated)
    assert kinds(run("2020-01-16", held, table=restated)) == ["differences"]
    assert kinds(run("2020-01-16", held | {"S0": 2 * held["S0"]}, table=restated)) == []
    assert entries(path)[-1].wealth == pytest.approx(1, abs=0.02)


def test_a_split_that_the_traded_closes_show_is_applied(path, tmp_path):
    prices = tmp_path / "X.csv"
    prices.write_text("Date,Close,Adj Close\n2024-01-02,99,99\n2024-01-03,100,100\n")
    portfolio.orders(prices, "crp", journal=path, deposit=1000)
    prices.write_text("Date,Close,Adj Close\n2024-01-02,99,33\n2024-01-03,100,33.33\n2024-01-04,34,34\n")
    plan = portfolio.orders(prices, "crp", journal=path)
    assert (plan.table.loc["X", "held"], plan.wealth) == pytest.approx((30, 1020))
    assert entries(path)[-1].wealth == pytest.approx(1.02, rel=1e-3)


def test_a_month_that_was_not_over_is_no_split_and_counts_in_the_wealth(path, tmp_path):
    dates = ["2023-11-30", "2023-12-29", "2024-01-15", "2024-01-31", "2024-02-15"]
    table = pd.DataFrame({"A": [100, 100, 100, 112, 120]}, pd.DatetimeIndex(dates, name="date"))
    for rows, deposit in ((3, 1000), (5, None)):
        table[:rows].to_csv(tmp_path / "p.csv")
        market = portfolio.load(tmp_path / "p.csv", resample="monthly")
        plan = portfolio.orders(market, "crp", journal=path, deposit=deposit)
    assert (plan.wealth, entries(path)[-1].wealth) == pytest.approx((1200, 1.2))


def test_a_halving_on_a_missed_night_stops_the_next(run):
    run("2020-02-20", deposit=50_000)
    table = PRICES * np.pi
    table.loc["2020-02-21":, "S0"] /= 2
    with pytest.raises(portfolio.DataError, match="on 2020-02-21, which looks like a split"):
        run("2020-02-25", table=table)


def test_under_a_lag_money_follows_the_fills_and_a_shortfall_is_made_up(path):
    table = frame(A=[100, 100, 110, 110, 110])

    def on(close, deposit=None):
        market = portfolio.Market.from_prices(table.iloc[: close + 1])
        return portfolio.orders(market, "crp", journal=path, lag=1, rebalance="yearly", deposit=deposit)

    on(1, 1000)
    overspent = on(2)
    assert (overspent.cash_left, overspent.wealth) == pytest.approx((-100, 1000))
    assert not overspent.table["shares"].any()
    assert on(3, 60).cash_left == pytest.approx(-40)
    made_up = on(4, 150)
    assert (made_up.table.loc["A", "shares"], made_up.cash_left) == pytest.approx((1, 0))


def test_a_delisted_holding_is_doubtful(run):
    run("2020-01-15", deposit=50_000)
    table = PRICES.copy()
    table.loc["2020-01-17":, "S3"] = GAP
    assert kinds(run("2020-01-17", table=table)) == []
    assert kinds(run("2020-01-24", table=table)) == ["unsellable"]


def test_an_account_can_be_emptied_and_filled_again(run):
    table = frame(B=[50] * 5)
    free = {"table": table, "commission": 0}
    run("2024-01-03", deposit=1000, **free)
    assert run("2024-01-04", deposit=-1000, **free).table["value"].sum() == -1000
    assert run("2024-01-05", **free).wealth == 0
    assert run("2024-01-06", deposit=400, **free).table["value"].tolist() == [200, 200]


def test_prices_without_dates(path):
    table = PRICES.reset_index(drop=True)
    due = [
        portfolio.orders(
            portfolio.Market.from_prices(table[:rows]), "eg", journal=path, rebalance=2, deposit=100
        ).due
        for rows in (6, 7, 8)
    ]
    assert due == [True, False, True]


def test_a_doubtful_run_prints_its_json_and_has_status_3(path, tmp_path):
    PRICES.to_csv(tmp_path / "p.csv")
    command = [
        "orders",
        "-s",
        "crp",
        "-d",
        f"{tmp_path}/p.csv",
        "--journal",
        str(path),
        "--deposit=9",
        "--json",
    ]
    first, second = (CliRunner().invoke(main, command) for _ in range(2))
    assert (first.exit_code, second.exit_code) == (0, 3)
    assert json.loads(second.stdout)["doubts"][0]["kind"] == "repeated"
    assert "Check: An earlier run" in second.stderr


def test_a_journal_of_version_1_opens_whole(path):
    """A holiday of B has left money earmarked, and a rebalance unfinished."""
    stored = Path(__file__).with_name("journal-1.csv")
    shutil.copy(stored, path)
    table = frame(start="2024-01-29", A=[100, 100, 100, 150, 150], B=[50, 50, 50, GAP, 50])
    market = portfolio.Market.from_prices(table)
    plan = portfolio.orders(market, "crp", journal=path, rebalance="monthly", whole_shares=True)
    assert not plan.due
    assert plan.table["held"].to_dict() == {"A": 50, "B": 100}
    assert plan.table["shares"].to_dict() == {"A": -6, "B": 30}
    assert (plan.wealth, plan.cash_left) == pytest.approx((13_130, 30))
    assert path.read_text().startswith(stored.read_text())
