"""Cells as numbers: missing values, currency signs, thousands marks and one decimal mark for the file."""

from contextlib import suppress
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from portfolio.data.cells import words
from portfolio.data.cells.grid import Grid, as_text, matches
from portfolio.errors import DataError, SettingError
from portfolio.messages import Flag

# A mark is decimal if it follows the other one, or if what is round it cannot be a group of thousands.
DECIMAL = (
    r"[^{mark}]*(?:[0-9][{other}' ][0-9]{{3}}|[0-9]{{4}})[{mark}][0-9]+[^.,]*"
    r"|[^0-9.,]*0?[{mark}][0-9]+[^.,]*"
    r"|[^.,]*[{mark}](?:[0-9]{{1,2}}|[0-9]{{4,}}|[0-9]+[eE][-+]?[0-9]+)[^0-9.,]*"
    r"|[^.,]*(?:[{other}][0-9]{{2,3}})+[{other}][0-9]{{3}}[^0-9.,]*"
)
PROOFS = {".": DECIMAL.format(mark=".", other=","), ",": DECIMAL.format(mark=",", other=".")}
GROUPED = r"[1-9][0-9]{0,2}(?:,[0-9]{2,3})*,[0-9]{3}"  # groups of two are Indian
WELL_FORMED = rf"[-+]?(?:(?:{GROUPED}|[0-9]+)(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
TIDYING = [
    (f'{words.CURRENCY}|[%"]', ""),
    (f"^[{words.SPACE}]+|[{words.SPACE}]+$", ""),
    ("[\u2212\u2013]", "-"),
    (r"^\((.*)\)$|^(.*[0-9])-$", r"-\1\2"),
    (f"^([-+])[{words.SPACE}]+|[{words.SPACE}]+$", r"\1"),
    (f"['\u2019{words.SPACE}]", ","),
]
MULTIPLES = {"K": 1e3, "M": 1e6, "B": 1e9}
AMOUNT = f"{words.NUMBER}[KMB]?"


def read_numbers(grid: Grid, positions: list[int], decimal: str | None) -> tuple[NDArray[np.float64], bool]:
    """These columns as a rows x columns array, and whether its numbers carry percent signs."""
    if decimal not in (None, ".", ","):
        raise SettingError(t"{Flag('--decimal')} must be '.' or ',', not '{decimal}'.")
    decimal = decimal or decimal_mark(grid, positions)
    values = np.empty((len(positions), len(grid.lines)))
    signed = np.zeros(values.shape, dtype=bool)
    for number, position in enumerate(positions):
        values[number], percents = _read_column(grid, position, decimal)
        if percents is not False:  # memory that is never written costs nothing
            signed[number] = percents
        if (infinite := np.isinf(values[number])).any():
            raise grid.refusal(int(infinite.argmax()), position, "is not a finite number. Correct it.")
    if signed.any() and len(bare := np.argwhere(~signed & (np.abs(values) > 0))):
        number, row = bare[0]
        raise grid.refusal(row, positions[number], "has no % sign, but other values do. Use one unit.")
    return values.T, bool(signed.any())


def read_amounts(grid: Grid, positions: list[int], decimal: str | None) -> NDArray[np.float64]:
    """Like `read_numbers`, for sizes, which may be written as 1.2M."""
    multiples = np.ones((len(positions), len(grid.lines)))
    for number, position in enumerate(positions):
        if pa.types.is_string(grid.columns[position].type):
            shortened = odd_cells(grid.columns[position], ".*[0-9] ?[KMB]", fitting=True)
            if shortened.any():
                cells = as_text(grid.columns[position])
                letters = pc.utf8_slice_codeunits(cells.filter(shortened), -1).to_pylist()
                multiples[number, shortened] = [MULTIPLES[letter] for letter in letters]
                grid = grid.with_column(position, pc.if_else(shortened, pc.utf8_rtrim(cells, "KMB "), cells))
    values, percent_signs = read_numbers(grid, positions, decimal)
    if percent_signs:
        raise DataError("The volumes have % signs. Give the money traded, such as 2500000.")
    return values * multiples.T


def odd_cells(cells: pa.ChunkedArray, pattern: str, *, fitting: bool) -> NDArray[np.bool_]:
    """The cells, other than plain digits, that fit a pattern or fail it. Few need that slow test."""
    digits = pc.ascii_is_decimal(pc.replace_substring(cells, ".", "", max_replacements=1))
    odd: NDArray[np.bool_] = ~digits.fill_null(True).to_numpy(zero_copy_only=False)
    odd[odd] = matches(as_text(cells.filter(odd)), pattern) == fitting
    return odd


def decimal_mark(grid: Grid, positions: list[int]) -> str:
    """The mark that the first telling cell uses, in these columns or else anywhere in the file."""
    textual = [position for position in positions if pa.types.is_string(grid.columns[position].type)]
    if not textual or any(pa.types.is_floating(cells.type) for cells in grid.columns):
        return "."  # columns that are numbers already had points
    for rows in (20, None):  # nearly always settled at the top
        others = (position for position in range(len(grid.header)) if _holds_amounts(grid, position))
        for position in chain(textual, others):
            for mark, proof in PROOFS.items():
                if matches(grid.columns[position].slice(0, rows).cast(pa.string()), proof).any():
                    return mark
    # Commas between the cells rule out points between thousands, but nothing rules out the rest.
    doubtful = r"[^.,]*[0-9],[0-9]{3}[^.,]*" if grid.delimiter == "," else r"[^.,]*[0-9][.,][0-9]{3}[^.,]*"
    for position in textual:
        if (found := matches(grid.columns[position], doubtful)).any():
            raise grid.question(
                int(found.argmax()),
                position,
                "could hold a decimal mark or a thousands mark.",
                option=t"Pass {Flag('--decimal', '.')} or {Flag('--decimal', ',')} to say.",
                edit="Write the numbers as 1234.5, with commas between the columns.",
            )
    return "."


def _holds_amounts(grid: Grid, position: int) -> bool:
    cells = grid.sample(position)
    amounts = all(words.is_number(cell.rstrip("KMB")) and not words.is_date(cell) for cell in cells)
    return amounts and words.role(grid.header[position]) not in ("date", "asset")


def _read_column(
    grid: Grid, position: int, decimal: str
) -> tuple[NDArray[np.float64], NDArray[np.bool_] | bool]:
    """Clean the cells only as far as it takes for Arrow to convert them."""
    cells = grid.columns[position]
    if decimal == "," and pa.types.is_string(cells.type):
        for old, new in ((".", "\0"), (",", "."), ("\0", ",")):
            cells = pc.replace_substring(cells, old, new)
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return _floats(cells), False
    lower = pc.ascii_lower(as_text(grid.columns[position]))
    missing = pc.or_(pc.is_in(lower, pa.array(words.MISSING)), pc.starts_with(lower, words.BLOOMBERG_MISSING))
    cells = pc.if_else(missing, None, as_text(cells))
    with suppress(pa.ArrowInvalid):
        return _floats(cells), False
    currencies = pc.extract_regex(cells, f"(?P<sign>{words.CURRENCY})").flatten()[0]
    if len(signs := currencies.drop_null().unique()) > 1:
        row = pc.index(currencies, signs[1]).as_py()
        raise grid.refusal(row, position, f"follows values in {signs[0]}. Use one currency.")
    signed = matches(cells, ".*%.*")
    for pattern, replacement in TIDYING:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    if (wrong := ~matches(cells.fill_null("0"), WELL_FORMED)).any():
        row = int(wrong.argmax())
        clash = f" with '{decimal}' as its decimal mark" if words.is_number(grid.cell(row, position)) else ""
        raise grid.refusal(row, position, f"is not a number{clash}. Correct it, or leave the cell empty.")
    return _floats(pc.replace_substring(cells, ",", "")), signed


def _floats(cells: pa.ChunkedArray) -> NDArray[np.float64]:
    return cells.cast(pa.float64()).to_numpy()
