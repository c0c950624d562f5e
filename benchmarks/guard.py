"""Part of `make bench`: the default `guard` beside its three rules, each run alone at the same cost."""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")

import tracemalloc
from functools import partial

import portfolio
from benchmarks.measuring import best_seconds, duration, heading, random_prices, row, times

RULES = ("crp", "ons-2006", "olmar")


def run(market: portfolio.Market, strategy: str) -> object:
    return portfolio.backtest(market, strategy, cost="10bp").wealth


def megabytes_beyond_the_result(market: portfolio.Market) -> float:
    tracemalloc.start()
    result = portfolio.backtest(market, "guard", cost="10bp")
    kept, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    del result
    return (peak - kept) / 1e6


def main() -> None:
    if hasattr(os, "sched_setaffinity"):  # or the guard's rules would share out the cores
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    columns = "periods x assets", "its rules alone", "guard", "ratio", "peak memory beyond the result"
    heading("`guard` at 10 bp, warm, on one core", *columns)
    for periods, n_assets in ((5_000, 30), (50_000, 30), (2_500, 500), (25_000, 500)):
        market = portfolio.Market.from_prices(random_prices(periods, n_assets), allow_jumps=True)
        alone = sum(best_seconds(partial(run, market, rule)) for rule in RULES)
        together = best_seconds(partial(run, market, "guard"))
        memory = f"{megabytes_beyond_the_result(market):.0f} MB"
        row(
            [
                f"{periods:,} x {n_assets}",
                duration(alone),
                duration(together),
                times(together / alone),
                memory,
            ]
        )


if __name__ == "__main__":
    main()
