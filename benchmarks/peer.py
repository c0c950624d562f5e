"""Runs in the peer's own environment: times one algorithm of universal-portfolios on a CSV of prices.

Arguments: the file, the algorithm's name, its parameters as JSON, and how many times to run it.
With 0 times it runs once, cold, as a user's script would.
"""

import json
import sys
import time
import warnings

import numpy as np
import pandas as pd
from universal import algos


def main(file: str, name: str, params: str, repeats: str) -> None:
    warnings.simplefilter("ignore")
    prices = pd.read_csv(file)
    seconds = []
    wealth = []
    algorithm = getattr(algos, name)
    if int(repeats) and len(prices) > 100:
        algorithm(**json.loads(params)).run(prices.iloc[:70])
    for seed in range(max(int(repeats), 1)):
        np.random.seed(seed)
        began = time.perf_counter()
        result = algorithm(**json.loads(params)).run(prices)
        seconds.append(time.perf_counter() - began)
        wealth.append(float(result.total_wealth))
    print(json.dumps({"seconds": min(seconds), "wealth": wealth}))


if __name__ == "__main__":
    main(*sys.argv[1:])
