"""`make bench-scale`: every command and strategy, on small and large generated prices."""

import contextlib
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.linalg import blas

import portfolio
from benchmarks.features import features
from benchmarks.measuring import (
    PORTFOLIO,
    best_seconds,
    duration,
    hardware,
    heading,
    process,
    random_prices,
    row,
)
from portfolio.runs.files import write_csv
from portfolio.strategies import CLASSES

SHAPES = [(300, 3), (5_000, 500), (50_000, 500), (100_000, 10), (1_000_000, 10)]
TITLES = [f"{periods:,} x {assets}" for periods, assets in SHAPES]


def commands() -> None:
    jobs = {
        "`data show`": "data show clean-{0}.csv",
        "`backtest -s eg --no-save`": "backtest -s eg -d clean-{0}.csv --no-save",
        "`backtest -s ons --no-save`": "backtest -s ons -d clean-{0}.csv --no-save",
        "the same, ragged, at 10 bp": "backtest -s ons -d ragged-{0}.csv --cost 10bp --no-save",
        "the same, saved": "backtest -s ons -d ragged-{0}.csv --cost 10bp --out run-{0}",
        "`compare` of its `run.toml`, not saved": "compare run-{0}/run.toml --no-save",
        "`plot --chart weights`": "plot run-{0} --chart weights",
        "`orders -s eg`, ragged": "orders -s eg -d ragged-{0}.csv --deposit 1e6 --whole-shares",
        "`tune`, 20 `eg` candidates, ragged": "tune -s eg -d ragged-{0}.csv --grid eta=log:0.01:1:20 "
        "--train {1} --test {1}",
        "`simulate -s eg`, 4 paths": "simulate -s eg --paths 4 -T {0} --n-assets {2}",
    }
    for periods, assets in SHAPES:
        write_csv(random_prices(periods, assets), Path(f"clean-{periods}.csv"))
        write_csv(random_prices(periods, assets, ragged=True), Path(f"ragged-{periods}.csv"))
    heading("Commands: whole process, time and peak memory", "command", *TITLES)
    for title, job in jobs.items():
        lines = [job.format(periods, periods // 10, assets).split() for periods, assets in SHAPES]
        process(*PORTFOLIO, *lines[1], repeats=1)  # the first that is large enough to compile
        usages = [process(*PORTFOLIO, *line, repeats=1) for line in lines]
        row([title, *(f"{usage.seconds:.1f} s, {usage.megabytes:,.0f} MB" for usage in usages)])


def strategies(names: list[str]) -> None:
    markets = [portfolio.Market.from_prices(random_prices(*shape, ragged=True)) for shape in SHAPES]
    heading("Strategies: `backtest(market, s, cost='10bp').wealth`, ragged", "strategy", *TITLES)
    for name in names:
        cells = []
        rereads = portfolio.strategies.REGISTRY[name.partition(":")[0]].rereads_history
        portfolio.backtest(markets[0], name)
        for position, market in enumerate(markets):
            if rereads and position > 1:
                cells.append("not run")
                continue
            seconds = timed(market, name)
            cells.append(
                duration(min([seconds, *(timed(market, name) for _ in range(3 if seconds < 2 else 0))]))
            )
        row([f"`{name}`", *cells])


def timed(market: portfolio.Market, name: str) -> float:
    began = time.perf_counter()
    portfolio.backtest(market, name, cost="10bp").wealth  # noqa: B018
    return time.perf_counter() - began


def pattern_ensembles() -> None:
    heading("Pattern ensembles on nyse-o, all cores", "strategy", "time")
    market = portfolio.load("nyse-o")
    for name in ("bk", "bnn", "corn:variant=uniform", "corn:variant=top"):
        portfolio.backtest(portfolio.Market.from_ratios(market.ratios.iloc[:20]), name)
        row([f"`{name}`", duration(timed(market, name))])


def machine_limits() -> None:
    """Each floor is the least work that the rule needs, done by numpy and BLAS on one thread."""
    from threadpoolctl import threadpool_limits

    heading("Distance from the machine's limit", "work", "ours", "floor", "what the floor does", "distance")
    for name, periods, assets in (("eg", 50_000, 500), ("ons", 5_000, 500)):
        market = portfolio.Market.from_prices(random_prices(periods, assets))
        ours = best_seconds(lambda market=market, name=name: portfolio.backtest(market, name).wealth)
        if name == "eg":
            floor = best_seconds(market.table.copy)
            what = "copies the table once: read ratios, write weights"
        else:
            first = np.eye(assets, order="F")
            second = np.eye(assets, order="F")
            vector = np.full(assets, 1e-3)

            def period(matrices: tuple = (first, second), vector: np.ndarray = vector) -> None:
                for matrix in matrices:
                    blas.dger(1.0, vector, blas.dgemv(1.0, matrix, vector), a=matrix, overwrite_a=True)

            with threadpool_limits(1):
                floor = best_seconds(period, 0.05) * periods
            what = "a product and a rank-one update, on A and on its inverse, in each period"
        row(
            [
                f"`{name}` on {periods:,} x {assets}",
                duration(ours),
                duration(floor),
                what,
                f"{ours / floor:.1f}x",
            ]
        )


def main(parts: list[str]) -> None:
    print(hardware())
    single_experts = {"anticor": "anticor:levels=0", "bk": "bk:window=3", "bnn": "bnn:window=3,share=0.1"}
    among_the_features = ("by-state", "floor", "vol-target")  # they need signals or cash
    names = [single_experts.get(each.key, each.key) for each in CLASSES if each.key not in among_the_features]
    sections = {
        "commands": commands,
        "features": features,
        "strategies": lambda: strategies(names),
        "ensembles": pattern_ensembles,
        "limits": machine_limits,
    }
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for part in parts or sections:
            sections.get(part, lambda part=part: strategies([part]))()


if __name__ == "__main__":
    main(sys.argv[1:])
