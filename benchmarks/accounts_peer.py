"""Runs in vectorbt's own environment: replays a trade list, and times it.

The argument is an .npz of `capital`, and of `prices`, `shares` and `fees` as closes x assets.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
import vectorbt


def main(file: str) -> None:
    given = dict(np.load(file))
    seconds = []
    prices = pd.DataFrame(given["prices"])
    for _ in range(4):  # the first run compiles
        began = time.perf_counter()
        value = vectorbt.Portfolio.from_orders(
            prices,
            given["shares"],
            fixed_fees=given["fees"],
            init_cash=float(given["capital"]),
            min_size=0.0,
            group_by=True,
            cash_sharing=True,
            call_seq="auto",  # sales come before purchases
        ).value()
        seconds.append(time.perf_counter() - began)
    print(json.dumps({"seconds": min(seconds[1:]), "value": value.tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
