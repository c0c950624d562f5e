"""Moves that are more likely a fault in the data than in the market."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from portfolio.data.quotes import label
from portfolio.errors import DataError, listing

UNITS = np.array([100, 1000])
UNIT_TOLERANCE = np.log(4 / 3)  # the day's own move comes on top of the change
SPLITS = np.array([1.5, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50])
SPLIT_TOLERANCE = 0.07 * np.log(SPLITS)  # the larger a move, the less else it can be
LARGE = 1.4  # below every split
UNUSUAL = 12  # times the asset's median move
MOST_NOTES = 5  # of each sort


def screen_prices(table: pd.DataFrame, *, allow_jumps: bool) -> list[str]:
    """Refuse changes of unit unless they are allowed, and return notes on those and on likely splits."""
    jumps: list[tuple[str, NDArray[np.intp]]] = []
    splits: list[tuple[str, NDArray[np.intp]]] = []
    for asset, prices in zip(table.columns, table.to_numpy(dtype=float).T, strict=True):
        unit_steps, split_steps = _suspects(np.ascontiguousarray(prices))
        if len(unit_steps) and not allow_jumps:
            raise DataError(
                f"{_describe(table, asset, unit_steps)}, which looks like a change of unit, such as pence to "
                "pounds. Correct the prices, or pass --allow-jumps if the move is real."
            )
        jumps += [(asset, unit_steps)] if len(unit_steps) else []
        splits += [(asset, split_steps)] if len(split_steps) else []
    return [
        *_notes(table, jumps, "looks like a change of unit; it was kept as a real move"),
        *_notes(table, splits, "looks like an unadjusted split; if it is one, use adjusted prices"),
    ]


def _suspects(prices: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The (row before, row after) pairs of one asset's changes of unit, and of its splits."""
    rows = np.flatnonzero(prices > 0)
    quoted = prices if len(rows) == len(prices) else prices[rows]
    with np.errstate(all="ignore"):
        ratios = quoted[1:] / quoted[:-1]
        large = np.flatnonzero((ratios > LARGE) | (ratios < 1 / LARGE))
        steps = np.column_stack([rows[large], rows[large + 1]])
        if not len(large):
            return steps, steps
        moves = np.abs(np.log(ratios))
    sizes = moves[large, None]
    is_unit = (np.abs(sizes - np.log(UNITS)) < UNIT_TOLERANCE).any(axis=1)
    unusual = moves[large] > UNUSUAL * np.quantile(moves, 0.5, method="lower")
    is_split = (np.abs(sizes[unusual] - np.log(SPLITS)) < SPLIT_TOLERANCE).any(axis=1)
    return steps[is_unit], steps[unusual][is_split]


def _notes(table: pd.DataFrame, found: list[tuple[str, NDArray[np.intp]]], verdict: str) -> list[str]:
    notes = [f"{_describe(table, asset, steps)}, which {verdict}." for asset, steps in found[:MOST_NOTES]]
    if rest := found[MOST_NOTES:]:
        notes.append(f"Each of {listing(asset for asset, _ in rest)} also has a move that {verdict}.")
    return notes


def _describe(table: pd.DataFrame, asset: str, steps: NDArray[np.intp]) -> str:
    before, after = steps[0]
    prices = table.iloc[[before, after], list(table.columns).index(asset)]
    others = (
        f" (and likewise on {listing(map(label, table.index[steps[1:, 1]]), 3)})" if len(steps) > 1 else ""
    )
    return (
        f"{asset} goes from {prices.iloc[0]:.6g} on {label(table.index[before])} "
        f"to {prices.iloc[1]:.6g} on {label(table.index[after])}{others}"
    )
