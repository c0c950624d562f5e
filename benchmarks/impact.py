"""Part of `make bench`: market impact beside cvxportfolio's simulator. The argument is the peer's Python."""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import portfolio
from benchmarks.measuring import best_seconds, duration, heading, output, random_prices, row, times
from portfolio.analysis.capacity import break_even_capital
from portfolio.ledger.liquidity import YEARLY_VOLATILITY, liquidity

PEER_SCRIPT = Path(__file__).with_name("impact_peer.py")
CAPITAL = 1e9
RATE = 0.0005


def market_of(periods: int, n_assets: int) -> portfolio.Market:
    prices = random_prices(periods, n_assets)
    volumes = np.exp(np.random.default_rng(0).normal(18, 0.5, prices.shape))
    table = pd.DataFrame(volumes, prices.index, prices.columns)
    return portfolio.Market.from_prices(prices, volumes=table, allow_jumps=True)


def run(market: portfolio.Market, strategy: str = "crp", **terms: object) -> portfolio.Result:
    return portfolio.backtest(market, strategy, capital=CAPITAL, cost=f"{RATE:%}", impact=1, **terms)


def inputs(market: portfolio.Market) -> dict[str, np.ndarray]:
    """Our own volume and volatility, for each period."""
    known = liquidity(market)
    early = YEARLY_VOLATILITY / np.sqrt(market.periods_per_year)
    volatility = np.nan_to_num(known.volatility, nan=early)
    return {"returns": market.table - 1, "volume": known.volume[:-1], "volatility": volatility[:-1]}


def value_with_fees_on_credit(given: dict[str, np.ndarray]) -> float:
    """The peer's way: it buys the whole target, and owes the fees until the next trade."""
    held = np.zeros(given["returns"].shape[1])
    value = CAPITAL
    for returns, volume, volatility in zip(
        given["returns"], given["volume"], given["volatility"], strict=True
    ):
        orders = np.abs(value / len(held) - held)
        fees = np.sum(RATE * orders + volatility * orders**1.5 / np.sqrt(volume))
        held = value / len(held) * (1 + returns)
        value = held.sum() - fees
    return value


def main(peer_python: str) -> None:
    columns = (
        "periods x assets",
        "gap in final value",
        "with fees paid its way",
        "cvxportfolio",
        "ours",
        "ratio",
    )
    heading("Equal weights with market impact, warm", *columns)
    for periods, n_assets in ((2_500, 30), (2_500, 500)):
        market = market_of(periods, n_assets)
        given = inputs(market)
        with tempfile.TemporaryDirectory() as folder:
            np.savez(Path(folder, "given.npz"), capital=CAPITAL, rate=RATE, **given)
            peer = json.loads(output(peer_python, PEER_SCRIPT, Path(folder, "given.npz")))
        if peer["periods"] != periods:
            raise SystemExit(f"cvxportfolio ran {peer['periods']} periods of {periods}.")
        gap = run(market).value.iloc[-1] / peer["value"] - 1
        unexplained = value_with_fees_on_credit(given) / peer["value"] - 1
        own = best_seconds(partial(run, market))
        cells = f"{gap:.1e}", f"{unexplained:.0e}", duration(peer["seconds"]), duration(own)
        row([f"{periods:,} x {n_assets}", *cells, times(peer["seconds"] / own)])

    heading("The search for the capacity, on 2,500 x 500", "strategy", "benchmark", "capacity", "time")
    for strategy, benchmark in (("crp", "bah"), ("eg", "crp"), ("olmar", "crp")):
        result = run(market, strategy, benchmark=benchmark)
        search = partial(break_even_capital, result.run, result.benchmark)
        capacity = search()
        found = "no lead" if capacity is None else f"{capacity:.1e}"
        row([f"`{strategy}`", f"`{benchmark}`", found, duration(best_seconds(search))])


if __name__ == "__main__":
    main(*sys.argv[1:])
