import numpy as np
import pytest

import portfolio
from portfolio.experiments.growth_law import fit_growth
from portfolio.market.generators import KINDS, Generator
from portfolio.settings import Paths
from tests.markets import walk


def test_three_growth_laws_on_the_alternating_market():
    study = portfolio.simulate(
        "alternating", ["ons:gamma=0.25", "ogd:spread=4", "best-so-far"], periods=100_000
    )
    assert [result["growth"]["law"] for result in study.to_dict()["results"]] == ["ln T", "sqrt T", "T"]
    medians = [table["median"].loc[[100, 1000, 10_000, 100_000]].tolist() for table in study.regret.values()]
    assert medians[0] == pytest.approx([4.5, 8.8, 13.3, 17.9], abs=0.05)
    assert medians[1] == pytest.approx([1.8, 5.7, 18.0, 57.0], abs=0.05)
    assert medians[2][:2] == pytest.approx([46, 458], abs=0.5)


@pytest.mark.parametrize("kind", KINDS[1:])
def test_the_seed_alone_decides_the_paths(kind):
    def study(seed, jobs):
        data = "sample" if kind == "bootstrap" else None
        return portfolio.simulate(
            kind,
            ["eg", "ons"],
            periods=60,
            paths=3,
            seed=seed,
            jobs=jobs,
            data=data,
            n_assets=None if data else 6,
        )

    assert study(1, 1).to_dict() == study(1, 2).to_dict()
    assert not study(1, 1).first_path().equals(study(2, 1).first_path())


def test_random_walks_have_the_volatility_and_correlation_asked_for():
    logs = np.log(
        Generator("random-walk", Paths(50_000, n_assets=2, volatility=0.01, correlation=0.6)).ratios(
            np.random.default_rng(0)
        )
    )
    assert (logs.std(), np.corrcoef(logs.T)[0, 1]) == pytest.approx((0.01, 0.6), rel=0.02)


def test_the_bootstrap_keeps_blocks_of_whole_rows():
    source = portfolio.Market.from_ratios(walk(50))
    path = Generator("bootstrap", Paths(30, block=10), source).ratios(np.random.default_rng(0))
    rows = np.array([source.table.tolist().index(row) for row in path.tolist()]).reshape(3, 10)
    assert (np.diff(rows) % 50 == 1).all()


def test_the_adversary_halves_whatever_is_held_most():
    path = portfolio.simulate("adversary", ["olmar"], periods=50, n_assets=4, paths=1).first_path()
    weights = portfolio.backtest(portfolio.Market.from_ratios(path), "olmar").weights.to_numpy()
    assert (path.to_numpy()[np.arange(2, 50), weights.argmax(axis=1)[2:]] == 0.5).all()


def test_a_saved_market_reads_back_to_the_same_regret(cli_json):
    study = cli_json("simulate", "-s", "eg", "-T", 80, "--paths", 1, "--save-market", "m.csv", "--out", "s")
    rerun = cli_json("backtest", "-s", "eg", "-d", "m.csv", "--kind", "ratios", "--no-save")
    assert rerun["results"][0]["regret"] == pytest.approx(study["results"][0]["median"][-1], abs=1e-9)


@pytest.mark.parametrize("volatility", [0.002, 0.02, 0.1])
def test_up_on_a_random_walk_is_not_called_sqrt_t(volatility):
    for seed in range(3):
        study = portfolio.simulate(
            "random-walk", ["up"], periods=1000, paths=40, n_assets=2, volatility=volatility, seed=seed
        )
        assert study.to_dict()["results"][0]["growth"]["law"] in ("ln T", "undetermined")


HORIZONS = np.geomspace(100, 10_000, 21).astype(int)
NO_BOUND = np.full(21, np.nan)


@pytest.mark.parametrize(
    ("exponents", "size", "bound", "law"),
    [
        (np.linspace(0.45, 0.55, 21), 100, NO_BOUND, "sqrt T"),
        (np.linspace(0.0, 1.0, 21) + 0.001, 100, NO_BOUND, "undetermined"),  # the paths disagree
        (np.full(21, 0.75), 100, NO_BOUND, "undetermined"),  # between two laws
        (np.full(21, 0.5), 5, NO_BOUND, "undetermined"),  # under Cover's bound
        (np.full(21, 0.5), 100, 50 * np.log(HORIZONS), "undetermined"),  # faster than is proved
        (np.full(1, 0.5), 100, NO_BOUND, "undetermined"),  # one random path
    ],
)
def test_a_law_is_named_only_when_the_paths_single_it_out(exponents, size, bound, law):
    regret = 3 + size * (HORIZONS / HORIZONS[-1]) ** exponents[:, None]
    growth = fit_growth(HORIZONS, regret, bound, 2, random=True)
    assert (growth.law, growth.exponent) == (law, pytest.approx(np.median(exponents), abs=0.01))


def test_ons_on_its_way_to_ln_t_is_not_called_sqrt_t():
    laws = [
        portfolio.simulate("adversary", ["ons"], periods=periods).to_dict()["results"][0]["growth"]["law"]
        for periods in (2000, 4000, 10_000)
    ]
    assert "sqrt T" not in laws
