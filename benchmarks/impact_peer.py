"""Runs in cvxportfolio's own environment: equal weights with its square-root cost, timed.

The argument is an .npz of `capital` and `rate`, and of tables of `returns`, `volume` and `volatility`.
"""

import json
import sys
import tempfile
import time

import cvxportfolio
import numpy as np
import pandas as pd


def main(file: str) -> None:
    given = dict(np.load(file))
    periods, n_assets = given["returns"].shape
    dates = pd.date_range("2000-01-01", periods=periods + 2, tz="UTC")
    assets = [f"S{asset}" for asset in range(n_assets)]

    def table(name: str) -> pd.DataFrame:
        """It wants a row before the first period, and one after the last."""
        return pd.DataFrame(np.pad(given[name], ((1, 1), (0, 0)), mode="edge"), dates, assets)

    cost = cvxportfolio.TransactionCost(a=float(given["rate"]), b=1.0, sigma=table("volatility"))
    with tempfile.TemporaryDirectory() as folder:
        simulator = cvxportfolio.MarketSimulator(
            returns=table("returns").assign(cash=0.0),
            volumes=table("volume"),
            costs=[cost],
            cash_key="cash",
            min_history=pd.Timedelta(days=1),
            base_location=folder,
        )
        policy = cvxportfolio.FixedWeights(pd.Series(dict.fromkeys(assets, 1 / n_assets) | {"cash": 0.0}))
        began = time.perf_counter()
        result = simulator.backtest(policy, dates[1], dates[-1], initial_value=float(given["capital"]))
        seconds = time.perf_counter() - began
    print(json.dumps({"seconds": seconds, "value": result.v.iloc[-1], "periods": len(result.v) - 1}))


if __name__ == "__main__":
    main(*sys.argv[1:])
