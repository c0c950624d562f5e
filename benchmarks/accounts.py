"""Part of `make bench`: an account beside vectorbt's replay of it. The argument is the peer's Python."""

import os

os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import portfolio
from benchmarks.measuring import best_seconds, duration, heading, output, random_prices, row, times

PEER_SCRIPT = Path(__file__).with_name("accounts_peer.py")
CAPITAL = 1e9
TOLERANCE = 1e-9


def run(market: portfolio.Market) -> portfolio.Result:
    """Every order is kept in the result, as the peer keeps its records; `trades` only lays them out."""
    return portfolio.backtest(market, "eg", capital=CAPITAL, cost="5bp", commission=1)


def replay(peer_python: str, prices: pd.DataFrame, trades: pd.DataFrame) -> Any:
    """The peer takes only our shares and fees. It trades them at the prices of the data."""
    shares = np.full(prices.shape, np.nan)
    fees = np.zeros(prices.shape)
    cells = prices.index.get_indexer(trades["date"]), prices.columns.get_indexer(trades["asset"])
    shares[cells] = trades["shares"]
    fees[cells] = trades["cost"]
    # vectorbt refuses a sale that is smaller than its fee, so that close's largest purchase pays the fee.
    amounts = np.nan_to_num(shares) * prices.to_numpy()
    moved = np.where((amounts < 0) & (-amounts < fees), fees, 0.0)
    fees -= moved
    fees[np.arange(len(fees)), amounts.argmax(axis=1)] += moved.sum(axis=1)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "trades.npz")
        np.savez(file, capital=CAPITAL, prices=prices.to_numpy(), shares=shares, fees=fees)
        return json.loads(output(peer_python, PEER_SCRIPT, file).splitlines()[-1])


def main(peer_python: str) -> None:
    nyse = portfolio.load("nyse-o")
    levels = np.vstack([np.ones(len(nyse.assets)), nyse.table]).cumprod(axis=0)
    wide = random_prices(2500, 500)
    cases = [
        ("nyse-o", nyse, pd.DataFrame(levels, nyse.index, list(nyse.assets))),
        ("2,500 x 500", portfolio.Market.from_prices(wide), wide),
    ]
    columns = (
        "work",
        "trades",
        "largest gap in value",
        "vectorbt",
        "ours",
        "ratio",
        "with the list as a frame",
        "ratio",
    )
    heading("An account with its trade list, warm", *columns)
    for title, market, prices in cases:
        value = run(market).value
        trades = run(market).trades
        theirs = replay(peer_python, prices, trades)
        gap = np.abs(np.array(theirs["value"]) / value.to_numpy() - 1).max()
        if not gap <= TOLERANCE:
            raise SystemExit(f"On {title}, vectorbt's value differs from ours by {gap:.1e} of it.")
        speeds = [duration(theirs["seconds"])]
        for asked in ("value", "trades"):
            ours = best_seconds(lambda market=market, asked=asked: getattr(run(market), asked))
            speeds += [duration(ours), times(theirs["seconds"] / ours)]
        row([f"`eg` on {title}", f"{len(trades):,}", f"{gap:.0e}", *speeds])


if __name__ == "__main__":
    main(*sys.argv[1:])
