"""A user's rule, where it meets the compiler."""

import os
import shutil
import subprocess
import sys

import cloudpickle
import numpy as np
import pytest

import portfolio
from tests.markets import ROOT, walk_prices

MARKET = portfolio.Market.from_prices(walk_prices(20))
SOURCE = """
import numpy as np, portfolio
ASSET = 0

class One:
    @portfolio.compiled
    def update(state, ratios, weights):
        weights[:] = 0.0
        weights[ASSET] = 1.0
"""


def python(script, **options):
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, check=False, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def test_a_compiled_rule_follows_a_global_that_has_changed():
    names = {"__name__": "mine"}
    exec(SOURCE, names)
    for asset in (0, 2):
        names["ASSET"] = asset
        assert portfolio.backtest(MARKET, names["One"]).next_weights.iloc[asset] == 1


def test_a_compiled_rule_runs_in_a_process_that_it_is_sent_to():
    names = {"__name__": "mine"}
    exec(SOURCE, names)
    script = """
import pickle, sys, portfolio
print(portfolio.backtest(*pickle.load(sys.stdin.buffer)).next_weights.iloc[0])
"""
    assert python(script, input=cloudpickle.dumps((MARKET, names["One"]))) == "1.0"


def test_a_plain_class_may_reread_its_history():
    class Leader:
        rereads_history = True

        def update(self, state, history, weights):
            return np.eye(4)[history.prod(axis=0).argmax()]

    leaders = MARKET.ratios.cumprod().to_numpy().argmax(axis=1)
    assert len(set(leaders)) > 1
    np.testing.assert_array_equal(portfolio.backtest(MARKET, Leader).targets[1:], np.eye(4)[leaders[:-1]])


def test_a_file_edited_after_its_import_does_not_poison_the_cache(tmp_path):
    shutil.copytree(
        ROOT / "portfolio", tmp_path / "portfolio", ignore=shutil.ignore_patterns("*.pyc", "eg_*")
    )
    edit = """
import pathlib, portfolio.strategies
path = pathlib.Path("portfolio/strategies/convex/eg.py")
path.write_text(path.read_text().replace("weights, state.eta,", "weights, 2 * state.eta,"))
"""
    report = """
import numpy as np, portfolio
print(portfolio.backtest(portfolio.Market.from_ratios([[1.0, 1.5]]), "eg:eta=1").next_weights.iloc[1])
"""
    where = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}}
    before = float(python(edit + report, **where))
    after = float(python(report, **where))
    assert (before, after) == pytest.approx((1 / (1 + np.exp(-0.4)), 1 / (1 + np.exp(-0.8))))
    assert len(list(tmp_path.rglob("eg_*.code"))) == 1, "the old code is removed"
