import csv
import io
import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from distributed import LocalCluster

import portfolio
from portfolio.analysis.metrics import METRICS
from tests.markets import ROOT, walk_prices

RULES = """
class Counted:
    def init(self, n_assets):
        with open("log", "a") as log:
            log.write(".")

    def update(self, state, ratios, weights):
        return weights * ratios / (weights @ ratios)

class Picky:
    def update(self, state, ratios, weights):
        if len(weights) == 2:
            raise ValueError("too few")
        return weights * ratios / (weights @ ratios)
"""
HOSTILE = [r"\input{x} 5% & $a_b^c$ #~", "[1pt] a|b", '*=<i>"q" --', "=1+1", "é中😀\n}", "`x` ß€"]
SETS = ("-d", "a.csv", "-d", "b.csv")


@pytest.fixture(autouse=True)
def files(cli):
    walk_prices(120).to_csv("a.csv")
    walk_prices(200).iloc[60:, :2].to_csv("b.csv")
    Path("rules.py").write_text(RULES)


def hostile():
    return portfolio.study(
        {HOSTILE[0]: "a.csv", HOSTILE[1]: "b.csv"},
        {name: f"eg:eta={number}" for number, name in enumerate(HOSTILE, 1)},
        cost=[0, "0.1%"],
    )


def test_rows_are_those_of_backtest(cli_json):
    asked = ("-s", "eg", "-s", "tco", "-s", "crp", "--lag", "1", "--benchmark", "bah")
    rows = cli_json("study", *SETS, *asked, "--cost", "0", "--cost", "10bp", "--no-save")["rows"]
    assert len(rows) == 12
    for data in ("a.csv", "b.csv"):
        for cost in ("0bp", "10bp"):
            alone = cli_json("backtest", "-d", data, *asked, "--cost", cost, "--no-save")["results"][:3]
            found = [row for row in rows if (row["data"], row["trading"]["cost"]) == (data, cost)]
            assert found == [{"data": data, "cost": cost, **result} for result in alone]


def test_targets_are_decided_once_and_a_quick_metric_measures_no_regret():
    study = portfolio.study("a.csv", ["rules.py:Counted"], cost=[0, "5bp", "10bp"])
    assert Path("log").read_text() == "."
    assert study.table().iloc[0].is_monotonic_decreasing and study.table().iloc[0].is_unique
    with pytest.raises(portfolio.SettingError, match="did not measure regret"):
        study.table("regret")


def test_every_metric_has_figures():
    data = {"volumes": ROOT / "data" / "volumes.csv"}
    stocks = str(ROOT / "data" / "stocks.csv")
    study = portfolio.study(stocks, ["eg", "ons", "olmar"], full=True, capital=1000, impact=1, data=data)
    ranked = [name for name, metric in METRICS.items() if metric.better]
    assert [name for name in ranked if study.table(name).isna().all(axis=None)] == []


@pytest.mark.parametrize(("metric", "best"), [("wealth", max), ("turnover", min)])
def test_the_best_is_marked_and_ranks_are_averaged(cli, metric, best):
    asked = ("study", *SETS, "-s", "eg", "-s", "crp", "-s", "bah", "--metric", metric, "--no-save")
    rows = list(csv.DictReader(io.StringIO(cli(*asked, "--format", "csv").stdout)))
    ranks = dict.fromkeys(("eg", "crp", "bah"), 0)
    for column in ("a.csv 0bp", "b.csv 0bp"):
        ordered = sorted(rows, key=lambda row: float(row[column]), reverse=best is max)
        assert [row for row in rows if column in row["best in"]] == ordered[:1]
        for place, row in enumerate(ordered, 1):
            ranks[row["strategy"]] += place / 2
    assert {row["strategy"]: float(row["mean rank"]) for row in rows} == ranks
    assert cli(*asked, "--format", "latex").stdout.count("textbf") == 2
    assert cli(*asked).stdout.count("*") == 3


@pytest.mark.parametrize("metric", ["wealth", "excess_growth"])
def test_a_failed_cell_is_reported_and_ranks_last(cli, metric):
    done = cli("study", *SETS, "-s", "rules.py:Picky", "-s", "eg", "--metric", metric, "--out", "out")
    assert "failed on b.csv" in done.stderr and "too few" in done.stderr and "failed" in done.stdout
    summary = json.loads(Path("out/summary.json").read_text())
    assert (len(summary["rows"]), len(summary["failures"])) == (3, 1)
    assert summary["mean_rank"]["eg"] <= 1.5
    assert "Every cell failed" in cli("study", "-d", "b.csv", "-s", "rules.py:Picky", fails=True).stderr


def test_names_stay_text():
    study = hostile()
    assert r"| \[1pt\] a\|b |" in study.text("markdown")
    assert r"\textbackslash{}input\{x\} 5\% \& \$a\_" in study.text("latex")
    assert "'=1+1" in [row[0] for row in csv.reader(io.StringIO(study.text("csv")))]


def wide_and_long():
    sets = {f"data set number {number}": "a.csv" for number in range(12)}
    strategies = [f"crp:S0={share}%,S1={100 - share}%,S2=0%,S3=0%" for share in range(30)]
    return portfolio.study(sets, strategies, metric=["wealth", "turnover"])


@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs LaTeX")
@pytest.mark.parametrize("study", [hostile, wide_and_long])
def test_latex_compiles_and_fits_the_page(study):
    table = study().text("latex")
    Path("t.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{table}\end{{document}}", "utf-8")
    done = subprocess.run(
        ["pdflatex", "-halt-on-error", "t.tex"], capture_output=True, input=b"", check=False
    )
    assert done.returncode == 0, done.stdout
    assert b"Overfull" not in done.stdout


def test_hindsight_is_neither_marked_nor_ranked():
    study = portfolio.study(["a.csv", "b.csv"], ["best-stock", "eg", "crp"])
    assert (study.table().idxmax() == "best-stock").all()
    assert study.mean_rank().isna().tolist() == [True, False, False]
    assert study.mean_rank().sum() == 3
    for layout, mark in (("markdown", "**"), ("latex", "textbf")):
        marked = [line for line in study.text(layout).splitlines() if mark in line]
        assert marked
        assert not any("best-stock" in line for line in marked)
    assert portfolio.study("a.csv", ["best-stock"]).mean_rank().isna().all()


def test_every_metric_is_printed_saved_and_rerun(cli):
    asked = (
        "-s",
        "olmar",
        "-s",
        "crp",
        "--cost",
        "0",
        "--cost",
        "10bp",
        "--metric",
        "sharpe",
        "--metric",
        "regret",
    )
    printed = cli("study", *SETS, *asked, "--format", "latex", "--out", "out").stdout
    captions = re.findall(r"emph\{(\w+), cost (\w+)", printed)
    assert captions == [(metric, cost) for metric in ("Sharpe", "regret") for cost in ("0bp", "10bp")]
    assert Path("out/table.tex").read_text() == printed
    again = portfolio.study(config="out/run.toml")
    assert again.text("latex") == printed
    rows = list(csv.DictReader(io.StringIO(again.text("csv"))))
    assert [row["metric"] for row in rows] == ["sharpe", "sharpe", "regret", "regret"]
    assert float(rows[2]["b.csv 10bp"]) == again.table("regret").loc["olmar", ("b.csv", "10bp")]


@pytest.mark.parametrize("benchmark", ["index.csv", "eg:eta=2"])
def test_a_folder_reruns_without_its_inputs_and_is_drawn(cli, cli_json, benchmark):
    walk_prices(200).iloc[:, 2].to_csv("index.csv")
    asked = ("-s", "eg", "-s", "rules.py:Counted", "--cost", "0", "--cost", "10bp", "--benchmark", benchmark)
    first = cli_json("study", *SETS, *asked, "--metric", "alpha", "--out", "out")
    for file in ("a.csv", "b.csv", "index.csv", "rules.py"):
        Path(file).unlink()
    again = cli_json("study", "out/run.toml", "--no-save")
    assert (again["rows"], again["metric"]) == (first["rows"], "alpha")
    cli("plot", "out", "--out", "again.png")
    assert Path("again.png").read_bytes() == Path("out/study.png").read_bytes()
    assert "portfolio study" in cli("compare", "out/run.toml", fails=True).stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("-s", "eg", "--metric", "sharp"), "Did you mean 'sharpe'"),
        (("-s", "eg", "--metric", "irr"), "--capital"),
        (("-s", "eg", "-d", "a.csv", "-d", "a.csv"), "Two data sets"),
        (("-d", "a.csv"), "needs strategies"),
        (("own.toml",), "a cost of its own"),
    ],
)
def test_bad_input(cli, arguments, message):
    Path("own.toml").write_text('[[strategy]]\nuse = "eg"\ncost = "5bp"')
    assert message in cli("study", *arguments, fails=True).stderr


def test_a_cluster_gives_the_same_rows():
    asked = {"sets": ["a.csv", "b.csv"], "strategies": ["eg", "crp"], "cost": [0, "10bp"], "full": True}
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        remote = portfolio.study(**asked, scheduler=cluster.scheduler_address)
    assert json.dumps(remote.rows) == json.dumps(portfolio.study(**asked).rows)


def test_a_table_of_costs_is_one_column_and_goes_with_no_sweep(cli, tmp_path):
    walk_prices().to_csv("p.csv")
    (tmp_path / "costs.csv").write_text("asset,cost\nS0,50bp\nS1,5bp\n")
    asked = ("study", "-d", "p.csv", "-s", "eg", "--costs", "costs.csv")
    assert "--cost on every asset" in cli(*asked, "--cost", "0", fails=True).stderr
    printed = cli(*asked, "--out", "saved").stdout
    assert "by asset" in printed
    assert "0bp" not in printed
    expected = portfolio.backtest("p.csv", "eg", costs="costs.csv").wealth.iloc[-1]
    assert portfolio.study(config="saved/run.toml").table().iloc[0, 0] == pytest.approx(expected)
    cli("plot", "saved")
    config = tmp_path / "saved" / "run.toml"
    config.write_text(config.read_text().replace('"0bp",', '"0bp", "10bp",'))
    assert portfolio.study(config=config).table().columns.unique("cost").tolist() == [
        "by asset",
        "by asset or 10bp",
    ]
