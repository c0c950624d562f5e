"""From the limits that a user wrote to a feasible set, with errors that name them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from portfolio import limits as size_limits
from portfolio.arrays import Flags, Floats, Ints
from portfolio.data.quotes import find_asset
from portfolio.errors import DataError, SettingError, listing, suggestion
from portfolio.feasible.polytope import Polytope, try_projection
from portfolio.market.groups import find_groups, group_key
from portfolio.market.listings import UNLISTED
from portfolio.market.market import ADD_CASH, CASH, Market
from portfolio.messages import Flag, Text
from portfolio.numerics.compiler import compiled
from portfolio.numerics.dual_projection import new_dual
from portfolio.numerics.polytope import Constraints
from portfolio.settings import Trading

_try_projection = compiled(try_projection)


class Limit(NamedTuple):
    name: str | None  # None for the general one
    is_cap: bool
    bound: float
    members: Ints
    on_their_sum: bool

    def __str__(self) -> str:
        return f"{self.name or 'each asset'} at {'most' if self.is_cap else 'least'} {self.bound * 100:.10g}%"


@dataclass(frozen=True, eq=False)
class Mandate:
    limits: tuple[Limit, ...]
    always_listed: Flags

    @cached_property
    def constraints(self) -> Constraints:
        """With every asset listed."""
        return _constraints(self.limits, np.ones_like(self.always_listed))

    def feasible_set(self) -> Polytope:
        return self._polytope.fresh()

    @cached_property
    def _polytope(self) -> Polytope:
        # A floor on each listed asset may be too much for all that are ever listed.
        eased = [
            limit._replace(members=limit.members[self.always_listed[limit.members]])
            if limit.name is None and not limit.is_cap
            else limit
            for limit in self.limits
        ]
        everyone = np.ones_like(self.always_listed)
        for limits in (self.limits, eased):
            if (centre := _centre(limits, everyone)) is not None:
                return Polytope.of(_constraints(limits, everyone), centre)
        raise SettingError(_contradiction(eased, everyone, ""))


def mandate_on(market: Market, trading: Trading, first: int) -> Mandate | None:
    """The limits on a market's assets, checked against what is listed at each close from `first` on."""
    if not (trading.max_weight or trading.min_weight):
        return None

    def build() -> Mandate:
        listed = market.status != UNLISTED
        known = tuple(market.origin.quotes.table.columns)
        limits = _limits(trading, market.assets, market.has_cash, known)
        mandate = Mandate(limits, listed.all(axis=0))
        mandate.feasible_set()
        changes = np.flatnonzero((listed[first + 1 :] != listed[first:-1]).any(axis=1)) + first + 1
        for close in [first, *changes.tolist()]:
            if _centre(limits, listed[close]) is None:
                raise SettingError(_contradiction(limits, listed[close], f" on {market.label(close)}"))
        return mandate

    groups = trading.groups and trading.groups.content
    return market.remembered(("mandate", trading.max_weight, trading.min_weight, groups, first), build)


def mandate_of(assets: Sequence[str], trading: Trading) -> Mandate | None:
    """The same for assets that are all listed."""
    if not (trading.max_weight or trading.min_weight):
        return None
    return Mandate(_limits(trading, assets, False, ()), np.ones(len(assets), dtype=bool))


def _limits(
    trading: Trading, assets: Sequence[str], has_cash: bool, known: Sequence[str]
) -> tuple[Limit, ...]:
    groups = {}
    if trading.groups is not None:
        limited = [name for name, _ in (*(trading.max_weight or ()), *(trading.min_weight or ())) if name]
        groups = find_groups(trading.groups, assets[: len(assets) - has_cash], known, limited)
    limits = []
    for is_cap, written in ((True, trading.max_weight or ()), (False, trading.min_weight or ())):
        named = [_named(name, is_cap, bound, assets, groups) for name, bound in written if name]
        if len({limit.name for limit in named}) < len(named):
            raise SettingError(f"Two of these limits are on one asset or group: {listing(named)}. Keep one.")
        replaced = [int(limit.members[0]) for limit in named if not limit.on_their_sum]
        others = np.setdiff1d(np.arange(len(assets) - has_cash), replaced)
        limits += [Limit(None, is_cap, bound, others, False) for name, bound in written if not name] + named
    count = len({limit.name for limit in limits if limit.on_their_sum})
    size_limits.require_within(count, size_limits.GROUPS, "groups with limits", "Limit fewer of them.")
    size_limits.require_within(len(assets), size_limits.QUADRATIC_ASSETS, "assets under limits", "Use fewer.")
    return tuple(limits)


def _named(name: str, is_cap: bool, bound: float, assets: Sequence[str], groups: dict[str, Ints]) -> Limit:
    names = [*assets, *(group for group in groups if group not in assets)]
    spellings = [group for group in groups if group_key(group) == group_key(name) and name not in assets]
    try:
        found = find_asset(spellings[0] if spellings else name, names)
    except DataError:
        hint = ADD_CASH if name.lower() == CASH else suggestion(name, names)
        raise SettingError(t"There is no asset or group named '{name}' to limit. {hint}") from None
    if found not in assets:
        return Limit(found, is_cap, bound, groups[found], True)
    position = np.array([assets.index(found)])
    if found in groups and not np.array_equal(groups[found], position):
        raise SettingError(f"'{found}' is both an asset and a group. Rename the group.")
    return Limit(found, is_cap, bound, position, False)


def _constraints(limits: Sequence[Limit], listed: Flags) -> Constraints:
    lower = np.zeros(len(listed))
    upper = listed.astype(float)
    names = list(dict.fromkeys(limit.name for limit in limits if limit.on_their_sum))
    rows = np.zeros((1 + len(names), len(listed)))
    least = np.full(len(rows), -np.inf)
    most = np.full(len(rows), np.inf)
    rows[0] = least[0] = most[0] = 1.0
    for limit in limits:
        if limit.on_their_sum:
            row = 1 + names.index(limit.name)
            rows[row, limit.members] = 1.0
            (most if limit.is_cap else least)[row] = limit.bound
        elif limit.is_cap:
            upper[limit.members] = np.minimum(upper[limit.members], limit.bound)
        else:
            lower[limit.members if limit.name else limit.members[listed[limit.members]]] = limit.bound
    return Constraints(lower, upper, rows, least, most)


def _centre(limits: Sequence[Limit], listed: Flags) -> Floats | None:
    """The feasible point nearest to equal weights, if there is one."""
    bounds = _constraints(limits, listed)
    point = np.full(len(listed), 1 / len(listed))
    if (bounds.lower > bounds.upper).any() or (bounds.least > bounds.most).any():
        return None
    return point if _try_projection(bounds, new_dual(bounds), point) else None


def _contradiction(limits: Sequence[Limit], listed: Flags, when: str) -> Text:
    needed = list(_essential(limits, listed))
    caps = Flag("--max-weight")
    floors = Flag("--min-weight")
    if all(limit.is_cap for limit in needed):
        remedy = t"Ease {caps}, or add {Flag('--cash', '0%')} to hold the rest"
    elif any(limit.is_cap for limit in needed):
        remedy = t"Ease {caps} or {floors}"
    else:
        remedy = t"Ease {floors}"
    if when:
        remedy += t", or choose other dates with {Flag('--start')} and {Flag('--end')}"
    count = f"{int(listed.sum()):,} assets{' listed' if when else ''}"
    return t"No portfolio of the {count}{when} can have {listing(needed, 12)}. {remedy}."


def _essential(limits: Sequence[Limit], listed: Flags) -> Iterator[Limit]:
    """Limits that cannot be met together, though they can without any one of them."""
    kept: list[Limit] = []
    for position, limit in enumerate(limits):
        if _centre([*kept, *limits[position + 1 :]], listed) is not None:
            kept.append(limit)
            yield limit
