"""Which of a market's assets are in each group of a table."""

import re
import unicodedata
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from portfolio.arrays import Ints
from portfolio.data.cells import dates, words
from portfolio.data.quotes import loose_name
from portfolio.data.tables.dated import A_DATE
from portfolio.data.tables.groups import HEADINGS
from portfolio.errors import DataError
from portfolio.market.aligning import asset_column, find_positions
from portfolio.settings import SideTable

LIST_MARK = "[,;|/]"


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
    is_saved = table.attrs.get("is_saved")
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
    dated = [column for column in others if _are_dates(table[column]) and not is_saved]
    for column in others:
        named = _one_group_each(table[column], wanted - set(map(group_key, assets)))
        for key, cells in named.groupby(named.map(group_key), sort=False):
            if key in wanted and key not in groups and column not in dated:
                _require_lasting(source, cells, names[names.isin(positions)], table[dated])
            found = {positions[name] for name in names[cells.index] if name in positions}
            if key in groups and key in wanted:
                counted = set(groups[key][1].tolist())
                if not headed and found != counted:
                    raise DataError(
                        f"{source} has '{cells.iloc[0]}' in two columns. Head the one of groups 'group'."
                    )
                if headed and found - counted and headings[headed[0]] in headings[column] and not is_saved:
                    raise DataError(
                        f"{source} has '{cells.iloc[0]}' in two columns. Keep one column of groups, with a "
                        "row for each asset and group."
                    )
            is_remark = bool(headed) and column not in headed and cells.iloc[0] in assets
            if key and not is_remark:
                groups.setdefault(key, (cells.iloc[0], np.array(sorted(found), dtype=np.int64)))
    return dict(groups.values())


def _one_group_each(cells: pd.Series, wanted: set[str]) -> pd.Series:
    """The cells, with a row for each group in a list such as 'Tech, Oil'.

    One name may have commas too, so it is a list only if a part has a limit, or every part is a group.
    """
    groups = set(map(group_key, cells)) | wanted

    def listed(cell: str) -> list[str]:
        for separator in (rf"{LIST_MARK}|\s(?:[&+]|and)\s", LIST_MARK):
            parts = [part.strip() for part in re.split(separator, cell) if part.strip()]
            keys = set(map(group_key, parts))
            if keys <= groups or (keys & wanted and separator == LIST_MARK):
                return [cell, *parts] if group_key(cell) in wanted else parts
        return [cell]

    return cells.map(lambda cell: [cell] if words.is_missing(cell) else listed(cell)).explode().dropna()


def _are_dates(cells: pd.Series) -> bool:
    """Whether most of the filled cells are dates or years."""
    filled = [cell[:100] for cell in cells if not words.is_missing(cell)]
    return 2 * sum(bool(re.fullmatch(f"{A_DATE}|{dates.YEAR}", cell)) for cell in filled) > len(filled)


def _require_lasting(source: SideTable, group: pd.Series, names: pd.Series, dates: pd.DataFrame) -> None:
    """A limit holds throughout, so an asset must be in its group on all of that asset's dates, or none."""
    is_member = pd.Series(names.index.isin(group.index), names.index)
    for _, column in dates.items():
        changes = is_member.groupby([names, column[names.index]]).any().groupby(level=0).nunique() > 1
        if changes.any():
            raise DataError(
                f"{source} has {changes.idxmax()} in {group.iloc[0]} on only some of its dates, but groups "
                "cannot change during a run. Keep only the rows that held when the run starts, and delete "
                "the dates."
            )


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
