"""Taking the weights that a strategy gives: by label where they have labels, and only if a portfolio."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.errors import suggestion
from portfolio.numerics.compiler import compiled_as, kernel
from portfolio.numerics.vectors import copy, plus, scale

TOLERANCE = 1e-6


class NotAPortfolio(Exception):
    """The weights are negative, or do not sum to 1."""


def by_asset(given: Any, assets: tuple[str, ...], missing: float) -> Any:
    """A Series or mapping in the order of the assets. Anything else is in that order already."""
    if type(given) is np.ndarray or not isinstance(given, pd.Series | Mapping):
        return given
    positions = _positions(assets)
    values = np.full(len(assets), missing)
    seen = set()
    for label, value in given.items():
        position = positions.get(str(label), positions.get(label))
        if position is None:
            raise ValueError(f"there is no asset '{label}'. {suggestion(str(label), assets)}")
        if position in seen:
            raise ValueError(f"the asset '{label}' is named twice.")
        seen.add(position)
        values[position] = value
    return values


@lru_cache(maxsize=8)
def _positions(assets: Sequence[str]) -> dict[Any, int]:
    """Whole numbers are labels too, as in a frame built from arrays, unless they could be names."""
    positions: dict[Any, int] = {asset: position for position, asset in enumerate(assets)}
    if not any(str(position) in positions for position in range(len(assets) + 1)):
        positions |= {position: position for position in range(len(assets))}
    return positions


def _adopt_compiled(weights: Any, returned: Any, assets: Any) -> Callable[..., None]:
    """Given numba's types."""

    def take(weights: Floats, returned: Floats, assets: None) -> None:
        if returned is not None:
            if len(returned) != len(weights):
                raise ValueError("update did not return one weight for each asset")
            copy(weights, returned)

    return (lambda weights, returned, assets: None) if returned.name == "none" else take


@compiled_as(_adopt_compiled)
def adopt(weights: Floats, returned: Any, assets: Any) -> None:
    """An update may return the next weights instead of writing them."""
    if returned is not None:
        values = by_asset(returned, assets, 0.0)
        if np.shape(values) != weights.shape:
            raise ValueError(f"it gave shape {np.shape(values)}, not one weight for each asset")
        weights[:] = values


@kernel
def record(targets: Floats, row: int, weights: Floats) -> None:
    """Store the weights as a row of targets, mended if they are off the simplex only by rounding."""
    target = targets[row]
    mass = 0.0
    size = 0.0
    for i in range(len(weights)):
        mass = plus(mass, weights[i])
        size = plus(size, abs(weights[i]))
    negative = size - mass
    if not (abs(mass - 1.0) <= TOLERANCE and negative <= TOLERANCE):
        raise NotAPortfolio
    for i in range(len(weights)):
        target[i] = max(weights[i], 0.0)
    if negative > 0.0 or abs(mass - 1.0) > 1e-14:
        scale(target, 1.0 / (mass + negative / 2.0))


def describe_fault(weights: Floats) -> str:
    if not np.isfinite(weights).all():
        return "its weights hold NaN or infinity."
    found = f"they sum to {weights.sum():.7g}, and the least is {weights.min():.4g}"
    return f"its weights must be 0 or more and sum to 1; {found}."
