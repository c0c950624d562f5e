"""The one expansion of a grid, for sweeps, configs and studies."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from portfolio import limits


def combinations(
    axes: Mapping[str, Sequence[Any]], limit: int, what: str, remedy: str
) -> list[dict[str, Any]]:
    """Each choice of one value from every axis, with the last changing fastest. Refused past `limit`."""
    limits.require_within(math.prod(map(len, axes.values())), limit, what, remedy)
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
