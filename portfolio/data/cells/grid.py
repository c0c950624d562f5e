"""The cells of a table, whatever file they came from."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from portfolio.data.cells import words
from portfolio.data.errors import ReadingOptionError
from portfolio.errors import DataError
from portfolio.messages import Text


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of text, or of numbers or times where nothing else is in them; null where a cell is empty."""

    header: list[str]
    columns: list[pa.ChunkedArray]
    lines: NDArray[np.int32]  # each row's line in the file
    above: list[list[str]] = field(default_factory=list)  # titles and the other rows of the header
    delimiter: str = ","
    notes: tuple[str, ...] = ()
    has_later_tables: bool = False  # which were left out
    takes_options: bool = True  # whether an error may offer --date-format and --decimal

    def rows(self, keep: NDArray[np.bool_]) -> Grid:
        """Only the rows where `keep` is true."""
        if keep.all():
            return self
        columns = [column.filter(keep) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[keep])

    def top(self) -> Grid:
        """Enough rows to check a heading against."""
        return replace(self, columns=[cells.slice(0, 200) for cells in self.columns], lines=self.lines[:200])

    def with_column(self, position: int, cells: pa.ChunkedArray) -> Grid:
        return replace(self, columns=[*self.columns[:position], cells, *self.columns[position + 1 :]])

    def with_note(self, note: str) -> Grid:
        return replace(self, notes=(*self.notes, note))

    def heading(self, position: int) -> str:
        return self.header[position] or f"column {position + 1}"

    def cell(self, row: int, position: int) -> str:
        return as_text(self.columns[position].slice(row, 1))[0].as_py()

    def row(self, row: int) -> list[str]:
        return [self.cell(row, position) for position in range(len(self.columns))]

    def sample(self, position: int) -> list[str]:
        """The filled cells near the top of a column."""
        cells = as_text(self.columns[position].slice(0, 20)).to_pylist()
        return [cell for cell in cells if not words.is_missing(cell)]

    def is_text(self, position: int) -> bool:
        """Whether a column starts with words only."""
        cells = self.sample(position)
        return bool(cells) and not any(words.is_number(cell) or words.is_date(cell) for cell in cells)

    def is_numeric(self, position: int) -> bool:
        """Whether a column starts with numbers only."""
        return all(map(words.is_number, self.sample(position)))

    def is_words(self, position: int) -> bool:
        """Whether a column has something in it, and not one number."""
        if not pa.types.is_string(self.columns[position].type):
            return False
        if any(map(words.is_number, self.sample(position))):
            return False
        cells = [cell for cell in self.distinct(position)[1].to_pylist() if not words.is_missing(cell)]
        return bool(cells) and not any(words.is_number(cell) or cell.startswith("#") for cell in cells)

    def texts(self, position: int) -> list[str]:
        return as_text(self.columns[position]).to_pylist()

    def is_padding(self, position: int) -> bool:
        """Whether a column has neither a name nor a value."""
        unnamed = re.fullmatch(r"(Unnamed: \d+)?", self.header[position])
        return bool(unnamed) and bool(matches(as_text(self.columns[position]), "").all())

    def distinct(self, position: int) -> tuple[NDArray[np.int32], pa.Array]:
        """A column as codes into its texts, in order of appearance. Texts may repeat once trimmed."""
        column = self.columns[position].cast(pa.string())
        encoded = column.dictionary_encode(null_encoding="encode").combine_chunks()
        return encoded.indices.to_numpy(), as_text(encoded.dictionary)

    def refusal(self, row: int, position: int, complaint: str) -> DataError:
        """An error that points at one cell."""
        return DataError(f"{self.place(row, position)} {complaint}")

    def question(self, row: int, position: int, complaint: str, *, option: Text, edit: str) -> DataError:
        """The same for a cell that an option would settle, or else an edit, where no option applies."""
        if not self.takes_options:
            return self.refusal(row, position, f"{complaint} {edit}")
        return ReadingOptionError(t"{self.place(row, position)} {complaint} {option}")

    def place(self, row: int, position: int) -> str:
        return f"Line {self.lines[row]}, {self.heading(position)}: '{self.cell(row, position)[:60]}'"


def as_text(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """Cells as text without padding, empty ones as ''."""
    return pc.utf8_trim(cells.cast(pa.string()), words.SPACE).fill_null("")


def matches(cells: pa.ChunkedArray, pattern: str) -> NDArray[np.bool_]:
    """Which cells fit `pattern` from end to end."""
    found = pc.match_substring_regex(cells, f"^(?:{pattern})$")
    return found.fill_null(False).to_numpy(zero_copy_only=False)
