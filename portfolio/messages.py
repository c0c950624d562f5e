"""What we tell a user, as data: messages whose options are fields, and notes that have a kind."""

from dataclasses import dataclass
from enum import StrEnum, auto
from string.templatelib import Template, convert
from typing import Any, Self


@dataclass(frozen=True)
class Flag:
    """An option in a message: `Flag("--start")`, `Flag("--kind", "returns")` or `Flag("--repair", True)`."""

    name: str
    value: object = None

    def __str__(self) -> str:
        return self.name if self.value is None or self.value is True else f"{self.name} {self.value}"

    def as_keyword(self) -> str:
        keyword = "source" if self.name == "--data" else self.name.removeprefix("--").replace("-", "_")
        if self.value is None:
            return f"`{keyword}`"
        return f"{keyword}=True" if self.value is True else f'{keyword}="{self.value}"'


@dataclass(frozen=True)
class Message:
    """Text and flags. The command line shows `--kind returns` where Python shows `kind="returns"`."""

    parts: tuple[str | Flag, ...]

    @classmethod
    def of(cls, text: Text) -> Message:
        """A template's fields may be flags, other templates, messages, or errors that have a message."""
        if isinstance(text, Message):
            return text
        if isinstance(text, str):
            return cls((text,))
        parts: list[str | Flag] = []
        for item in text:
            if isinstance(item, str):
                parts.append(item)
            elif isinstance(item.value, Flag):
                parts.append(item.value)
            elif isinstance(inner := getattr(item.value, "message", item.value), Template | Message):
                parts += cls.of(inner).parts
            else:
                parts.append(format(convert(item.value, item.conversion), item.format_spec))
        return cls(tuple(parts))

    def with_flags(self) -> str:
        return "".join(map(str, self.parts))

    def with_keywords(self) -> str:
        return "".join(part if isinstance(part, str) else part.as_keyword() for part in self.parts)


type Text = str | Template | Message


class Kind(StrEnum):
    """Why a note may change what a reader makes of the results."""

    DOUBTFUL_MOVE = auto()  # a move that looks like a fault was kept
    UNADJUSTED = auto()  # the source did not allow for a dividend or a split
    SURVIVORS = auto()  # the assets were chosen among those that lasted


class Caution(str):
    """A note that has a kind. It is text to whoever only prints it; any other note is plain text."""

    kind: Kind

    def __new__(cls, kind: Kind, text: str) -> Self:
        caution = super().__new__(cls, text)
        caution.kind = kind
        return caution

    def __getnewargs__(self) -> Any:
        return self.kind, str(self)
