"""`make bench`: this package beside universal-portfolios, in one run. The argument is the peer's Python."""

import os

# The peer inherits these.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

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

# Ours, the data, and the peer's algorithm and parameters.
SHARED: list[tuple[str, str, str, dict[str, Any]]] = [
    ("ons-2006", "nyse-o", "ONS", {}),
    ("ons", "nyse-o", "ONS", {}),
    ("eg", "nyse-o", "EG", {}),
    ("pamr", "nyse-o", "PAMR", {}),
    ("olmar", "nyse-o", "OLMAR", {}),
    ("cwmr", "nyse-o", "CWMR", {"eps": 0.5, "confidence": statistics.NormalDist().cdf(2)}),
    ("wmamr", "nyse-o", "WMAMR", {}),
    ("rprt", "nyse-o", "RPRT", {}),
    ("tco", "nyse-o", "TCO1", {}),
    ("rmr", "nyse-o", "RMR", {"eps": 5}),
    ("anticor:levels=0", "nyse-o", "Anticor", {}),
    ("corn", "djia", "CORN", {}),
    ("bnn:window=5,neighbours=10", "djia", "BNN", {}),
    ("up", "nyse-o", "UP", {}),
    ("best-so-far", "nyse-o", "BestSoFar", {}),
    ("crp", "nyse-o", "CRP", {}),
    ("bah", "nyse-o", "BAH", {}),
    ("bcrp", "nyse-o", "BCRP", {}),
]


class PlainEG:
    def update(self, state: None, ratios: np.ndarray, weights: np.ndarray) -> None:
        weights *= np.exp(0.05 * ratios / (weights @ ratios))
        weights /= weights.sum()


class Bench:
    def __init__(self, peer_python: str, folder: Path) -> None:
        self.peer_python = peer_python
        self.folder = folder
        self.markets = {name: portfolio.load(name) for name in ("nyse-o", "djia")}
        self.nyse = self.markets["nyse-o"]
        self.peer_runs = dict[str, Any]()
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
        heading("Strategies, warm, one thread", "work", "ours", "peer", "ratio")
        ratios = []
        for spec, data, name, params in SHARED:
            theirs = self.peer(data, name, params)["seconds"]
            ratios.append(faster(f"`{spec}` on {data}", backtest_seconds(self.markets[data], spec), theirs))
        row([f"geometric mean of these {len(ratios)}", "", "", times(statistics.geometric_mean(ratios))])

    def other_work(self) -> None:
        heading("Other work", "work", "ours", "rival", "ratio")
        eg_seconds = self.peer("nyse-o", "EG", {})["seconds"]
        faster("a plain Python EG, against the peer's EG", backtest_seconds(self.nyse, PlainEG), eg_seconds)
        prices = random_prices(5000, 500)
        prices.iloc[:41].to_csv(self.folder / "wide-start.csv", index=False)
        theirs = self.peer("wide-start", "ONS", {}, 1)["seconds"] / 40 * 5000
        wide = portfolio.Market.from_prices(prices)
        for spec in ("ons-2006", "ons"):
            work = f"`{spec}` on 5,000 x 500, against the peer's 40 periods scaled"
            faster(work, backtest_seconds(wide, spec), theirs)
        file = self.folder / "nyse-o.csv"
        command = [*PORTFOLIO, "backtest", "-s", "ons-2006", "-d", file, "--no-save"]
        theirs = process(self.peer_python, PEER_SCRIPT, file, "ONS", "{}", 0).seconds
        faster("whole process from a CSV, `ons-2006`", process(*command, repeats=5).seconds, theirs)
        faster("the same, the first time ever", min(first_run_seconds(*command) for _ in range(3)), theirs)
        for spec in ("ftl", "ftrl", "ftrl:regularizer=l2"):
            work = f"`{spec}`, against cvxpy in each period"
            faster(work, backtest_seconds(self.nyse, spec), cvxpy_seconds(self.nyse, spec))

    def analyses(self) -> None:
        heading("Analyses", "work", "measured")
        bcrp, eg, up = (self.peer("nyse-o", name, {}) for name in ("BCRP", "EG", "UP"))
        curve = best_seconds(
            lambda: portfolio.backtest(portfolio.Market.build(self.nyse.origin), "crp").regret
        )
        measured("200-date regret curve, in the peer's BCRP solves", curve / bcrp["seconds"])
        ours = [portfolio.backtest(self.nyse, f"up:seed={seed}").wealth.iloc[-1] for seed in range(3)]
        errors = [np.sqrt(np.mean((np.array(runs) - UP_INTEGRAL) ** 2)) for runs in (ours, up["wealth"])]
        measured("`up`'s error over three seeds, as a share of the peer's", errors[0] / errors[1])

        grid = "eta=log:0.001:10:1000"
        sweep = process(*PORTFOLIO, "tune", "-s", "eg", "-d", "nyse-o", "--grid", grid)
        measured("1,000 `eg` candidates, whole process, in the peer's EG runs", sweep.seconds / eg["seconds"])
        measured("their peak memory, MB", sweep.megabytes)
        one, two = (
            best_seconds(lambda jobs=jobs: portfolio.tune(self.nyse, "eg", [grid], jobs=jobs), 4)
            for jobs in (1, 2)
        )
        measured("their speed on two cores, over that on one", one / two)

        four = [*PORTFOLIO, "backtest", "--data=nyse-o", "-sons", "-seg", "-sogd", "-sons-2006"]
        saving = process(*four).seconds - process(*four, "--no-save").seconds
        measured("seconds that saving adds to four strategies", saving)
        linear = [f"-s{key}" for key, rule in REGISTRY.items() if rule.work in ("O(n)", "O(window n)")]
        sets = [f"--data={name}" for name in CLASSICS]
        study = process(*PORTFOLIO, "study", *linear, *sets, "--cost=0", "--cost=10bp")
        measured(
            f"seconds of a study of the {len(linear)} O(n) strategies, six sets, two costs", study.seconds
        )
        measured(
            "seconds of the first `portfolio backtest` ever, saved", first_run_seconds(*PORTFOLIO, "backtest")
        )


def loading() -> None:
    heading("Loading", "work", "measured")
    prices = random_prices(5000, 500)
    prices.to_csv("wide.csv")
    prices.rename_axis(columns="ticker").stack().rename("close").to_csv("long.csv")
    for name in ("wide", "long"):
        # Many tries, in turn: the cost of a process's first touch of memory varies threefold.
        calls = ("portfolio.load", "pandas.read_csv")
        tries = [[first_call_seconds(call, f"{name}.csv") for call in calls] for _ in range(15)]
        ours, bare = np.min(tries, axis=0)
        measured(f"loading a {name} 5,000 x 500 CSV, in bare `read_csv` calls", ours / bare)
    both = process(*PORTFOLIO, "backtest", "-sons", "-sons-2006", "-dwide.csv", "--no-save", repeats=1)
    measured("peak memory of both ONS forms on the wide file, MB", both.megabytes)


def first_run_seconds(*command: object) -> float:
    """With nothing compiled, and no font cache."""
    with tempfile.TemporaryDirectory() as cache:
        return process(
            "env", f"NUMBA_CACHE_DIR={cache}", f"MPLCONFIGDIR={cache}", *command, repeats=1
        ).seconds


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


def faster(work: str, ours: float, theirs: float) -> float:
    row([work, duration(ours), duration(theirs), times(theirs / ours)])
    return theirs / ours


def measured(work: str, figure: float) -> None:
    row([work, f"{figure:.3g}"])


def main(peer_python: str) -> None:
    print(hardware())
    peer_python = str(Path(peer_python).absolute())
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        bench = Bench(peer_python, Path(folder))
        bench.strategies()
        bench.other_work()
        bench.analyses()
        loading()


if __name__ == "__main__":
    main(sys.argv[1])
