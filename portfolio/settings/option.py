"""What an option is, and a frozen group of them."""

import dataclasses
from collections.abc import Callable, Collection, Mapping
from functools import cache
from typing import Any, NamedTuple, Self

from portfolio.errors import SettingError, suggestion
from portfolio.messages import Flag


class Value(NamedTuple):
    """A kind of value: how it is read from what users write, and written for them to read."""

    metavar: str | None  # None for a flag
    parse: Callable[[Any], Any]  # a ValueError finishes the sentence that the option's name begins
    spell: Callable[[Any], Any] = lambda value: value
    words: tuple[str, ...] = ()  # those that it may be
    repeats: bool = False


class Option(NamedTuple):
    name: str
    default: Any
    value: Value
    help: str
    flags: tuple[str, ...]


def option(default: Any, value: Value, help: str, *flags: str) -> Any:
    """Declare a field of a `Settings` class. Its flag follows from its name, unless `flags` are given."""
    return dataclasses.field(default=default, metadata={"option": (value, help, flags)})


@dataclasses.dataclass(frozen=True)
class Settings:
    """The fields hold parsed values; `override` takes them as users write them."""

    @classmethod
    @cache
    def declared(cls) -> dict[str, Option]:
        options = {}
        for field in dataclasses.fields(cls):
            value, text, flags = field.metadata["option"]
            flags = flags or (f"--{field.name.replace('_', '-')}",)
            options[field.name] = Option(field.name, field.default, value, text, flags)
        return options

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        """The values of the options that are not None."""
        declared = cls.declared()
        parsed = {}
        for name, written in given.items():
            if name not in declared:
                raise SettingError(f"There is no option '{name}'. {suggestion(name, declared)}")
            if written is not None:
                parsed[name] = _parse(declared[name], written)
        return parsed

    @staticmethod
    def only(names: Collection[str], given: Mapping[str, Any]) -> Mapping[str, Any]:
        """The given options, for a job that takes just these."""
        for name in given:
            if name not in names:
                raise SettingError(f"There is no option '{name}' here. {suggestion(name, names)}")
        return given

    def override(self, **given: Any) -> Self:
        return dataclasses.replace(self, **self.parse(given)) if given else self

    def spelled(self) -> dict[str, Any]:
        """The options that have a value, as users write them."""
        return {
            name: declared.value.spell(value)
            for name, declared in self.declared().items()
            if (value := getattr(self, name)) is not None
        }


def _parse(declared: Option, written: Any) -> Any:
    try:
        return declared.value.parse(written)
    except ValueError as error:
        raise SettingError(t"{Flag(declared.flags[-1])} {error.args[0]}") from None
