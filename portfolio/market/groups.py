"""Which of a market's assets are in each group of a table."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from portfolio.arrays import Ints
from portfolio.data.cells import words
from portfolio.data.quotes import loose_name
from portfolio.data.tables.groups import HEADINGS
from portfolio.errors import DataError
from portfolio.market.aligning import asset_column, find_positions
from portfolio.settings import SideTable


def group_key(name: str) -> str:
    """What Health Care and healthcare have in common. The ratings A+ and A- stay apart."""
    return re.sub(
        r"[\W_]+(?=\w)|[.\s]+$", "", unicodedata.normalize("NFKC", name).casefold().replace(" and ", "&")
    )


def find_groups(
    source: SideTable, assets: Sequence[str], known: Collection[str], limited: Collection[str]
) -> dict[str, Ints]:
    """The positions of each group's members, under the group's first spelling.

    Any column may hold groups, and one that is headed so counts first. `known` may hold assets that were
    dropped from the run, and `limited` has the names that will be asked for.
    """
    table = source.table
    headings = table.iloc[0].map(words.plain)
    headed = [column for heading in HEADINGS for column in table if headings[column] == heading]
    likeliest = [table.columns[place] for place in words.preferred(list(table.iloc[0]), "asset")]
    ranked = dict.fromkeys([*likeliest, *(column for column in table if column not in headed), *table])
    names = asset_column(table[list(ranked)], [*assets, *known])
    others = [column for column in dict.fromkeys([*headed, *table]) if column != names.name]
    wanted = set(map(group_key, limited))
    if _starts_with_header(table[others], names, [*assets, *known], wanted):
        table = table[1:]
        names = names[1:]
    positions = find_positions(source, filter(None, names), assets, known)

    groups: dict[str, tuple[str, Ints]] = {}
    for column in others:
        for key, cells in table[column].groupby(table[column].map(group_key), sort=False):
            members = np.unique([positions[name] for name in names[cells.index] if name in positions]).astype(
                np.int64
            )
            is_remark = bool(headed) and column not in headed and cells.iloc[0] in assets
            if key in groups and key in wanted and not headed and not np.array_equal(groups[key][1], members):
                raise DataError(
                    f"{source} has '{cells.iloc[0]}' in two columns. Head the one of groups 'group'."
                )
            if key and not is_remark:
                groups.setdefault(key, (cells.iloc[0], members))
    return dict(groups.values())


def _starts_with_header(groups: pd.DataFrame, names: pd.Series, assets: list[str], wanted: set[str]) -> bool:
    """Not if the first row names an asset, or a group that other rows or a limit name too."""
    if loose_name(names.iloc[0]) in map(loose_name, assets):
        return False
    if words.role(names.iloc[0]) == "asset":
        return True
    for _, column in groups.items():
        first, *rest = map(group_key, column)
        if first and (first in wanted or first in rest):
            return False
    return True
