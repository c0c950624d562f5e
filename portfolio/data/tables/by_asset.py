"""Small tables about assets that go with a run: their groups, their costs, and their spells in a universe."""

import csv
import os
import re
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from portfolio.data import text
from portfolio.data.cells import dates, words
from portfolio.data.cells.grid import Grid, as_text, matches
from portfolio.data.holdings import Row, read_rows
from portfolio.errors import DataError, SettingError, printable
from portfolio.settings import SideTable
from portfolio.settings.values import COST

# Within a role, the heading that comes first is preferred.
HEADINGS = {
    "group": "group, groups, sector, gics sector, industry",
    "start": "start, start date, from, from date, date added, added",
    "end": "end, end date, ending, to, to date, thru, until, date removed, removed",
    "cost": "cost, costs, cost bp, cost bps, cost pct, cost percent",
}
UNITS = {"bp": r"(?<![a-z])(bps?|basis points)(?![a-z])", "%": r"%|pct|percent"}
REMARK = r"^#|^```|^(Generated|Exported|Source)\b|: |©"
STILL_A_MEMBER = r"(?i:present|current|nat)|.*\b9999\b.*|99991231"

Reader = Callable[[list[Row]], pd.DataFrame]


def read_groups(given: object) -> SideTable:
    """Distinct rows of `asset` and `group`, from a path, a DataFrame, or a Series or dict by asset."""
    if isinstance(given, Mapping | pd.Series):
        given = pd.DataFrame(list(given.items()), columns=["asset", "group"], dtype=object).explode("group")
    return _read(given, "groups", _groups)


def read_universe(given: object) -> SideTable:
    """Spells of `asset`, `start` and `end`, with NaT for an open end. An end at midnight means that day."""
    return _read(given, "universe", _spells)


def read_costs(given: object) -> SideTable:
    """Each `asset` once, with its `cost` as a fraction, from a path, a DataFrame, a Series or a dict."""
    if isinstance(given, Mapping | pd.Series):
        unit = _unit(str(given.name)) if isinstance(given, pd.Series) else ""
        heading = f"cost ({unit})" if unit else "cost"
        given = pd.DataFrame(list(given.items()), columns=["asset", heading], dtype=object)
    return _read(given, "costs", _costs, lambda table: table.assign(cost=table["cost"].map(COST.spell)))


def last_instants(ends: pd.Series) -> pd.Series:
    """The ends of spells, with each bare date moved to the end of its day."""
    return ends.mask(ends == ends.dt.normalize(), ends + pd.Timedelta(days=1) - pd.Timedelta(microseconds=1))


def _read(
    given: object, what: str, reader: Reader, spell: Callable[[pd.DataFrame], pd.DataFrame] = pd.DataFrame
) -> SideTable:
    """`spell` gives the table as it must be written for `reader` to read it back."""
    if isinstance(given, SideTable):
        return given
    if isinstance(given, str | os.PathLike):
        path = Path(given).expanduser()
        with text.reading(path):
            name, table = f"{printable(path.stem)}.csv", reader(read_rows(path, None)[0])
    elif isinstance(given, pd.DataFrame):
        try:
            name, table = f"{what}.csv", reader(_frame_rows(given))
        except DataError as error:
            raise DataError(t"The table of {what}: {error}") from None
    else:
        raise SettingError(f"The {what} must be a path or a DataFrame, not {type(given).__name__}.")
    content = spell(table).to_csv(index=False, lineterminator="\n", quoting=csv.QUOTE_ALL).encode()
    return SideTable(name, content, table)


def _frame_rows(frame: pd.DataFrame) -> list[Row]:
    if any(frame.index.names) or frame.index.dtype.kind not in "iu":
        unnamed = not any(frame.index.names) and frame.index.nlevels == 1
        frame = frame.reset_index(names="asset" if unnamed else None, allow_duplicates=True)
    cells = frame.astype(object).where(frame.notna(), "")
    rows = [list(frame.columns), *cells.to_numpy().tolist()]
    return [(line, [words.as_name(str(cell)) for cell in row]) for line, row in enumerate(rows, start=1)]


def _groups(rows: list[Row]) -> pd.DataFrame:
    grid = _grid(rows, ["asset", "group"]) or _two_columns(rows)
    return pd.DataFrame({"asset": _names(grid, 0), "group": _names(grid, 1)}).drop_duplicates(
        ignore_index=True
    )


def _two_columns(rows: list[Row]) -> Grid:
    """The assets come first, unless one of the headings says otherwise."""
    width = max((sum(map(bool, cells)) for _, cells in rows), default=0)
    if width != 2:
        raise DataError("No columns of assets and groups were found. Start with the line asset,group.")
    top, header = next((row, cells) for row, (_, cells) in enumerate(rows) if sum(map(bool, cells)) == 2)
    positions = [position for position, heading in enumerate(header) if heading]
    if _position(header, "group") == positions[0] or _position(header, "asset") == positions[1]:
        positions.reverse()
    return _body(rows[top:], positions)


def _costs(rows: list[Row]) -> pd.DataFrame:
    grid = _grid(rows, ["asset", "cost"])
    if grid is None:
        raise DataError("No columns of assets and costs were found. Start with the line asset,cost.")
    assets, unit, costs = pd.Index(_names(grid, 0)), _unit(grid.header[1]), []
    if (twice := assets.duplicated()).any():
        raise grid.refusal(int(twice.argmax()), 0, "is listed twice. Keep one cost for each asset.")
    for line, cell in zip(grid.lines, as_text(grid.columns[1]).to_pylist(), strict=True):
        try:
            costs.append(COST.parse(cell + unit if cell[-1:].isdigit() else cell))
        except ValueError as error:
            raise DataError(t"Line {line}, {grid.heading(1)}: {error}") from None
    return pd.DataFrame({"asset": assets, "cost": costs})


def _unit(heading: str) -> str:
    """The unit of cost that a heading names, or ''."""
    return next((unit for unit, pattern in UNITS.items() if re.search(pattern, heading.lower())), "")


def _spells(rows: list[Row]) -> pd.DataFrame:
    grid = _grid(rows, ["asset", "start", "end"])
    if grid is None:
        raise DataError("No columns of assets and dates were found. Start with the line asset,start,end.")
    starts, ends = _dates(grid)
    table = pd.DataFrame({"asset": _names(grid, 0), "start": starts, "end": ends})
    if (backwards := last_instants(table["end"]) < table["start"]).any():
        row = int(backwards.argmax())
        raise grid.refusal(row, 2, f"is before the start, {grid.cell(row, 1)}. Correct one, or swap them.")
    return table


def _dates(grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """Starts and ends are read as one column, so that they agree on the order of day and month."""
    cells = pa.chunked_array([*grid.columns[1].chunks, *grid.columns[2].chunks])
    is_end = np.repeat([False, True], len(grid.lines))
    blank = np.array([words.is_missing(cell) for cell in cells.to_pylist()])
    given = ~(blank | (is_end & matches(cells, STILL_A_MEMBER)))
    moments = np.full(len(cells), np.datetime64("NaT", "us"))
    if given.any():
        both = Grid(["start or end"], [cells], np.tile(grid.lines, 2), takes_options=False).rows(given)
        distinct, places, _ = dates.read_dates(both, 0, None, [])
        firsts = distinct[places]
        moments[given] = np.where(is_end[given], dates.at_period_ends(both, 0, firsts), firsts)
    return moments[~is_end], moments[is_end]


def _position(header: list[str], role: str) -> int | None:
    if role == "asset":
        return next(iter(words.preferred(header, "asset")), None)
    plain = list(map(words.plain, header))
    return next((plain.index(name) for name in HEADINGS[role].split(", ") if name in plain), None)


def _grid(rows: list[Row], roles: list[str]) -> Grid | None:
    """The columns that have these roles, under the first row that names them all."""
    for top, (_, header) in enumerate(rows):
        positions = [found for role in roles if (found := _position(header, role)) is not None]
        if len(positions) == len(roles):
            return _body(rows[top:], positions)
    return None


def _body(rows: list[Row], positions: list[int]) -> Grid:
    """Unlike in a table of prices, a row with no number or date is data."""
    (_, header), kept = rows[0], {}
    for line, cells in rows[1:]:
        if cells == header or (not any(cells[1:]) and re.search(REMARK, cells[0])):
            continue
        if any(cells[len(header) :]) or any("\n" in cell for cell in cells[: max(positions) + 1]):
            raise DataError(f"Line {line} does not fit the header. Check its quotes and delimiters.")
        kept[line] = cells + [""] * (len(header) - len(cells))
    if not kept:
        raise DataError("There is a header but no data. Add a row for each asset.")
    columns = [pa.chunked_array([[cells[position] for cells in kept.values()]]) for position in positions]
    return Grid([header[position] for position in positions], columns, np.array(list(kept), dtype=np.int32))


def _names(grid: Grid, position: int) -> list[str]:
    names = as_text(grid.columns[position]).to_pylist()
    if "" in names:
        raise grid.refusal(names.index(""), position, "is not a name. Fill it in, or delete the line.")
    return names
