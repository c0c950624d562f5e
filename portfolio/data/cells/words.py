"""What headings and cells mean. The patterns suit both Python's `re` and Arrow's RE2."""

import re
import unicodedata
from functools import lru_cache

from portfolio.data.cells.headings import HEADINGS

ROLES = {name.replace(" ", ""): role for role, names in HEADINGS for name in names.split(", ")}
RANKS = {name: rank for rank, name in enumerate(ROLES)}

MISSING = ["", ".", "..", "-", "--", "\u2013", "\u2014", "na", "n/a", "n.a.", "nd", "nan", "null", "none"]
MISSING += ["#n/a", "#na", "#nv", "<na>"]
BLOOMBERG_MISSING = "#n/a "  # and then a reason

SPACE = " \t\u00a0\u202f\u2009"
CURRENCY = "[A-Z]{0,2}[$€£¥₹₩₽₺₿]|USD|EUR|GB[PXp]|CHF|JPY|CAD|AUD|CNY|HKD|INR|SEK|NOK|DKK|PLN|BRL|kr|zł"
_SIGNS = f"(?:[-+\u2212\u2013()%{SPACE}]|{CURRENCY})*"
NUMBER = rf"{_SIGNS}[.,]?[0-9][0-9.,'’{SPACE}]*(?:[eE][-+]?[0-9]+)?{_SIGNS}"  # noqa: RUF001
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*\.?"
_DAY = r"[0-9]{1,2}(?:st|nd|rd|th)?"
MONTH_ONLY = rf"[0-9]{{4}}(?:[-/ ]{_MONTH}|[-/][0-9]{{1,2}})|(?:{_MONTH}[-/, ]*|[0-9]{{1,2}}[-/])[0-9]{{4}}"
QUARTER = r"[0-9]{4}[-/: ]?[Qq][1-4]|[Qq][1-4][-/ ]?[0-9]{4}"
_SPELLINGS = [
    r"[0-9]{1,4}(?:-[0-9]{1,2}-|/[0-9]{1,2}/|\. ?[0-9]{1,2}\. ?)[0-9]{1,4}",
    rf"(?:{_DAY}[-/. ]*{_MONTH}|{_MONTH}[-/ ]*{_DAY}[-/, ])[-/, ]*[0-9]{{2,4}}",
    rf"[0-9]{{4}}[-/ ]{_MONTH}[-/ ]{_DAY}",
    MONTH_ONLY,
    QUARTER,
]
_TIME = r"(?:,? +|T)[0-9]{1,2}:[0-9]{2}.*"
DATE = rf"(?:(?i:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?(?:{'|'.join(_SPELLINGS)}|[0-9]{{8}}T[0-9]+Z?)"
DATE = rf"(?:{DATE}(?:{_TIME})?|[0-9]{{8}}{_TIME})"


@lru_cache(maxsize=4096)
def plain(heading: str) -> str:
    """A heading without case, accents, punctuation, numbering or a unit in brackets."""
    bare = re.sub(r"^\d\. |(?<=\w) ?[(\[][^(\[]*[)\]]$", "", heading).casefold()
    return " ".join(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", bare))))


def role(heading: str) -> str | None:
    """What a column with this heading holds, where that is known."""
    return ROLES.get(plain(heading).replace(" ", ""))


def preferred(header: list[str], *roles: str) -> list[int]:
    """The positions of the columns that have one of these roles, the best first."""
    found = [position for position, heading in enumerate(header) if role(heading) in roles]
    return sorted(found, key=lambda position: RANKS[plain(header[position]).replace(" ", "")])


def is_number(cell: str) -> bool:
    return len(cell) < 100 and re.fullmatch(NUMBER, cell) is not None


def is_date(cell: str) -> bool:
    return len(cell) < 100 and re.fullmatch(DATE, cell) is not None


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING or cell.lower().startswith(BLOOMBERG_MISSING)


def as_name(cell: str) -> str:
    """A name with plain spaces, and without the quote that stops a spreadsheet running it as a formula."""
    return re.sub(r"^'(?=[-=+@\t\r])", "", re.sub(f"[{SPACE[2:]}]", " ", cell).strip())
