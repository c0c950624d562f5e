"""On a real Dask cluster, on loopback."""

import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from distributed import Client, LocalCluster

import portfolio
from tests.markets import COMMAND, walk_prices

LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
}
SLOW_RULE = """
import pathlib, time
import numpy as np

class Slow:
    def __init__(self, eta=1):
        self.eta = eta

    def init(self, n_assets):
        with pathlib.Path({log!r}).open("a") as log:
            log.write(".")
        time.sleep(0.1)

    def update(self, state, ratios, weights):
        return weights * ratios**self.eta / (weights @ ratios**self.eta)
"""


def test_results_are_identical_though_a_worker_stops(tmp_path):
    market, log = portfolio.Market.from_prices(walk_prices(200)), tmp_path / "log"
    (tmp_path / "rule.py").write_text(SLOW_RULE.format(log=str(log)))
    log.touch()

    def tune(**where):
        return portfolio.tune(
            market, f"{tmp_path / 'rule.py'}:Slow", ["eta=lin:-5:5:30"], train=50, test=30, **where
        )

    def simulate(**where):
        return portfolio.simulate("regimes", ["eg"], periods=200, paths=4, **where).to_dict()

    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **LOOPBACK) as cluster,
        ThreadPoolExecutor(1) as pool,
    ):
        running = pool.submit(tune, scheduler=cluster.scheduler_address)
        while log.stat().st_size < 6 and not running.done():
            time.sleep(0.02)
        with Client(cluster) as client:
            holder = next(workers[0] for key, workers in client.who_has().items() if key.startswith("open"))
        psutil.Process(
            next(nanny.pid for nanny in cluster.workers.values() if nanny.worker_address == holder)
        ).kill()
        assert not running.done()
        assert running.result(timeout=200).to_dict() == tune().to_dict()
        assert simulate(scheduler=cluster.scheduler_address) == simulate()


def test_no_workers_and_a_lost_scheduler_are_messages():
    with LocalCluster(n_workers=0, **LOOPBACK) as cluster:
        address = cluster.scheduler_address
        command = [*COMMAND, "simulate", "-s", "eg", "--no-save", "--scheduler", address]
        process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "has no workers" in process.stderr.readline()
    errors = process.communicate(timeout=60)[1]
    assert errors.startswith(f"Error: The Dask scheduler at {address} was lost.")
    assert process.returncode == 1


def test_a_bad_address_is_a_message():
    with pytest.raises(portfolio.SettingError, match="No Dask scheduler"):
        portfolio.simulate("alternating", ["eg"], periods=10, scheduler="nonsense://127.0.0.1")
