"""Finding the header among the first rows of a file, below any titles."""

import re
from collections.abc import Callable

from portfolio.data.cells import words
from portfolio.errors import DataError

Rows = list[list[str]]
HeaderFinder = Callable[[Rows], tuple[int | None, int]]  # the header's row, if any, and the body's first


def find_price_header(rows: Rows) -> tuple[int | None, int]:
    """The row that names the columns of a price table, and the row where its body starts."""
    filled = [number for number, row in enumerate(rows) if any(row) and not _is_comment(row)]
    start = _first_data_row(rows, filled)
    width = len(rows[start])
    header = max(
        (number for number in filled if number < start),
        key=lambda number: (_fitness(rows[number], width), number),
        default=None,
    )
    if header is None or (width > 2 and not any(rows[header][1:])):
        return (start, start + 1) if _is_numbered_header(rows[start:]) else (None, start)
    # A row with a value in it is never skipped, so a fault in the first row of data is reported.
    body = (number for number in filled if header < number < start and _holds_values(rows[number]))
    return header, next(body, start)


def header_cells(rows: Rows, header: int | None, start: int) -> list[str]:
    """A heading for each column, blank where the file has none."""
    if header is None:
        return [""] * len(rows[start])
    names = list(map(words.as_name, rows[header]))
    body = [row for row in rows[start:] if any(row) and not _is_comment(row)]
    one_short = any(row[-1] for row in body) and all(len(row) == len(names) + 1 for row in body[:5])
    if one_short and all(names) and words.role(names[0]) != "date" and _are_row_names(body):
        return ["", *names]  # R writes no heading over them
    return names


def _are_row_names(body: Rows) -> bool:
    """Whether the rows start with dates or a count. Between two cells, a comma may be a decimal mark."""
    if words.is_date(body[0][0]):
        return True
    firsts = [row[0] for row in body[:5]]
    counts = ([str(first + row) for row in range(len(firsts))] for first in (0, 1))
    return firsts[0] in ("0", "1") if len(body[0]) > 2 else len(firsts) > 2 and firsts in counts


def _first_data_row(rows: Rows, filled: list[int]) -> int:
    is_wide = any(any(rows[number][1:]) for number in filled)
    for number, following in zip(filled, [*filled[1:], None], strict=False):
        # In a table of several columns, a lone date or year is a title unless more data follows.
        alone = is_wide and not any(rows[number][1:]) and following and not _is_data(rows[following])
        if _is_data(rows[number]) and not alone:
            return number
    for number in filled[1:]:
        if any(map(words.is_number, rows[number][1:])):
            return number
    raise DataError(
        "No rows of numbers were found. Expected a header, then a row for each date, with commas, "
        "semicolons or tabs between the columns."
    )


def _is_comment(row: list[str]) -> bool:
    return row[0].startswith("#") and not any(row[1:])


def _is_data(row: list[str]) -> bool:
    cells = [cell for cell in row[:50] if not words.is_missing(cell)]
    numbers = sum(map(words.is_number, cells))
    if any(map(words.is_date, cells)):
        return words.is_date(cells[0]) or any(words.is_number(c) and not words.is_date(c) for c in cells)
    return 0 < numbers == len(cells)


def _holds_values(row: list[str]) -> bool:
    return words.role(row[0]) is None and any(words.is_number(cell) or words.is_date(cell) for cell in row)


def _fitness(row: list[str], width: int) -> tuple[int, ...]:
    """A header has no dates, fills the width, names a date column and has no numbers, in that order."""
    some = row[:50]
    names_dates = any(words.role(cell) == "date" for cell in some)
    return (
        not any(map(words.is_date, some)),
        min(1 + sum(map(bool, row[1:])), width),
        names_dates and any(row[1:]),
        not any(map(words.is_number, some)),
        words.plain(row[0]) not in ("code", "currency"),  # Datastream puts these below the names
    )


def _is_numbered_header(rows: Rows) -> bool:
    """Whether the first row is `0,1,2` or `,7203,6758`, as pandas writes columns named by numbers."""
    first = rows[0]
    if len(rows) < 2 or len(first) < 2:
        return first == ["0"]
    over_index = not first[0] and bool(re.fullmatch("0|[0-9]{6,}", "".join(rows[1][:1])))
    over_dates = not first[0] and any(map(words.is_date, rows[1][:1]))
    return over_index or over_dates or first == [str(number) for number in range(len(first))]
