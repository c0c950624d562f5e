import inspect
import pickle

import pytest

import portfolio
from portfolio.cli.main import main
from portfolio.messages import Flag
from portfolio.settings import Data, Paths, Report, Trading
from portfolio.settings.keywords import DataOptions, SimulationOptions, TradingOptions
from portfolio.settings.trading import MANDATE
from tests.markets import prices


@pytest.mark.parametrize("command", ["backtest", "compare"])
def test_every_declared_option_is_on_the_command_line(command):
    names = {parameter.name for parameter in main.commands[command].params}
    assert names >= {*Data.declared(), *Trading.declared(), *Report.declared()}


def test_an_editor_is_told_of_every_declared_option():
    assert TradingOptions.__optional_keys__ == set(Trading.declared())
    assert DataOptions.__optional_keys__ == set(Data.declared()) - {"source"}
    assert SimulationOptions.__optional_keys__ == {*Paths.declared(), *MANDATE}


@pytest.mark.parametrize("name", ["backtest", "compare", "compare_config", "study", "tune", "tune_config"])
def test_help_shows_every_option(name):
    function = getattr(portfolio, name)
    assert inspect.signature(function).parameters.keys() >= {*Trading.declared(), "benchmark"}
    assert f"lag: {Trading.declared()['lag'].help}" in function.__doc__


def test_trading_options_spell_themselves():
    trading = Trading().override(cost="0.07%", rebalance="Month-End", lag="2", band=0.015, cash="-25bp")
    assert Trading().override(**trading.spelled()) == trading


def test_a_message_spells_its_flags_for_each_caller_and_leaves_other_text_alone():
    remedy = t"{Flag('--kind', 'returns')}, {Flag('--allow-jumps', True)} or {Flag('--date-format')}"
    inner = portfolio.DataError(t"'{'--lag'}' is {0.5:.0%} wrong. Pass {remedy}.")
    error = pickle.loads(pickle.dumps(portfolio.DataError(t"a--b.csv: {inner}")))
    opening = "a--b.csv: '--lag' is 50% wrong. Pass "
    assert error.message.with_flags() == opening + "--kind returns, --allow-jumps or --date-format."
    assert str(error) == opening + 'kind="returns", allow_jumps=True or `date_format`.'


def test_each_caller_is_told_in_its_own_terms(cli):
    assert "--risk-free 3 is ambiguous" in cli("backtest", "--risk-free", "3", fails=True).stderr
    with pytest.raises(portfolio.SettingError, match=r"^`risk_free` 3 is ambiguous"):
        portfolio.backtest(prices(B=[1, 2]), "crp", risk_free=3)
