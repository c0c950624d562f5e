"""Realised bounds against their formulas, moving comparators, and bounds that break."""

import itertools

import numpy as np
import pandas as pd
import pytest

import portfolio
from tests import literal
from tests.markets import prices, targets, walk, walk_prices

R = walk(40, 4, seed=2, volatility=0.15)


def summary(strategy, ratios=R, **options):
    return portfolio.backtest(portfolio.Market.from_ratios(ratios), strategy, **options).summary()


def played(spec):
    x = targets(spec, R)[:-1]
    return x, R / (R * x).sum(axis=1, keepdims=True) - 1


def test_realised_bounds_are_their_formulas():
    x, z = played("eg:eta=2")
    for spec in ("eg:eta=2", "omd:eta=2"):
        assert summary(spec)["realised_bound"] == pytest.approx(
            (np.log(4) + np.log((x * np.exp(2 * z)).sum(1)).sum()) / 2
        )
    x, z = played("bah")
    assert summary("bah")["regret_bound"] == pytest.approx(np.log(4) + (z - np.log1p(z)).sum(0).max())
    x, z = played("hedge:eta=2")
    bound = (np.log(4) + np.log((x * (1 + z) ** 2).sum(1)).sum()) / 2
    assert summary("hedge:eta=2")["realised_bound_on_best_asset_regret"] == pytest.approx(bound)
    x, z = played("adahedge")
    found, worst = summary("adahedge"), 2 * np.sqrt((x * z**2).sum() * np.log(4))
    assert found["realised_bound"] == pytest.approx(2 * list(literal.adahedge(R))[-1][1])
    assert found["worst_case_bound"] == pytest.approx(
        worst + np.ptp(z, axis=1).max() * (4 * np.log(4) / 3 + 2)
    )
    least = min(summary(spec)["regret_bound"] for spec in ("eg", "adahedge"))
    assert summary("mix:of=eg+adahedge+olmar")["regret_bound"] == pytest.approx(least + np.log(3))
    found = summary("switching:gamma=0.1", switches=2)["worst_case_bound_on_switching_regret"]
    assert found == pytest.approx(np.log(4) + 2 * np.log(30) + 37 * np.log(1 / 0.9))


def test_the_horizon_of_ons_minimises_its_worst_case():
    tuned = summary("ons:horizon=40,spread=3")
    gamma, epsilon = tuned["params"]["gamma"], tuned["params"]["epsilon"]
    assert gamma == pytest.approx((2 - np.log(3)) / 2)
    for other in (epsilon * 0.99, epsilon * 1.01):
        assert (
            summary(f"ons:gamma={gamma},epsilon={other},spread=3")["worst_case_bound"]
            > tuned["worst_case_bound"]
        )


@pytest.mark.parametrize("spec", ["eg:eta=3", "omd:eta=0.3", "ons:horizon=60,spread=4", "bah"])
@pytest.mark.parametrize("seed", range(5))
def test_bounds_hold_under_a_mandate(spec, seed):
    ratios = np.where(
        np.arange(4) == np.random.default_rng(seed).integers(2, size=(60, 1)) * seed % 4, 2.0, 1.0
    )
    market = portfolio.Market.from_ratios(ratios)
    table = portfolio.backtest(market, spec, max_weight="40%", min_weight="5%").regret_table
    assert (table["regret"] <= table["regret_bound"]).all()


@pytest.mark.parametrize("spec", ["hedge", "hedge:eta=1", "hedge:eta=2", "eg:eta=900", "ogd:ridge=1e15"])
def test_rounding_breaks_no_bound(spec):
    for ratios in (np.array([[1e-170, 1]] * 4 + [[1e140, 1]] * 6), walk(300, 3, volatility=0.2)):
        result = portfolio.backtest(portfolio.Market.from_ratios(ratios), spec)
        bounds = result.regret_at(np.arange(1, len(ratios) + 1)).bounds
        assert not any(bound["broken"] for bound in bounds)
    assert any(bound["failure"] is None for bound in bounds)


@pytest.mark.parametrize("switches", [0, 1, 3, 99])
def test_switching_regret_is_against_the_best_of_all_sequences(switches):
    ratios = R[:7, :3]
    allowed = (
        path for path in itertools.product(range(3), repeat=7) if np.count_nonzero(np.diff(path)) <= switches
    )
    best = max(np.log(ratios[np.arange(7), path]).sum() for path in allowed)
    found = summary("eg", ratios, switches=switches)
    assert found["switching_regret"] == pytest.approx(best - found["log_wealth"])


def test_the_best_sequence_trades_only_what_is_quoted():
    found = portfolio.backtest(
        prices(B=[100, 70, np.nan, 90, 90], C=[100, 100, 120, 100, 100]), "bah", switches=1
    )
    # Out of C at its peak and into B at its stale price would make 1.2 x 9/7.
    assert found.summary()["switching_regret"] + found.log_wealth.iloc[-1] == pytest.approx(np.log(9 / 7))
    assert found.summary()["comparator"]["carried_prices"]
    ragged = portfolio.backtest(
        portfolio.Market.from_prices(walk_prices(ragged=True)), "eg", switches=0
    ).summary()
    assert ragged["switching_regret"] == pytest.approx(ragged["best_asset_regret"])


def test_switches_are_shown_saved_and_rerun(cli, cli_json):
    assert "switching regret" in cli("backtest", "-s", "switching", "--switches", 3, "--out", "run").stdout
    again = cli_json("compare", "run/run.toml", "--no-save")["results"][0]
    assert again["switching_regret"] < again["worst_case_bound_on_switching_regret"]


@pytest.mark.parametrize("rule", ["eg:eta=2", "ftl", "mix:of=eg+olmar"])
def test_each_state_has_a_learner_that_sees_only_its_own_periods(rule):
    market = portfolio.Market.from_prices(walk_prices(80, ragged=True))
    signal = pd.Series(np.random.default_rng(0).integers(3, size=38), market.index[5::2], name="mood")
    result = portfolio.backtest(
        market, f"by-state:of=({rule})", signals=signal.to_frame(), cost="10bp", lag=1
    )
    states, played = (
        signal.reindex(market.index).ffill().fillna(-1).to_numpy()[:-1],
        result.decisions.targets[:-1],
    )
    regret = bound = 0
    for state in set(states):
        ratios = market.table[states == state]
        np.testing.assert_allclose(played[states == state], targets(rule, ratios)[:-1], atol=1e-7)
        alone = summary(rule, ratios)
        regret, bound = regret + alone["regret"], bound + alone["regret_bound"]
    assert result.summary()["state_regret"] == pytest.approx(regret, abs=1e-6)
    if rule.startswith("eg"):
        assert result.summary()["realised_bound_on_state_regret"] == pytest.approx(bound)
    portfolio.check_strategy(f"by-state:of=({rule})", signals=["mood"], periods=20)


@pytest.mark.parametrize(
    ("spec", "columns", "message"),
    [
        ("by-state", None, "signals"),
        ("by-state", ["a", "b"], "one signal"),
        ("by-state:signal=moods", ["mood"], "Did you mean 'mood'"),
        ("by-state:of=tco", ["a"], "price ratios alone"),
        ("by-state:of=(kelly:max_weight=0.5)", ["a"], "price ratios alone"),
        ("by-state", ["a"], "Round the signal"),
    ],
)
def test_states_that_cannot_work_are_refused(spec, columns, message):
    market = portfolio.Market.from_prices(walk_prices(120))
    signals = columns and pd.DataFrame(walk(121, len(columns)), market.index, columns)
    with pytest.raises(portfolio.PortfolioError, match=message):
        portfolio.backtest(market, spec, signals=signals)


class Drifter:
    """Buy and hold, which is within ln n of the best asset."""

    def __init__(self, share=1.0):
        self.share = share

    def update(self, state, ratios, weights):
        return weights * ratios / (weights @ ratios) if weights @ ratios else weights

    def bounds(self, run):
        return [portfolio.Bound("worst_case", self.share * np.log(run.n_assets), on="best_asset_regret")]


def test_a_users_bound_is_shown_unless_regret_ever_passes_it():
    there_and_back = np.array([[2.0, 1]] * 6 + [[0.5, 1]] * 6)
    assert summary(Drifter(), there_and_back)["bounds"][0]["value"] == pytest.approx(np.log(2))
    halved = summary(Drifter(0.5), there_and_back)
    assert halved["bounds"][0]["broken"]
    assert np.isnan(halved["worst_case_bound_on_best_asset_regret"])
    assert "is broken, and guarantees nothing: on period 2" in halved["notes"][0]


def test_check_strategy_prints_a_counterexample():
    portfolio.check_strategy(Drifter())
    with pytest.raises(
        portfolio.StrategyError, match=r"(?s)breaks its worst-case bound.*ratios were:\n.*1\.0"
    ):
        portfolio.check_strategy(Drifter(0.99))


@pytest.mark.parametrize("spec", ["adahedge", "eg:eta=1", "bah", "switching:gamma=0.01", "hedge:eta=2"])
def test_the_search_breaks_a_halved_bound(spec):
    sound = portfolio.backtest("sample", spec).run.given_strategy

    class Halved(type(sound)):
        def bounds(self, run):
            return [bound._replace(values=bound.values / 2) for bound in super().bounds(run)]

    with pytest.raises(portfolio.StrategyError, match="breaks its"):
        portfolio.check_strategy(Halved(**sound.params))


def test_bounds_of_the_wrong_shape_are_an_error():
    class Vague(Drifter):
        def bounds(self, run):
            return [1.0]

    with pytest.raises(portfolio.StrategyError, match="must be a Bound"):
        summary(Vague())
