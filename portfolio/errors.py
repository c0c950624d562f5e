"""The errors that a user can act on. The command line prints them without a traceback."""

import difflib
from collections.abc import Iterable

from portfolio.messages import Message, Text


class PortfolioError(Exception):
    """Base of every error that this package raises on purpose."""

    def __init__(self, text: Text) -> None:
        self.message = Message.of(text)
        super().__init__(self.message)

    def __str__(self) -> str:
        return self.message.with_keywords()


class DataError(PortfolioError, ValueError):
    """A file, table or download cannot be used as it is."""


class SettingError(PortfolioError, ValueError):
    """An option, parameter or config entry is wrong."""


class LimitError(PortfolioError, ValueError):
    """The input is past one of the stated limits."""


class StrategyError(PortfolioError):
    """A strategy raised an exception or gave weights that are not a portfolio."""


class SolverError(PortfolioError):
    """A solver did not reach its tolerance."""


def listing(names: Iterable[object], most: int = 8) -> str:
    """Names separated by commas, cut short where there are many."""
    texts = [str(name) for name in names]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return printable(", ".join(texts[:most])) + rest


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else lists them."""
    by_lower_case = {name.lower(): name for name in known}
    nearest = difflib.get_close_matches(wrong.lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {listing(by_lower_case.values(), 40)}." if by_lower_case else "There are none."


def printable(text: str) -> str:
    """Text with no control characters, which a terminal would act on."""
    return "".join(character if character.isprintable() else " " for character in text)
