import pandas as pd
import pytest

from portfolio.strategies import REGISTRY
from tests.markets import frame

RESULT_KEYS = {
    *(
        "name",
        "strategy",
        "params",
        "hindsight",
        "wealth",
        "log_wealth",
        "regret",
        "net_regret",
        "regret_bound",
    ),
    *("cagr", "volatility", "sharpe", "max_drawdown", "turnover", "costs", "next_weights"),
}


def test_the_default_run(cli, tmp_path):
    result = cli("backtest", "--strategy", "ons")
    (folder,) = (tmp_path / "results").iterdir()
    assert {
        "summary.json",
        "wealth.csv",
        "regret.csv",
        "wealth.png",
        "regret.png",
        "report.html",
        "run.toml",
    } <= {path.name for path in folder.iterdir()}
    assert pd.read_csv(folder / "weights" / "ons.csv", index_col=0).shape == (390, 8)
    assert "Late listings" in result.stderr
    assert "Late listings" not in result.stdout
    assert "bcrp *" in result.stdout


def test_a_second_table_comes_only_with_friction(cli):
    plain, costly = (cli("backtest", "--no-save", *terms).stdout for terms in ([], ["--rebalance", "yearly"]))
    assert [page.count("\nons  ") for page in (plain, costly)] == [1, 2]
    assert ["net regret" in page for page in (plain, costly)] == [False, True]


def test_files_of_two_frequencies_are_resampled(cli_json, tmp_path):
    frame(start="2024-01-31", A=range(100, 161)).to_csv(tmp_path / "a.csv")
    frame(freq="ME", B=[10, 11, 12])[["B"]].to_csv(tmp_path / "b.csv")
    first = cli_json(
        "backtest", "-s", "bah", "-d", "a.csv", "-d", "b.csv", "--resample", "monthly", "--out", "r"
    )
    assert (first["data"]["periods"], first["results"][0]["wealth"]) == (2, pytest.approx(1.4))
    assert cli_json("compare", "r/run.toml", "--no-save")["results"] == first["results"]


def test_json_has_the_requested_results_then_the_missing_benchmarks(cli_json, tmp_path):
    answer = cli_json("backtest", "-s", "eg:eta=0.1", "-s", "crp", "-s", "ons", "--no-save")
    results = answer["results"]
    assert [result["name"] for result in results] == ["eg:eta=0.1", "crp", "ons", "bah", "best-stock", "bcrp"]
    assert [result["hindsight"] for result in results] == [False] * 4 + [True] * 2
    assert all(result.keys() >= RESULT_KEYS for result in results)
    assert results[2]["regret"] < results[2]["regret_bound"]
    assert results[1]["regret_bound"] is None
    assert answer["data"].keys() >= {"assets", "periods", "start", "end", "periods_per_year", "notes"}
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, [], "p.csv: There is no such file"),
        ("", [], "p.csv: The file is empty"),
        (
            "date,A\n2024-01-01,10.5\n2024-01-02,ten\n2024-01-03,11.5\n",
            [],
            "Line 3, A: 'ten' is not a number",
        ),
        ("date,A\n2024-01-01,10\n", [], "only one row"),
        ("A\n10\n11\n", ["-s", "nope"], "no strategy 'nope'"),
        ("A\n10\n11\n", ["-s", "eg:rate=1"], "no parameter 'rate'"),
        ("A\n10\n11\n", ["-s", "eg:eta=-1"], "eta must be"),
        ("A\n10\n11\n", ["-s", "eg", "-s", "eg"], "Two runs are named 'eg'"),
        ("A\n10\n11\n", ["--cost", "10"], "ambiguous"),
        ("A\n10\n11\n", ["--tickers", "AAPL"], "--data does not apply"),
        ("A\n10\n11\n", ["--periods-per-year", "0"], "above 0"),
        ("A\n10\n11\n", ["--jobs", "0"], "1 or more"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(cli, tmp_path, content, options, message):
    if content is not None:
        (tmp_path / "p.csv").write_text(content)
    result = cli("backtest", "-d", "p.csv", *options, fails=True)
    assert message in result.stderr
    assert not result.stdout
    assert not (tmp_path / "results").exists()


def test_returns_from_a_file(cli_json, tmp_path):
    (tmp_path / "r.csv").write_text("date,A\n2024-01-02,0\n2024-01-03,1.5\n2024-01-04,0.1\n")
    answer = cli_json("backtest", "-s", "bah", "-d", "r.csv", "--kind", "returns", "--no-save")
    assert (answer["data"]["periods"], answer["results"][0]["wealth"]) == (3, pytest.approx(2.75))


def test_data_show(cli, cli_json, tmp_path):
    frame(B=[None, 100, None, 110, 99]).to_csv(tmp_path / "p.csv")
    first, second = cli_json("data", "show", "-d", "p.csv")["assets"]
    assert (first["first"], first["quotes"]) == ("2024-01-02", 5)
    assert [second[key] for key in ("name", "first", "last", "quotes", "gaps")] == [
        "B",
        "2024-01-03",
        "2024-01-06",
        3,
        1,
    ]
    assert second["multiple"] == pytest.approx(0.99)
    assert "-10.0% 2024-01-06" in cli("data", "show", "p.csv").stdout


def test_a_yahoo_run_keeps_its_prices(cli, cli_json, yahoo, tmp_path):
    closes = [yahoo.add(symbol) for symbol in ("MSFT", "AAPL")]
    window = ["--tickers", "msft,AAPL", "--start", "2020-03-02", "--end", "2020-06-30"]
    first = cli_json("backtest", "-s", "bah", *window, "--out", "run")
    expected = sum(series["2020-06-30"] / series["2020-03-02"] for series in closes) / 2
    assert (first["data"]["assets"], first["results"][0]["wealth"]) == (
        ["MSFT", "AAPL"],
        pytest.approx(expected),
    )
    cli("data", "fetch", *window, "--out", "p.csv")
    assert "already exists" in cli("data", "fetch", *window, "--out", "p.csv", fails=True).stderr
    yahoo.failure = ConnectionError()
    assert cli_json("compare", "run/run.toml", "--no-save")["results"] == first["results"]
    assert cli_json("backtest", "-s", "bah", "-d", "p.csv", "--no-save")["results"] == first["results"]


def test_strategies(cli):
    listing = cli("strategies").stdout
    assert all(f"\n{key} " in listing for key in REGISTRY)
    assert "rereads history" in cli("strategies", "ftl").stdout
    assert all(word in cli("strategies", "eg").stdout for word in ("eta", "Helmbold", "ln(n)/eta"))


@pytest.mark.parametrize(
    "grid", [["eps=2,10"], ["eps=2,10", "window=3,5", "average=sma,ema"], ["average=sma,ema"]]
)
def test_tune(cli, tmp_path, grid):
    printed = cli("tune", "-s", "olmar", *(f"--grid={axis}" for axis in grid), "--out", "t").stdout
    assert all(
        word in printed for word in ("walk-forward", "hindsight *", "default", "overfitting", "Deflated")
    )
    assert len(pd.read_csv(tmp_path / "t" / "grid.csv")) == 2 ** len(grid)
    assert (tmp_path / "t" / "grid.png").read_bytes().startswith(b"\x89PNG")
