import json

import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

import portfolio
from tests.markets import ROOT, final, walk_prices

CONFIG = """
[data]
source = "prices.csv"
start = 2020-01-10
[trading]
cost = "10bp"
rebalance = "monthly"
[[strategy]]
use = "ons"
[[strategy]]
use = "eg"
name = "EG weekly"
params = { eta = [0.05, 0.5] }
rebalance = "weekly"
[[strategy]]
use = "mix"
params = { of = ["eg", { use = "crp", params = { weights = { S0 = 0.5, S2 = 0.5 } } }] }
cash = "1.5%"
"""


@pytest.fixture
def config(tmp_path):
    (tmp_path / "study").mkdir()
    walk_prices(90, ragged=True).to_csv(tmp_path / "study" / "prices.csv")
    (tmp_path / "study" / "c.toml").write_text(CONFIG)
    return tmp_path / "study" / "c.toml"


def test_lists_expand_and_entries_override(config):
    runs, market = (
        portfolio.compare_config(config),
        portfolio.load(config.with_name("prices.csv"), start="2020-01-10"),
    )
    assert [run.name for run in runs][:3] == ["ons", "EG weekly eta=0.05", "EG weekly eta=0.5"]
    assert runs[2].wealth.iloc[-1] == final(market, "eg:eta=0.5", cost="10bp", rebalance="weekly")
    charged = runs["crp"].market.index[:-1][runs["crp"].book.fees > 0].strftime("%m-%d").tolist()
    # The first purchase, the first close of each month, and the sale of a delisted asset.
    assert charged == ["01-10", "02-03", "03-02", "04-01", "04-03", "05-01"]
    assert runs[3].market.assets[-1] == "cash"


def test_options_override_the_file(config, cli_json):
    answer = cli_json("compare", config, "--rebalance", "3", "--start", "2020-02-03", "--no-save")
    assert {result["trading"]["rebalance"] for result in answer["results"]} == {3}
    assert answer["data"]["start"] == "2020-02-03"
    other = cli_json("compare", config, "-s", "pamr", "-d", "sample", "--no-save")
    assert (other["results"][0]["name"], len(other["results"]), other["data"]["source"]) == (
        "pamr",
        5,
        "sample",
    )


def test_a_saved_run_reruns_anywhere_to_the_same_numbers(config, cli_json, tmp_path, monkeypatch):
    first = cli_json("compare", config, "--out", "run")
    config.with_name("prices.csv").unlink()
    (tmp_path / "run").rename(tmp_path / "moved")
    monkeypatch.chdir(config.parent)
    assert cli_json("compare", "../moved/run.toml", "--no-save")["results"] == first["results"]
    assert json.loads((tmp_path / "moved" / "summary.json").read_text())["results"] == first["results"]


def test_changed_data_is_noticed(config):
    config.write_text(CONFIG.replace("[trading]", 'sha256 = "00"\n[trading]'))
    with pytest.raises(portfolio.DataError, match="sha256"):
        portfolio.compare_config(config)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("cost =", "cst =", r"unknown key 'cst' in \[trading\]. Did you mean 'cost'"),
        ("[trading]", "[tradng]", "Did you mean 'trading'"),
        ("[trading]\n", "", r"'cost' in \[data\]. It belongs in \[trading\]"),
        ('use = "ons"', 'use = "ons"\ngamma = 1', "parameters go in params"),
        ('use = "ons"', "", r"number 1 needs the key 'use'"),
        ('"10bp"', "10bp", "not valid TOML"),
        ("cost =", "cost\u00a0=", r"The line is 'cost\\xa0="),
        ('"10bp"', "0.001", "ambiguous"),
        ("[0.05, 0.5]", "[]", "is empty"),
        ('EG weekly"\nparams = { eta = [0.05, 0.5] }', 'crp"', "belongs to a benchmark"),
        ("[data]", "format_version = 2\n[data]", "newer release"),
    ],
)
def test_mistakes(config, old, new, message):
    config.write_text(CONFIG.replace(old, new))
    with pytest.raises(portfolio.SettingError, match=message):
        portfolio.compare_config(config)


@pytest.mark.parametrize(
    ("name", "results"),
    [("core", 8), ("costs", 9), ("classic", 13), ("etfs", 8), ("mandate", 8), ("account", 5), ("saver", 5)],
)
def test_examples(name, results, cli_json, request):
    if name == "classic":
        request.getfixturevalue("classic")("nyse-o")
    if name == "etfs":
        for symbol in ("SPY", "TLT", "GLD"):
            request.getfixturevalue("yahoo").add(symbol)
    answer = cli_json("compare", ROOT / "configs" / f"{name}.toml", "--no-save")
    assert sum(result["wealth"] > 0 for result in answer["results"]) == results


WORDS = st.sampled_from(
    ["eg", "mix", "crp", "olmar", "sample", "10bp", "2%", "weekly", "2000", "IBM", "", "zero", "\0"]
)
VALUES = st.recursive(
    WORDS | st.integers(-3, 3000) | st.floats() | st.booleans() | st.dates(),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["eta", "of", "use", "params", "weights", "IBM"]), inner, max_size=2
        )
    ),
    max_leaves=4,
)
TERMS = ["cost", "rebalance", "lag", "band", "delisted", "cash", "risk_free"]


def section(*keys):
    return st.dictionaries(st.sampled_from(keys), VALUES, max_size=1)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(
    data=section("source", "start", "end", "assets", "periods_per_year", "kind", "sha256"),
    trading=section(*TERMS),
    use=st.sampled_from(["eg", "mix", "crp"]),
    entry=section("use", "name", *TERMS) | st.fixed_dictionaries({"params": section("eta", "of", "weights")}),
)
def test_any_config_gives_a_result_or_a_clean_error(tmp_path_factory, data, trading, use, entry):
    path = tmp_path_factory.getbasetemp() / "any.toml"
    path.write_text(tomli_w.dumps({"data": data, "trading": trading, "strategy": [{"use": use, **entry}]}))
    try:
        wealth = portfolio.compare_config(path, jobs=1).summary()["wealth"]
    except portfolio.PortfolioError as error:
        assert str(error)
    else:
        assert (wealth >= 0).all()
