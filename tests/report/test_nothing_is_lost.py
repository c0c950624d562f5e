import os
import sys
from pathlib import Path

import pytest

import portfolio
from tests.markets import walk_prices


@pytest.fixture
def run(cli):
    walk_prices().to_csv("prices.csv")
    cli("backtest", "-d", "prices.csv", "-s", "crp", "--out", "run")
    return Path("run")


def test_a_folder_is_replaced_only_by_its_own_kind_of_run(cli, run):
    before = (run / "summary.json").read_bytes()
    tuning = [
        "tune",
        "-d",
        run / "prices.parquet",
        "-s",
        "eg",
        "--grid",
        "eta=1,2",
        "--train",
        20,
        "--test",
        20,
    ]
    assert "results of backtest" in cli(*tuning, "--out", run, fails=True).stderr
    with pytest.raises(portfolio.SettingError, match="results of backtest"):
        portfolio.tune("prices.csv", "eg", {"eta": [1, 2]}, train=20, test=20).save(run)
    assert (run / "summary.json").read_bytes() == before
    (run / "weights" / ".DS_Store").write_bytes(b"\0")
    cli("compare", run / "run.toml", "-s", "bah", "--out", run)
    assert (run / "summary.json").read_bytes() != before


def test_plot_replaces_no_file_and_refuses_a_run_that_is_cut_short(cli, run):
    Path("mine.png").write_text("mine")
    assert "already exists" in cli("plot", run, "--out", "mine.png", fails=True).stderr
    assert Path("mine.png").read_text() == "mine"
    whole = (run / "log_wealth.csv").read_bytes()
    for cut in (whole[:-4], b"".join(whole.splitlines(keepends=True)[:-3])):
        (run / "log_wealth.csv").write_bytes(cut)
        assert "cut short" in cli("plot", run, fails=True).stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_need_not_be_utf8(cli):
    name = os.fsdecode(b"caf\xe9.csv")
    Path(name).write_text(walk_prices()["S0"].rename("Close").to_csv())
    assert "caf" in cli("backtest", "-d", name, "-s", "crp", "--out", "run").stdout


def test_a_table_in_a_grid_is_refused():
    with pytest.raises(portfolio.SettingError, match="numbers or texts"):
        portfolio.tune("sample", "eg", {"eta": [{"a": 1}]})


def test_help_has_headings(cli):
    text = cli("backtest", "--help").stdout
    assert (
        text.index("\nMandate:")
        < text.index("--max-weight")
        < text.index("\nAccount:")
        < text.index("--capital ")
    )
