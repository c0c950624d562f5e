"""Where bytes become text."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from portfolio import limits
from portfolio.errors import DataError, LimitError, PortfolioError

ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference


def read_text(path: Path) -> str:
    """The contents of a small text file, such as a config."""
    with reading(path):
        return as_utf8(read_bytes(path, limits.SMALL_FILE_BYTES)).decode()


def read_bytes(path: Path, limit: int) -> bytes:
    """The contents of a file or pipe of at most `limit` bytes."""
    size, remedy = path.stat().st_size, "Check that this is the right file, or use a part of it."
    limits.require_within(size, limit, "bytes", remedy)
    with path.open("rb") as stream:
        content = stream.read(size or limit + 1)  # a pipe has no size
    limits.require_within(len(content), limit, "bytes", remedy)
    return content


def as_utf8(content: bytes) -> bytes:
    """UTF-8, UTF-16 or Windows-1252 as UTF-8 without a byte-order mark."""
    if content.isascii():  # the library would decode a copy of it all to learn nothing
        return content
    from charset_normalizer import from_bytes

    # Tables and short files are not prose, so how much a reading looks like a language must not count.
    readings = from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    if not readings:
        raise DataError("This is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    best = min(readings, key=lambda reading: ENCODINGS.index(reading.encoding))
    return content if best.encoding == "utf_8" and not best.bom else str(best).encode()  # spares a large copy


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that starts with its name."""
    try:
        if path.is_dir():
            raise DataError("This is a folder. Name a file.")
        yield
    except PortfolioError as error:
        raise type(error)(f"{path}: {error}") from None
    except FileNotFoundError:
        raise DataError(f"{path}: There is no such file. Check the path.") from None
    except OSError as error:
        raise DataError(f"{path}: The file cannot be read ({error.strerror or error}).") from None
    except MemoryError:
        raise LimitError(f"{path}: There is not enough memory to read it. Use a smaller file.") from None
