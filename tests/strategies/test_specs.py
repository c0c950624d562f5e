import dataclasses

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import portfolio
from portfolio.strategies import CRP, EG, REGISTRY, Mix
from portfolio.strategies.specs import as_strategy
from tests.markets import final, prices


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("onz", "no strategy 'onz'. Did you mean 'ons'"),
        ("eg:etta=1", "no parameter 'etta'. Did you mean 'eta'"),
        ("ons:max_weight=0.1", "Set it for the run, with `max_weight`"),
        ("eg:eta=-1", "eta must be a number from .* not '-1'"),
        ("eg:eta=fast", "eta must be a number"),
        ("eg:0.1", "not name=value"),
        ("eg:eta=1,eta=2", "eta is given twice"),
        ("eg:eta=1,horizon=5", "eta or horizon, not both"),
        ("olmar:window=2.5", "window must be a whole number"),
        ("olmar:window=500%", "window must be a whole number"),
        ("bcrp:max_weight=130%", "max_weight must be a number from .* not '130%'"),
        ("momentum:window=20,skip=20", "skip=20 leaves nothing of window=20"),
        ("ftrl:regularizer=l1", "one of entropy, l2"),
        ("mix:of=ons+bcrp", "bcrp uses hindsight"),
        ("mix:of=", "no strategy ''"),
        ("up:points=1000", "power of 2"),
        ("missing.py:Rule", "missing.py does not exist"),
        ("crp:A=0.5,C=0.5", "no asset 'C'"),
        ("crp:A=60,B=40", "sum to 1, not 100"),
        ("bcrp:max_weight=0.3", "2 assets can have each asset at most 30%"),
    ],
)
def test_mistakes_are_named(text, message):
    with pytest.raises(portfolio.SettingError, match=message):
        portfolio.backtest(prices(B=[100, 101]), text)


def test_text_and_objects_are_the_same_strategy():
    assert as_strategy(" EG: eta = 0.1 ") == EG(eta=0.1)
    assert as_strategy("mix:of=eg+(crp:A=1)") == Mix(of=[EG, CRP(weights={"A": 1})])
    with pytest.raises(dataclasses.FrozenInstanceError):
        EG().eta = 1


def test_weights_by_name():
    assert final(prices(B=[100, 110, 121]), "crp:B=0.25,A=0.75") == pytest.approx(1.025**2)
    assert final(prices(B=[100, 110, 121]), "bah:B=0.25,A=0.75") == pytest.approx(0.75 + 0.25 * 1.21)


def test_a_share_may_be_typed_as_a_percentage():
    assert as_strategy("crp:A=60%,B=40 %") == CRP(weights={"A": 0.6, "B": 0.4})
    assert as_strategy("kelly:max_weight=1.1%") == as_strategy("kelly:max_weight=0.011")


WORDS = [
    *REGISTRY,
    "eta",
    "of",
    "window",
    "weights",
    "lambda",
    "1",
    "0.5",
    "1e400",
    "-",
    "x.py",
    *":,=+() \0",
]


@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS), max_size=9).map("".join) | st.text(max_size=20))
def test_any_text_is_a_strategy_that_spells_itself_or_a_clean_error(text):
    try:
        strategy = as_strategy(text)
    except portfolio.PortfolioError as error:
        assert str(error)
    else:
        assert as_strategy(str(strategy)) == strategy
