"""The candidates of a parameter grid."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from portfolio import limits
from portfolio.errors import PortfolioError, SettingError
from portfolio.experiments.combinations import combinations
from portfolio.messages import Flag
from portfolio.strategies.base import Strategy
from portfolio.strategies.custom import typed
from portfolio.strategies.specs import split_outside_brackets

Grid = dict[str, list[Any]]
_MOST = limits.CANDIDATES, "candidates", "Use a coarser grid."


def parse_grid(given: Mapping[str, Any] | Sequence[str] | str) -> Grid:
    """From {name: values}, or from texts like `eta=0.01,0.1,1` and `eta=log:0.001:1:50`."""
    if isinstance(given, Mapping):
        pairs = list(given.items())
    else:
        pairs = [text.partition("=")[::2] for text in ([given] if isinstance(given, str) else given)]
    grid: Grid = {}
    for name, values in pairs:
        if name.strip() in grid:
            raise SettingError(
                t"{Flag('--grid')} names {name} twice. List all its values in one {Flag('--grid')}."
            )
        grid[name.strip()] = _distinct(_values(name, values))
    if not grid or not all(grid) or not all(grid.values()):
        raise SettingError(
            t"A grid needs a parameter and its values, as in {Flag('--grid', 'eta=0.01,0.1,1')}."
        )
    return grid


def with_members_read(grid: Grid, strategy: Strategy) -> Grid:
    """Values that name a mixture's members become those members.

    So their files are read once, here, and a cluster and a saved run get what was read.
    """
    return {name: [_read(strategy, name, value) for value in values] for name, values in grid.items()}


def shown(grid: Grid) -> Grid:
    """With members as text again."""
    return {
        name: [str(value) if _are_members(value) else value for value in values]
        for name, values in grid.items()
    }


def candidates(grid: Grid) -> list[dict[str, Any]]:
    return combinations(grid, *_MOST)


def is_numeric(values: Iterable[Any]) -> bool:
    return all(isinstance(value, int | float) and not isinstance(value, bool) for value in values)


def _read(strategy: Strategy, name: str, value: Any) -> Any:
    if not isinstance(value, str) and not _is_saved_strategy(value):
        return value
    try:
        parsed = strategy.with_params({name: value}).params.get(name)
    except PortfolioError:
        return value  # its candidates will fail, and say why
    return parsed if _are_members(parsed) else value


def _are_members(value: Any) -> bool:
    first = value[0] if isinstance(value, tuple) and value else value
    return isinstance(first, Strategy)


def _is_saved_strategy(value: Any) -> bool:
    """As a run.toml has it: a table with the key `use`, or a list of them."""
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, Mapping) and "use" in first


def _distinct(values: list[Any]) -> list[Any]:
    kept: dict[Hashable, Any] = {}
    for value in values:
        kept.setdefault(repr(value) if _is_saved_strategy(value) else value, value)
    return list(kept.values())


def _values(name: str, values: Any) -> list[Any]:
    if not isinstance(values, str):
        listed = values if isinstance(values, Iterable) else [values]
        plain = [value.item() if isinstance(value, np.generic) else value for value in listed]
        usable = all(isinstance(value, Hashable) or _is_saved_strategy(value) for value in plain)
        if isinstance(values, Mapping) or not usable:
            raise SettingError(f"The grid's values of {name} must be a list of numbers or texts.")
        return plain
    spacing, *ends = values.strip().split(":")
    if spacing not in ("lin", "log"):
        return [typed(value) for value in split_outside_brackets(values, ",") if value]
    try:
        low, high, count = float(ends[0]), float(ends[1]), int(ends[2])
        if len(ends) > 3 or count < 2 or not (0 if spacing == "log" else -math.inf) < low < high < math.inf:
            raise ValueError
    except ValueError, IndexError:
        raise SettingError(
            t"{Flag('--grid', f'{name}={values}')} is not a range. Write it as {spacing}:0.01:1:20."
        ) from None
    limits.require_within(count, *_MOST)
    points = np.geomspace(low, high, count) if spacing == "log" else np.linspace(low, high, count)
    return [typed(f"{point:.6g}") for point in points]
