import csv
import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest

import portfolio
from portfolio.report import formats
from portfolio.report.curves import Curves
from portfolio.runs import files, folders, writing
from tests.markets import ROOT, walk_prices

HOSTILE = ["=1+1", "<script>alert(1)</script>", "$a^b_{$", "../x"]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    market = portfolio.Market.from_prices(walk_prices(60, ragged=True).set_axis(HOSTILE, axis=1))
    runs = portfolio.compare(
        market, dict(zip(HOSTILE, ["ons", "eg", "hedge", "olmar"], strict=True)), cost="5bp"
    )
    return runs, runs.save(tmp_path_factory.mktemp("saved") / "run")


def test_users_text_stays_text(saved):
    runs, folder = saved
    assert [path.name for path in folder.parent.iterdir()] == ["run"]
    assert len(list((folder / "weights").iterdir())) == len(runs)
    for path in folder.rglob("*.csv"):
        assert "=1+1" not in {cell for row in csv.reader(path.read_text().splitlines()) for cell in row}
    assert "'=1+1" in (folder / "wealth.csv").read_text()
    assert "<script>alert" not in (folder / "report.html").read_text()
    assert "&lt;script&gt;alert" in (folder / "report.html").read_text()
    pd.testing.assert_frame_equal(portfolio.compare_config(folder / "run.toml").summary(), runs.summary())


def test_the_folder_reads_back_as_it_was_drawn(saved):
    runs, folder = saved
    curves = Curves.saved_in(folder)
    for run in runs:
        np.testing.assert_allclose(curves.log_wealth[run.name], run.log_wealth, atol=1e-14)
        assert list(curves.weights(run.name).columns) == HOSTILE
        np.testing.assert_allclose(curves.weights(run.name), run.weights, atol=1e-14)
        expected = run.regret_table.dropna(axis=1, how="all")
        np.testing.assert_allclose(curves.regret(run.name)[expected.columns], expected, atol=1e-13)


@pytest.mark.parametrize(
    ("chart", "suffix", "start"),
    [
        ("wealth", "png", b"\x89PNG"),
        ("relative", "pdf", b"%PDF"),
        *(
            (chart, "svg", b"<?xml")
            for chart in ("regret", "drawdown", "weights", "rolling", "contributions", "cost")
        ),
    ],
)
def test_plot(saved, cli, tmp_path, chart, suffix, start):
    cli("plot", saved[1], "--chart", chart, "--out", f"c.{suffix}")
    assert (tmp_path / f"c.{suffix}").read_bytes().startswith(start)


def test_plot_only_some_and_never_over_an_unnamed_file(saved, cli, tmp_path):
    cli("plot", saved[1], "--only", "bah", "--out", "c.svg")
    assert "bah" in (tmp_path / "c.svg").read_text()
    assert "hindsight" not in (tmp_path / "c.svg").read_text()
    (tmp_path / "wealth.png").write_text("mine")
    cli("plot", saved[1])
    assert (tmp_path / "wealth.png").read_text() == "mine"
    assert (tmp_path / "wealth-2.png").is_file()
    assert "Did you mean 'bah'" in cli("plot", saved[1], "--only", "bha", fails=True).stderr
    assert "not a saved run" in cli("plot", ".", fails=True).stderr


@pytest.mark.parametrize("name", ["summary.json", "log_wealth.csv", "regret.csv"])
def test_a_damaged_folder_is_named(saved, cli, tmp_path, name):
    shutil.copytree(saved[1], tmp_path / "run")
    (tmp_path / "run" / name).write_text("x\n")
    assert name in cli("plot", "run", "--chart", "regret", fails=True).stderr


def test_hindsight_is_dashed_on_a_log_scale(saved):
    (axes,) = saved[0][1].plot().axes
    styles = {
        text.get_text(): line.get_linestyle()
        for text, line in zip(axes.get_legend().texts, axes.lines, strict=True)
    }
    assert axes.get_yscale() == "log"
    assert {name for name, style in styles.items() if style == "--"} == {
        "bcrp (hindsight)",
        "best-stock (hindsight)",
    }


@pytest.mark.parametrize(
    "ratios",
    [[[1.1]], [[1.0, 1.0]] * 3, [[1e6, 1e-6]] * 200, [[1.1, 0.9], [0, 0]]],
    ids=["one cell", "flat", "past floats", "ruin"],
)
def test_awkward_runs_save(tmp_path, ratios):
    result = portfolio.backtest(portfolio.Market.from_ratios(ratios, periods_per_year=12), "eg")
    summary = json.loads((result.save(tmp_path / "run") / "summary.json").read_text())
    assert summary["results"][0]["log_wealth"] in (result.log_wealth.iloc[-1], None)
    assert ">nan" not in (tmp_path / "run" / "report.html").read_text()


def write(text):
    return lambda folder: (folder / "summary.json").write_text(text)


def test_only_an_untouched_earlier_run_is_replaced(tmp_path):
    folders.save_folder(tmp_path / "run", "", write("first"))
    folders.save_folder(tmp_path / "run", "", write("second"))
    for name in ("notes.txt", "summary.json"):
        (tmp_path / "run" / name).write_text("mine")
        with pytest.raises(portfolio.SettingError, match=name):
            folders.save_folder(tmp_path / "run", "", write("third"))
        assert (tmp_path / "run" / name).read_text() == "mine"
        (tmp_path / "run" / name).unlink()


def test_many_saves_at_once(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with ThreadPoolExecutor(4) as pool:
        named = list(pool.map(lambda n: folders.save_folder(tmp_path / "run", "", write(str(n))), range(40)))
        unnamed = list(pool.map(lambda n: folders.save_folder(None, "same", write(str(n))), range(8)))
    assert (len(set(named)), len(set(unnamed))) == (1, 8)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["results", "run"]


def test_a_folder_that_is_swapped_during_the_check_is_checked_again(tmp_path, monkeypatch):
    run = folders.save_folder(tmp_path / "run", "", write("first"))

    def misled(_):
        monkeypatch.undo()
        inode = run.stat().st_ino
        for _ in range(20):  # many file systems soon hand the same inode out again
            if folders.save_folder(run, "", write("a later one")).stat().st_ino == inode:
                break
        return "summary.json"

    monkeypatch.setattr(folders, "_first_unlisted", misled)
    folders.save_folder(run, "", write("last"))
    assert "last" in (run / "summary.json").read_text()


def test_a_full_disk_leaves_the_earlier_run_and_still_prints(cli, tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "")

    folders.save_folder(tmp_path / "run", "", write("earlier"))
    monkeypatch.setattr(writing, "write_snapshot", full)
    result = cli("backtest", "-s", "crp", "--out", "run", fails=True)
    assert "No space left" in result.stderr
    assert "wealth" in result.stdout
    assert [path.read_text() for path in tmp_path.glob("*/summary.json")] == ["earlier"]
    assert not list(tmp_path.glob(".*"))


def test_file_names_are_safe_and_distinct():
    names = folders.file_names(["eg:eta=1", "EG/eta=1", "../..", "con", "=x"])
    assert list(names.values()) == ["eg_eta=1", "EG_eta=1-2", "_", "_con", "x"]


@pytest.mark.parametrize(
    ("wealth", "text"),
    [(1, "1.000"), (26.594, "26.59"), (1146.2, "1,146"), (9.9999e15, "1.00e16"), (2e-7, "2.00e-7")],
)
def test_wealth_is_spelled_to_four_figures_or_as_a_power(wealth, text):
    assert formats.multiple(np.log(wealth)) == text


def test_a_folder_of_format_1_still_opens(cli, cli_json):
    folder = ROOT / "tests" / "report" / "format-1"
    then = json.loads((folder / "summary.json").read_text())["results"]
    now = cli_json("compare", folder / "run.toml", "--no-save")["results"]
    assert {result["name"]: result["wealth"] for result in now} == pytest.approx(
        {result["name"]: result["wealth"] for result in then}
    )
    assert (
        cli("plot", folder, "--chart", "regret", "--chart", "weights", "--chart", "wealth").stderr.count(
            "Saved"
        )
        == 3
    )


def test_a_table_is_written_the_same_where_its_rows_repeat(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_BLOCK_CELLS", 6)
    rows = [[0.1, 1 / 3]] * 4 + [[np.nan, 2.0]] * 3 + [[0.0, -np.inf]] * 4
    table = pd.DataFrame(rows, pd.bdate_range("2020", periods=11, name="date"), ["a,b", 'c"'])
    files.write_csv(table, tmp_path / "table.csv")
    read = pd.read_csv(tmp_path / "table.csv", index_col=0, parse_dates=True)
    assert read.equals(table)
