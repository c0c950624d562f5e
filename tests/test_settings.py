import pytest

import portfolio
from portfolio.cli.main import main
from portfolio.settings import Data, Report, Trading
from portfolio.settings.keywords import with_keywords
from tests.markets import prices


@pytest.mark.parametrize("command", ["backtest", "compare"])
def test_every_declared_option_is_on_the_command_line(command):
    names = {parameter.name for parameter in main.commands[command].params}
    assert names >= {*Data.declared(), *Trading.declared(), *Report.declared()}


def test_trading_options_spell_themselves():
    trading = Trading().override(cost="0.07%", rebalance="Month-End", lag="2", band=0.015, cash="-25bp")
    assert Trading().override(**trading.spelled()) == trading


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("Pass --kind returns or --kind percent.", 'Pass kind="returns" or kind="percent".'),
        ("Pass --allow-jumps if it is real.", "Pass allow_jumps=True if it is real."),
        (
            "Use --start 2020-01-02, or check --date-format.",
            'Use start="2020-01-02", or check `date_format`.',
        ),
        ("Use --start 2024-01-10 08:00:00.", 'Use start="2024-01-10 08:00:00".'),
        ("--lag must be 0 or more, not '--lag'.", "`lag` must be 0 or more, not '--lag'."),
        ("Run `pip download --no-deps x` on a--b.csv", "Run `pip download --no-deps x` on a--b.csv"),
    ],
)
def test_flags_become_keywords(flags, keywords):
    assert with_keywords(flags) == keywords


def test_each_caller_is_told_in_its_own_terms(cli):
    assert "--risk-free 3 is ambiguous" in cli("backtest", "--risk-free", "3", fails=True).stderr
    with pytest.raises(portfolio.SettingError, match=r'^risk_free="3" is ambiguous'):
        portfolio.backtest(prices(B=[1, 2]), "crp", risk_free=3)
