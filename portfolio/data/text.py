"""Where bytes become text."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from portfolio import limits
from portfolio.data.errors import ReadingOptionError
from portfolio.errors import DataError, LimitError, PortfolioError, SettingError
from portfolio.messages import Flag

# Almost any bytes pass as Windows-1252, but its languages have no such runs, and other scripts do.
OTHER_SCRIPT = re.compile(rb"[\xa1-\xff]{4}|(?:[\x81-\x9f][\x40-\xfc]){2}")
REMEDY = (
    t"Save it as UTF-8, or for prices and holdings name its encoding, "
    t"as in {Flag('--encoding', 'shift_jis')}. Others are gbk, cp1251 and cp1252."
)


def read_text(path: Path) -> str:
    """The contents of a small text file, such as a config."""
    with reading(path):
        return as_utf8(read_bytes(path, limits.SMALL_FILE_BYTES)).decode()


def read_bytes(path: Path, limit: int) -> bytes:
    """The contents of a file or pipe of at most `limit` bytes."""
    size = path.stat().st_size
    remedy = "Check that this is the right file, or use a part of it."
    limits.require_within(size, limit, "bytes", remedy)
    with path.open("rb") as stream:
        content = stream.read(size or limit + 1)  # a pipe has no size
    limits.require_within(len(content), limit, "bytes", remedy)
    return content


def as_utf8(content: bytes, encoding: str | None = None) -> bytes:
    """Text as UTF-8 without a byte-order mark. A mark outranks `encoding`, which outranks the usual two."""
    try:
        "".encode(encoding or "utf-8")
    except LookupError, ValueError:
        raise SettingError(t"{Flag('--encoding', encoding)} is not a known encoding. {REMEDY}") from None
    if content in (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return b""
    if content.isascii() and not encoding:  # the library would decode a copy of it all to learn nothing
        return content
    from bs4 import UnicodeDammit

    wanted = [codecs.lookup(encoding).name] if encoding else ["utf-8", "cp1252"]
    # The library asks a statistical detector once these fail. Code page 437 fits any bytes, so it never does.
    text = UnicodeDammit(content, user_encodings=[*wanted, "cp437"])
    found = text.original_encoding
    marked = text.detector.sniffed_encoding
    if text.unicode_markup is None or found not in ([marked] if marked else wanted):
        raise ReadingOptionError(
            t"This is not text in {marked or encoding or 'UTF-8 or Windows-1252'}. {REMEDY}"
        )
    if found == "cp1252" and not encoding and OTHER_SCRIPT.search(content, 0, 1 << 20):
        raise ReadingOptionError(t"This text is not UTF-8, and makes no sense in Windows-1252. {REMEDY}")
    return content if found == "utf-8" and not marked else text.unicode_markup.encode(errors="replace")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file into an error that starts with its name."""
    try:
        if path.is_dir():
            raise DataError("This is a folder. Name a file.")
        yield
    except PortfolioError as error:
        raise type(error)(t"{path}: {error}") from None
    except FileNotFoundError:
        raise DataError(f"{path}: There is no such file. Check the path.") from None
    except OSError as error:
        raise DataError(f"{path}: The file cannot be read ({error.strerror or error}).") from None
    except MemoryError:
        raise LimitError(f"{path}: There is not enough memory to read it. Use a smaller file.") from None
