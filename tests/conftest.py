import gc
import json
import os

import pytest
from click.testing import CliRunner

import portfolio
from portfolio.cli.main import main
from tests.fake_yahoo import yahoo  # noqa: F401

os.environ["MPLBACKEND"] = "agg"
gc.set_threshold(200_000)  # compiling makes very many objects


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs the command line in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, fails=False):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return invoke


@pytest.fixture
def cli_json(cli):
    def refuse(constant):
        raise AssertionError(f"{constant} is not strict JSON")

    return lambda *arguments: json.loads(cli(*arguments, "--json").stdout, parse_constant=refuse)


@pytest.fixture(scope="session")
def classic():
    """Loads a classic data set, which pip downloads once."""

    def load(name, **options):
        try:
            return portfolio.load(name, **options)
        except portfolio.DataError as error:
            if "pip could not download" not in str(error) or os.environ.get("CI"):
                raise
            pytest.skip("the classic data sets need a network once")

    return load
