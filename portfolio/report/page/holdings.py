"""What a strategy held on each date, by asset and by group, as data for the page's script."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.engine.run import Run
from portfolio.market.groups import find_groups
from portfolio.report.charts.thinning import evenly
from portfolio.report.page.plots import Plots, positions

MOST_LISTED = 50
_FEWEST_DATES = 60
_CELLS_BESIDES = 8  # for a date itself, and its totals
_STEPS = 10_000  # a weight is shown to a hundredth of a percent, so it is stored as a count of those


def by_group(run: Run, held: pd.DataFrame) -> pd.DataFrame:
    """A column for each group that has a member. Groups may overlap, or leave assets out."""
    trading = run.trading
    if trading.groups is None:
        return pd.DataFrame(index=held.index)
    market = run.market
    groups = find_groups(
        trading.groups,
        market.assets[: len(market.assets) - market.has_cash],
        known=tuple(market.origin.quotes.table.columns),
        limited=[name for name, _ in (*(trading.max_weight or ()), *(trading.min_weight or ())) if name],
    )
    weights = held.to_numpy()
    columns = {name: weights[:, members].sum(axis=1) for name, members in groups.items() if len(members)}
    return pd.DataFrame(columns, held.index)


def snapshots(plots: Plots, held: pd.DataFrame, groups: pd.DataFrame, most_cells: int) -> dict[str, Any]:
    """On as many dates as fit in `most_cells`. Of many assets or groups, each date lists the largest."""
    width = _CELLS_BESIDES + sum(map(_cells_a_date, (held.shape[1], groups.shape[1])))
    kept = evenly(len(held), max(most_cells // width, _FEWEST_DATES))
    return {
        "x": plots.store(positions(held.index)[kept]),
        "kept": len(kept),
        "periods": len(held),
        "assets": _largest(plots, held.columns, held.to_numpy()[kept]),
        "groups": _largest(plots, groups.columns, groups.to_numpy(float)[kept]),
    }


def _cells_a_date(columns: int) -> int:
    return columns if columns <= 2 * MOST_LISTED else 2 * MOST_LISTED


def _largest(plots: Plots, names: Sequence[str], weights: Floats) -> dict[str, Any]:
    """`columns` says which the weights are of, where they are not of all."""
    listed = weights
    columns = None
    if len(names) > 2 * MOST_LISTED:
        largest = np.argpartition(-weights, MOST_LISTED, axis=1)[:, :MOST_LISTED]
        listed = np.take_along_axis(weights, largest, axis=1)
        columns = plots.store(largest.astype(np.uint16))
    total = weights.sum(axis=1)
    return {
        "names": list(names),
        "width": listed.shape[1],
        "columns": columns,
        "weights": plots.store(_in_steps(listed)),
        "rest": plots.store(_in_steps(total - listed.sum(axis=1))),
        "total": plots.store(_in_steps(total)),
    }


def _in_steps(weights: Floats) -> np.ndarray:
    return np.rint(weights * _STEPS).clip(0, _STEPS).astype(np.uint16)
