import json

import pandas as pd
import pytest

import portfolio
from portfolio.errors import SettingError
from tests.markets import walk_prices

TUNE = "tune", "-s", "eg", "--grid", "eta=0.1,3,30", "--train", 60, "--test", 40
SIMULATE = "simulate", "-s", "eg:eta=0.3", "-s", "crp", "-T", 200, "--paths", 4, "--seed", 3


@pytest.fixture
def prices(tmp_path):
    walk_prices(200, 4, 3).to_csv(tmp_path / "p.csv")
    walk_prices(200, 1, 4).to_csv(tmp_path / "index.csv")


@pytest.mark.parametrize(
    "command",
    [
        (*TUNE, "-d", "p.csv", "--cost", "20bp", "--lag", 1),
        (*TUNE, "-d", "p.csv", "--benchmark", "index.csv"),
        (*TUNE, "-d", "p.csv", "--benchmark", "eg:eta=1"),
        (*SIMULATE, "-d", "p.csv", "--block", 5),
        (*SIMULATE, "--market", "regimes", "--max-weight", 0.5),
    ],
)
def test_a_folder_reruns_without_the_files_that_it_read(cli_json, tmp_path, prices, command):
    first = cli_json(*command, "--out", "saved")
    for name in ("p.csv", "index.csv"):
        (tmp_path / name).unlink()
    again = cli_json(command[0], "saved/run.toml", "--no-save")
    assert {**again, "data": None} == {**first, "data": None}
    summary = json.loads((tmp_path / "saved" / "summary.json").read_text())
    assert (summary["format_version"], summary["kind"]) == (1, command[0])
    with pytest.raises(SettingError, match=f"portfolio {command[0]} "):
        portfolio.compare_config(tmp_path / "saved" / "run.toml")


@pytest.mark.parametrize(("command", "chart"), [(TUNE, "grid"), (TUNE, "wealth"), (SIMULATE, "regret")])
def test_plot_redraws_the_saved_figure(cli, tmp_path, command, chart):
    cli(*command, "--out", "saved")
    cli("plot", "saved", "--chart", chart)
    assert (tmp_path / f"{chart}.png").read_bytes() == (tmp_path / "saved" / f"{chart}.png").read_bytes()


@pytest.mark.parametrize(("command", "chart"), [(TUNE, "grid"), (SIMULATE, "regret")])
def test_plot_draws_a_folder_with_no_version(cli, tmp_path, command, chart):
    cli(*command, "--out", "old")
    path = tmp_path / "old" / "summary.json"
    summary = json.loads(path.read_text())
    del summary["format_version"], summary["kind"]
    for result in summary.get("results", []):
        result["growth"] = {"law": "sqrt T", "intercept": 0.0, "slope": 0.01}
    path.write_text(json.dumps(summary))
    (tmp_path / "old" / "log_wealth.csv").unlink(missing_ok=True)
    cli("plot", "old")
    assert (tmp_path / f"{chart}.png").read_bytes().startswith(b"\x89PNG")


def test_the_benchmark_is_bought_at_the_first_test_close(cli, tmp_path, prices):
    printed = cli(*TUNE, "-d", "p.csv", "--cost", "20bp", "--out", "t").stdout
    assert "benchmark crp" in printed
    assert "chance alone gives 66.7%" in printed
    late = portfolio.Market.from_prices(walk_prices(200, 4, 3).iloc[60:])
    expected = portfolio.backtest(late, "crp", cost="20bp").log_wealth.to_numpy()
    assert pd.read_csv(tmp_path / "t" / "log_wealth.csv")["benchmark"].to_numpy() == pytest.approx(expected)


def test_a_file_named_only_in_a_grid_is_kept(cli_json, tmp_path, prices):
    rule = (
        "class Steady:\n    def update(self, state, ratios, weights):\n        return [0.7, 0.1, 0.1, 0.1]\n"
    )
    (tmp_path / "rule.py").write_text(rule)
    grid = "of=rule.py:Steady+eg,crp+eg"
    first = cli_json(
        "tune", "-s", "mix", "--grid", grid, "--train", 60, "--test", 40, "-d", "p.csv", "--out", "saved"
    )
    (tmp_path / "rule.py").unlink()
    again = cli_json("tune", "saved/run.toml", "--no-save")
    assert first["failures"] == []
    assert first["grid"] == {"of": ["rule.py:Steady+eg", "crp+eg"]}
    assert {**again, "data": None} == {**first, "data": None}
