"""A result hands out copies, so that nothing a user does to one can change the result."""

from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.market.market import Market


def copied(value: Any) -> Any:
    """With every list, dictionary, array and table inside it. A user's own objects are left as they are."""
    if type(value) is dict:
        return {key: copied(part) for key, part in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(copied, value))
    return value.copy() if isinstance(value, np.ndarray | pd.Series | pd.DataFrame) else value


def by_close(values: Floats, market: Market, name: str) -> pd.Series:
    """A Series of its own. An index has a name that can be set, so that is copied too."""
    return pd.Series(values, index=market.index.copy(), name=name, copy=True)
