import numpy as np
import pandas as pd
import pytest

import portfolio
from tests.markets import final, walk_prices

MARKET = portfolio.Market.from_prices(walk_prices(40))
SOURCE = """
import numpy as np

class MyRule:
    def __init__(self, eta=0.05):
        self.eta = eta

    def update(self, state, ratios, weights):
        print("chatter")
        grown = weights * np.exp(self.eta * ratios / (weights @ ratios))
        return grown / grown.sum()
"""


def rule(update):
    return type("Rule", (), {"update": lambda self, state, ratios, weights: update(ratios, weights)})


class CompiledEG:
    def __init__(self, eta=0.05):
        self.eta = eta

    def init(self, n_assets):
        return self.eta

    @portfolio.compiled
    def update(eta, ratios, weights):
        grown = weights * np.exp(eta * ratios / np.sum(weights * ratios))
        return grown / grown.sum()


def test_a_file_runs_with_parameters_and_its_saved_run_needs_no_original(cli_json, tmp_path):
    (tmp_path / "my rule.py").write_text(SOURCE)
    first = cli_json("backtest", "-s", "my rule.py:MyRule:eta=0.5", "-s", "eg:eta=0.5", "--out", "run")[
        "results"
    ]
    assert first[0]["wealth"] == pytest.approx(first[1]["wealth"], rel=1e-12)
    assert first[0]["params"] == {"eta": 0.5}
    (tmp_path / "my rule.py").unlink()
    assert cli_json("compare", "run/run.toml", "--no-save")["results"][0]["wealth"] == first[0]["wealth"]


def test_one_decorator_compiles_it():
    assert final(MARKET, CompiledEG(0.5)) == pytest.approx(final(MARKET, "eg:eta=0.5"), rel=1e-12)
    portfolio.check_strategy(CompiledEG)


def test_code_that_numba_cannot_compile_is_named():
    class Unfit:
        @portfolio.compiled
        def update(state, ratios, weights):
            weights[:] = object()

    with pytest.raises(portfolio.StrategyError, match=r"Unfit.*numba cannot compile.*object"):
        portfolio.backtest(MARKET, Unfit)


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (lambda ratios, weights: weights * 2, "sum to 2"),
        (lambda ratios, weights: np.array([1.5, -0.5, 0, 0]), "least is -0.5"),
        (lambda ratios, weights: weights * np.nan, "NaN"),
        (lambda ratios, weights: 0.25, "one weight for each asset"),
        (lambda ratios, weights: {"s0": 1.0}, "no asset 's0'. Did you mean 'S0'"),
        (lambda ratios, weights: pd.Series(0.5, ["S0", "S0"]), "named twice"),
        (lambda ratios, weights: {}["missing"], "KeyError: 'missing'"),
    ],
)
def test_faults_name_the_strategy_and_the_date(update, message):
    def on_the_twentieth(ratios, weights):
        return update(ratios, weights) if np.array_equal(ratios, MARKET.table[19]) else None

    for strategy in (rule(on_the_twentieth), portfolio.strategies.Mix(of=["eg", rule(on_the_twentieth)])):
        with pytest.raises(portfolio.StrategyError, match=f"Rule failed on 2020-01-29: .*{message}"):
            portfolio.backtest(MARKET, strategy)


def test_user_code_gets_a_copy_of_one_period():
    seen = []

    def meddle(ratios, weights):
        seen.append((ratios.base, ratios.shape))
        ratios[:] = 7

    result = portfolio.backtest(MARKET, rule(meddle))
    assert seen == [(None, (4,))] * 40
    assert result.wealth.iloc[-1] == pytest.approx(final(MARKET, "crp"))
    assert "never changed" in result.notes[0]


def test_what_an_object_keeps_on_itself_does_not_reach_the_next_run():
    class Counter:
        count = 0

        def update(self, state, ratios, weights):
            self.count += 1
            return np.eye(len(weights))[int(self.count > 30)]

    counter = Counter()
    assert final(MARKET, counter) == final(MARKET, counter)


def test_check_strategy_catches_randomness_and_fragility():
    with pytest.raises(portfolio.StrategyError, match="a rerun gave other weights"):
        portfolio.check_strategy(rule(lambda ratios, weights: np.random.default_rng().dirichlet(weights + 1)))
    with np.errstate(all="ignore"), pytest.raises(portfolio.StrategyError, match="with a zero ratio"):
        portfolio.check_strategy(rule(lambda ratios, weights: (1 / ratios) / (1 / ratios).sum()))


def test_check_strategy_catches_a_rule_that_writes_to_its_ratios():
    def centre(ratios, weights):
        ratios -= 1

    for strategy in (rule(centre), portfolio.strategies.Mix(of=["eg", rule(centre)])):
        with pytest.raises(portfolio.StrategyError, match="changed the ratios"):
            portfolio.check_strategy(strategy)


@pytest.mark.parametrize("labelled", [{"S2": 1.0}, pd.Series({"S2": 1.0, "S0": 0.0}), pd.Series({2: 1.0})])
def test_labelled_weights_are_matched_by_label(labelled):
    class Labelled:
        def initial_weights(self, n_assets):
            return labelled

        def update(self, state, ratios, weights):
            return labelled

    assert final(MARKET, Labelled) == pytest.approx(final(MARKET, "bah:S2=1"), rel=1e-12)


def test_stepping_by_hand_takes_ratios_by_name():
    stepper = portfolio.Stepper("ons", MARKET.assets)
    for _, ratios in MARKET.ratios.iterrows():
        stepper.step(ratios.iloc[::-1])
    np.testing.assert_array_equal(stepper.weights, portfolio.backtest(MARKET, "ons").next_weights)
    with pytest.raises(portfolio.DataError, match="4 finite price ratios"):
        stepper.step([1, 1, np.nan, 1])
    with pytest.raises(portfolio.DataError, match="no asset 'X'"):
        stepper.step(pd.Series(1.0, ["S0", "S1", "S2", "X"]))
