"""Splits and dividends that a file lists beside its closes."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from portfolio.data.cells.grid import as_text
from portfolio.errors import listing


def split_ratios(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Splits such as 3:2 or 3/2 as numbers."""
    texts = as_text(cells)
    new, old = pc.extract_regex(texts, "^(?P<new>[0-9]+)[:/](?P<old>[1-9][0-9]*)$").flatten()
    return pc.coalesce(pc.divide(new.cast("float64"), old.cast("float64")).cast("string"), texts)


def with_actions(
    closes: pd.DataFrame, splits: pd.DataFrame, dividends: pd.DataFrame | None, notes: list[str]
) -> pd.DataFrame:
    """Closes, in order, that allow for both. Each asset's last stays as it is."""
    splits = splits.where(splits > 0, 1.0)
    moves = (closes / closes.ffill().shift()).where(lambda ratios: ratios > 0)
    sizes, moves = np.log(splits), np.log(moves)
    applies = (moves + sizes).abs() < moves.abs()  # some vendors' prices already allow for their splits
    if dividends is None:  # as yfinance's do, where a day's move can pass for a small one
        applies &= sizes.abs() > 0.2
    inverted = (sizes.abs() > 0.4) & ((moves - sizes).abs() < sizes.abs() / 4)  # 0.5 for two-for-one
    splits = splits.where(applies, 1.0).mask(inverted, 1 / splits)
    if (split := (splits != 1).any()).any():
        notes.append(f"The splits in the file were applied to {listing(closes.columns[split])}.")
    steps = splits
    if dividends is not None and (dividends > 0).any(axis=None):
        steps = splits * (1 + dividends / closes.where(closes > 0)).fillna(1.0)
        notes.append("The dividends in the file were reinvested.")
    growth = steps.cumprod()
    return closes * (growth / growth.iloc[-1])
