"""`make docs`: makes up the money traded in the twelve stocks of data/stocks.csv."""

from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parent.parent / "data"
SMALLEST = 2e6  # on a usual day
LARGEST = 400e6


def made_up_volumes(prices: pd.DataFrame) -> pd.DataFrame:
    """Busy spells last some weeks, and a large move brings more trading."""
    random = np.random.default_rng(23)
    usual = random.permutation(np.geomspace(SMALLEST, LARGEST, prices.shape[1]))
    spells = pd.DataFrame(random.normal(0, 0.8, prices.shape), prices.index, prices.columns)
    spells = spells.ewm(halflife=10).mean()
    moves = prices.pct_change().abs()
    surprises = (moves / moves.mean() - 1).fillna(0.0)
    noise = random.normal(0, 0.25, prices.shape)
    return (usual * np.exp(spells + 0.2 * surprises + noise)).round(-3).astype(int)


if __name__ == "__main__":
    volumes = made_up_volumes(pd.read_csv(DATA / "stocks.csv", index_col="date"))
    volumes.to_csv(DATA / "volumes.csv", lineterminator="\n")
