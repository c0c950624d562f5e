"""Splits and dividends that a file lists beside its closes."""

import numpy as np
import pandas as pd

from portfolio.errors import listing


def with_actions(
    closes: pd.DataFrame, splits: pd.DataFrame, dividends: pd.DataFrame | None, notes: list[str]
) -> pd.DataFrame:
    """Closes, in order, that allow for both. Each asset's last stays as it is."""
    splits = splits.where(splits > 0, 1.0)
    moves = (closes / closes.ffill().shift()).where(lambda ratios: ratios > 0)
    # Some vendors list splits that their prices already allow for.
    splits = splits.where(np.log(moves * splits).abs() < np.log(moves).abs(), 1.0)
    if (split := (splits != 1).any()).any():
        notes.append(f"The splits in the file were applied to {listing(closes.columns[split])}.")
    steps = splits
    if dividends is not None and (dividends > 0).any(axis=None):
        steps = splits * (1 + dividends / closes.where(closes > 0)).fillna(1.0)
        notes.append("The dividends in the file were reinvested.")
    growth = steps.cumprod()
    return closes * (growth / growth.iloc[-1])
