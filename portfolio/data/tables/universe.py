"""The spells in which assets are members of a universe, such as an index."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from portfolio.data.cells import dates, words
from portfolio.data.cells.grid import Grid
from portfolio.data.tables import listed
from portfolio.data.tables.dated import A_DATE, spans
from portfolio.data.tables.frames import listed_csv
from portfolio.data.tables.reading import TableFile, read_table
from portfolio.errors import DataError, listing
from portfolio.settings import SideTable

START = r"start|begin|\b(from|since|first|in)\b|\badd|entry|enter|join|inclu"
REMOVAL = r"remov|exit|delet|drop|exclu|\b(out|left)\b"
END = rf"\bend|end(d|$)|thru|through|until|\b(to|last)\b|{REMOVAL}"
STANDING = r"^(end|until|thru|to)\b|\b(status|active|current|member|action|delisted)$"
HAS_LEFT = r"(?i)removed?|deleted?|dropped|delisted|inactive"
STILL_A_MEMBER = r"(?i:present|current|active|now|nat)|.*\b9999\b.*|99991231"


def read_universe(given: object) -> SideTable:
    """Spells of `asset` and `start`, with either `end`, the last day in, or `removed`, the first day out.

    NaT leaves a spell open. Any further columns may name the assets too.
    """
    return read_table(given, "universe", _spells, listed_csv)


def last_instants(ends: pd.Series) -> pd.Series:
    """The ends of spells, with each bare date moved to the end of its day."""
    return ends.mask(ends == ends.dt.normalize(), ends + pd.Timedelta(days=1) - pd.Timedelta(microseconds=1))


def _spells(file: TableFile) -> pd.DataFrame:
    grid = listed.read_listed(file, "asset,start,end")
    is_data = not any(grid.header[1:]) or any(re.fullmatch(A_DATE, cell) for cell in grid.header)
    grid = listed.without_header(grid) if is_data else listed.below_header(grid)
    if (spells := _from_snapshots(grid)) is not None:
        return spells
    grid = _with_ends(grid)
    start, end = _date_columns(grid)
    firsts, lasts = _dates(grid, start, end)
    is_unlabelled = not _is_headed(grid, start, START) and not _is_headed(grid, end, END)
    if is_unlabelled and (firsts[start] > firsts[end]).any() and not (firsts[start] < firsts[end]).any():
        start, end = end, start
    table = listed.name_columns(grid, [start, end])
    table.insert(1, "start", firsts[start])
    if (backwards := last_instants(lasts[end]) < firsts[start]).any():
        row = int(backwards.argmax())
        raise grid.refusal(
            row, end, f"is before the start, {grid.cell(row, start)}. Correct one, or swap them."
        )
    if _is_headed(grid, end, REMOVAL):
        table.insert(2, "removed", firsts[end])
    else:
        table.insert(2, "end", lasts[end])
    return table


def _from_snapshots(grid: Grid) -> pd.DataFrame | None:
    """The spells, if the table lists all the members on each of its dates, in one cell or a row for each."""
    positions = [position for position in range(len(grid.header)) if not grid.is_padding(position)]
    dated = [p for p in positions if all(re.fullmatch(A_DATE, cell[:100]) for cell in grid.texts(p))]
    if len(positions) != 2 or len(dated) != 1 or _is_headed(grid, dated[0], f"{START}|{END}"):
        return None
    (names,) = set(positions) - set(dated)
    rows = pd.Series(grid.texts(names), spans(grid, dated[0])[0]).str.split(r"\s*[,;]\s*").explode()
    rows = rows[rows != ""]
    member = pd.crosstab(rows.index, rows.to_numpy()) > 0
    changes = np.diff(member.to_numpy(dtype=int), axis=0, prepend=0, append=0).T
    assets, starts = np.nonzero(changes == 1)
    if len(assets) == len(rows):  # nothing is listed twice running, so these may be dates of joining
        return None
    days = pd.DatetimeIndex([*member.index, pd.NaT]).as_unit("us")
    removals = np.nonzero(changes == -1)[1]
    return pd.DataFrame({"asset": member.columns[assets], "start": days[starts], "removed": days[removals]})


def _is_headed(grid: Grid, position: int, pattern: str) -> bool:
    apart = re.sub("(?<=[a-z])(?=[A-Z])", " ", grid.header[position])
    return re.search(pattern, words.plain(apart)) is not None


def _with_ends(grid: Grid) -> Grid:
    """With a blank column of ends, if it says when each member joined and nothing hints that any left."""
    found = _columns_of_dates(grid)
    if len(found) != 1 or not _is_headed(grid, found[0], START) or _is_headed(grid, found[0], END):
        return grid
    for position in range(len(grid.header)):
        cells = set(grid.texts(position))
        tells_apart = len(cells) > 1 and _is_headed(grid, position, f"{REMOVAL}|{STANDING}")
        if tells_apart or any(re.fullmatch(HAS_LEFT, cell) for cell in cells):
            return grid
    blank = pa.chunked_array([[""] * len(grid.lines)])
    return replace(grid, header=[*grid.header, "end"], columns=[*grid.columns, blank])


def _columns_of_dates(grid: Grid) -> list[int]:
    positions = range(len(grid.header))
    found = [p for p in positions if any(re.fullmatch(A_DATE, cell[:100]) for cell in grid.texts(p))]
    if len(found) < 2:  # the other may hold bare years, or nothing, if no member has left yet
        headed = [p for p in positions if _is_headed(grid, p, f"{START}|{END}") and _may_be_dates(grid, p)]
        blank = [p for p in positions if p - 1 in found and not any(grid.header) and not any(grid.texts(p))]
        found = sorted({*found, *headed, *blank})
    return found


def _date_columns(grid: Grid) -> tuple[int, int]:
    """Those of the starts and of the ends: the two that hold dates, told apart by their headings."""
    found = _columns_of_dates(grid)
    ends = [p for p in found if _is_headed(grid, p, END)]
    starts = [p for p in found if _is_headed(grid, p, START) and p not in ends]
    if len(found) == 2 and len(starts) < 2 and len(ends) < 2:
        return (found[1], found[0]) if found[1] in starts or found[0] in ends else (found[0], found[1])
    if len(starts) == len(ends) == 1:
        return starts[0], ends[0]
    among = f" (there are dates under {listing(map(grid.heading, found))})" if found else ""
    raise DataError(
        f"It is not clear when each asset joined and left{among}. Give a row for each spell under "
        "asset,start,end, and leave the end blank for an asset that is still a member."
    )


def _may_be_dates(grid: Grid, position: int) -> bool:
    if words.plain(grid.header[position]) in ("start", "end"):
        return True
    period = f"{dates.YEAR}(?:{dates.MONTH})?|{STILL_A_MEMBER}"
    return all(re.fullmatch(period, cell) for cell in grid.sample(position))


def _dates(grid: Grid, start: int, end: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The first and the last day that each cell names, by the position of its column.

    Both columns are read as one, so that they agree on the order of day and month.
    """
    cells = [*grid.texts(start), *grid.texts(end)]
    given = np.array([not (words.is_missing(cell) or re.fullmatch(STILL_A_MEMBER, cell)) for cell in cells])
    days = np.full((2, len(cells)), np.datetime64("NaT", "us"))
    if given.any():
        both = Grid(
            ["start or end"], [pa.chunked_array([cells])], np.tile(grid.lines, 2), takes_options=False
        )
        days[:, given] = spans(both.rows(given), 0)
    firsts, lasts = (pd.DataFrame(each.reshape(2, -1).T, columns=[start, end]) for each in days)
    return firsts, lasts
