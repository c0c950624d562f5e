"""`make bench`: this package beside universal-portfolios, in one run. The argument is the peer's Python."""

import os

os.environ.update(
    OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1"
)  # the peer inherits these

import contextlib
import json
import statistics
import sys
import tempfile
import time
import warnings
from pathlib import Path
from typing import Any

import cvxpy
import numpy as np

import portfolio
from benchmarks.measuring import (
    PORTFOLIO,
    best_seconds,
    duration,
    hardware,
    heading,
    output,
    process,
    random_prices,
    row,
    times,
)
from portfolio.settings.data import CLASSICS
from portfolio.strategies import REGISTRY

PEER_SCRIPT = Path(__file__).with_name("peer.py")
UP_INTEGRAL = 27.055  # on nyse-o, to within 0.002: 2^17 points give 27.056

# Ours, the data, the peer's algorithm and parameters, and the least ratio that we aim for.
SHARED: list[tuple[str, str, str, dict[str, Any], int | None]] = [
    ("ons-2006", "nyse-o", "ONS", {}, 300),
    ("ons", "nyse-o", "ONS", {}, 200),
    ("eg", "nyse-o", "EG", {}, 200),
    ("pamr", "nyse-o", "PAMR", {}, 300),
    ("olmar", "nyse-o", "OLMAR", {}, 300),
    ("cwmr", "nyse-o", "CWMR", {"eps": 0.5, "confidence": statistics.NormalDist().cdf(2)}, 300),
    ("wmamr", "nyse-o", "WMAMR", {}, 300),
    ("rprt", "nyse-o", "RPRT", {}, 300),
    ("tco", "nyse-o", "TCO1", {}, 300),
    ("rmr", "nyse-o", "RMR", {"eps": 5}, 100),
    ("anticor:levels=0", "nyse-o", "Anticor", {}, 100),
    ("corn", "djia", "CORN", {}, 100),
    ("bnn:window=5,neighbours=10", "djia", "BNN", {}, 100),
    ("up", "nyse-o", "UP", {}, 5),
    ("best-so-far", "nyse-o", "BestSoFar", {}, None),
    ("crp", "nyse-o", "CRP", {}, None),
    ("bah", "nyse-o", "BAH", {}, None),
    ("bcrp", "nyse-o", "BCRP", {}, None),
]


class PlainEG:
    def update(self, state: None, ratios: np.ndarray, weights: np.ndarray) -> None:
        weights *= np.exp(0.05 * ratios / (weights @ ratios))
        weights /= weights.sum()


class Bench:
    def __init__(self, peer_python: str, folder: Path) -> None:
        self.peer_python, self.folder = peer_python, folder
        self.markets = {name: portfolio.load(name) for name in ("nyse-o", "djia")}
        self.nyse, self.peer_runs = self.markets["nyse-o"], dict[str, Any]()
        for name, market in self.markets.items():
            market.origin.quotes.table.to_csv(folder / f"{name}.csv", index=False)

    def peer(self, data: str, name: str, params: dict[str, Any], repeats: int = 3) -> Any:
        if name + data not in self.peer_runs:
            said = output(
                self.peer_python, PEER_SCRIPT, self.folder / f"{data}.csv", name, json.dumps(params), repeats
            )
            self.peer_runs[name + data] = json.loads(said.splitlines()[-1])
        return self.peer_runs[name + data]

    def strategies(self) -> None:
        heading("Strategies, warm, one thread", "work", "ours", "peer", "ratio", "aim")
        ratios = []
        for spec, data, name, params, aim in SHARED:
            theirs = self.peer(data, name, params)["seconds"]
            ratios.append(
                faster(f"`{spec}` on {data}", backtest_seconds(self.markets[data], spec), theirs, aim)
            )
        row(
            [
                f"geometric mean of these {len(ratios)}",
                "",
                "",
                *judged(statistics.geometric_mean(ratios), 300),
            ]
        )

    def other_work(self) -> None:
        heading("Other work", "work", "ours", "rival", "ratio", "aim")
        eg_seconds = self.peer("nyse-o", "EG", {})["seconds"]
        faster(
            "a plain Python EG, against the peer's EG", backtest_seconds(self.nyse, PlainEG), eg_seconds, 10
        )
        prices = random_prices(5000, 500)
        prices.iloc[:41].to_csv(self.folder / "wide-start.csv", index=False)
        theirs, wide = (
            self.peer("wide-start", "ONS", {}, 1)["seconds"] / 40 * 5000,
            portfolio.Market.from_prices(prices),
        )
        for spec in ("ons-2006", "ons"):
            faster(
                f"`{spec}` on 5,000 x 500, against the peer's 40 periods scaled",
                backtest_seconds(wide, spec),
                theirs,
                200,
            )
        file = self.folder / "nyse-o.csv"
        ours = process(*PORTFOLIO, "backtest", "-s", "ons-2006", "-d", file, "--no-save", repeats=5).seconds
        faster(
            "whole process from a CSV, `ons-2006`",
            ours,
            process(self.peer_python, PEER_SCRIPT, file, "ONS", "{}", 0).seconds,
            4,
        )
        for spec in ("ftl", "ftrl", "ftrl:regularizer=l2"):
            faster(
                f"`{spec}`, against cvxpy in each period",
                backtest_seconds(self.nyse, spec),
                cvxpy_seconds(self.nyse, spec),
                100,
            )

    def budgets(self) -> None:
        heading("Budgets", "work", "measured", "limit")
        curve = best_seconds(
            lambda: portfolio.backtest(portfolio.Market.build(self.nyse.origin), "crp").regret
        )
        within(
            "200-date regret curve, in the peer's BCRP solves",
            curve / self.peer("nyse-o", "BCRP", {})["seconds"],
            3,
        )
        ours = [portfolio.backtest(self.nyse, f"up:seed={seed}").wealth.iloc[-1] for seed in range(3)]
        errors = [
            np.sqrt(np.mean((np.array(runs) - UP_INTEGRAL) ** 2))
            for runs in (ours, self.peer("nyse-o", "UP", {})["wealth"])
        ]
        within("`up`'s error over three seeds, against the peer's", *errors)

        grid = "eta=log:0.001:10:1000"
        sweep = process(*PORTFOLIO, "tune", "-s", "eg", "-d", "nyse-o", "--grid", grid)
        within(
            "1,000 `eg` candidates, whole process, in the peer's EG runs",
            sweep.seconds / self.peer("nyse-o", "EG", {})["seconds"],
            8,
        )
        within("their peak memory, MB", sweep.megabytes, 1000)
        one, two = (
            best_seconds(lambda jobs=jobs: portfolio.tune(self.nyse, "eg", [grid], jobs=jobs), 4)
            for jobs in (1, 2)
        )
        row(["those candidates on two cores, against one", *judged(one / two, 1.6)])

        four = [
            *PORTFOLIO,
            "backtest",
            "-d",
            "nyse-o",
            "-s",
            "ons",
            "-s",
            "eg",
            "-s",
            "ogd",
            "-s",
            "ons-2006",
        ]
        within(
            "seconds that saving adds to four strategies",
            process(*four).seconds - process(*four, "--no-save").seconds,
            3,
        )

        linear = [
            f"--strategy={key}" for key, rule in REGISTRY.items() if rule.work in ("O(n)", "O(window n)")
        ]
        sets = [f"--data={name}" for name in CLASSICS]
        study = process(*PORTFOLIO, "study", *linear, *sets, "--cost=0", "--cost=10bp")
        within("seconds of a study of the O(n) strategies on six sets at two costs", study.seconds, 10)

        prices = random_prices(5000, 500)
        prices.to_csv("wide.csv")
        prices.rename_axis(columns="ticker").stack().rename("close").to_csv("long.csv")
        for name, limit in (("wide", 1.5), ("long", 3)):
            # Many tries, in turn: the cost of a process's first touch of memory varies threefold.
            calls = ("portfolio.load", "pandas.read_csv")
            tries = [[first_call_seconds(call, f"{name}.csv") for call in calls] for _ in range(15)]
            ours, bare = np.min(tries, axis=0)
            within(f"loading a {name} 5,000 x 500 CSV, in bare `read_csv` calls", ours / bare, limit)
        peak = process(
            *PORTFOLIO, "backtest", "-s", "ons", "-s", "ons-2006", "-d", "wide.csv", "--no-save", repeats=1
        )
        within("peak memory of both ONS forms on that file, MB", peak.megabytes, 1000)

        with tempfile.TemporaryDirectory() as cache:
            cold = process(
                "env", f"NUMBA_CACHE_DIR={cache}", f"MPLCONFIGDIR={cache}", *PORTFOLIO, "backtest", repeats=1
            )
        within("seconds of the first run ever", cold.seconds, 15)


def backtest_seconds(market: portfolio.Market, strategy: object) -> float:
    return best_seconds(lambda: portfolio.backtest(market, strategy).wealth)


def first_call_seconds(call: str, file: str) -> float:
    """In a new process, after the imports."""
    script = (
        f"import gc, time, pandas, portfolio; load = {call}; gc.collect();"
        f"began = time.perf_counter(); load({file!r}); print(time.perf_counter() - began)"
    )
    return float(output(sys.executable, "-c", script))


def cvxpy_seconds(market: portfolio.Market, spec: str) -> float:
    """Ten evenly spaced periods, scaled to all. A solve that fails counts for the time that it took."""
    began = time.perf_counter()
    for periods in np.linspace(0, market.periods, 21)[1::2].astype(int):
        weights = cvxpy.Variable(len(market.assets), nonneg=True)
        regulariser = {"ftl": 0, "ftrl": cvxpy.sum(cvxpy.entr(weights))}.get(
            spec, -cvxpy.sum_squares(weights) / 2
        )
        gain = cvxpy.sum(cvxpy.log(market.table[:periods] @ weights)) + regulariser / 0.05
        with warnings.catch_warnings(action="ignore"), contextlib.suppress(cvxpy.SolverError):
            cvxpy.Problem(cvxpy.Maximize(gain), [cvxpy.sum(weights) == 1]).solve(solver=cvxpy.CLARABEL)
    return (time.perf_counter() - began) / 10 * market.periods


def judged(ratio: float, aim: float | None) -> list[str]:
    return [times(ratio), "" if aim is None else f"{aim}x" + " MISSED" * (ratio < aim)]


def faster(work: str, ours: float, theirs: float, aim: float | None) -> float:
    row([work, duration(ours), duration(theirs), *judged(theirs / ours, aim)])
    return theirs / ours


def within(work: str, measured: float, limit: float) -> None:
    row([work, f"{measured:.3g}", f"{limit:.4g}" + " MISSED" * bool(measured > limit)])


def main(peer_python: str) -> None:
    print(hardware())
    peer_python = str(Path(peer_python).absolute())
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        bench = Bench(peer_python, Path(folder))
        bench.strategies()
        bench.other_work()
        bench.budgets()


if __name__ == "__main__":
    main(sys.argv[1])
