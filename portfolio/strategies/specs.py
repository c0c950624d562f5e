"""From what a user types, `NAME[:k=v,k=v]` or `file.py:Class[:k=v]`, to a Strategy."""

import re
from collections.abc import Mapping
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from portfolio.errors import SettingError, suggestion
from portfolio.strategies import REGISTRY
from portfolio.strategies.base import Strategy
from portfolio.strategies.custom import Custom

_FROM_FILE = re.compile(r"(?P<file>[^=]+?\.py)(?::(?P<name>\w*)(?:[:,](?P<params>.*))?)?", re.DOTALL)
_MOST_MIXTURES = 20

# Where a strategy file's relative path starts. It reaches the members of a mixture too.
base_folder: ContextVar[Path] = ContextVar("base_folder", default=Path())


def as_strategy(given: Any) -> Strategy:
    """A Strategy from its text, its class, a {use, params} table, or a user's own class or object."""
    if isinstance(given, Mapping) and "use" in given and set(given) <= {"use", "params"}:
        return parse_strategy(str(given["use"])).with_params(dict(given.get("params", {})))
    if isinstance(given, str):
        return parse_strategy(given)
    if isinstance(given, type) and issubclass(given, Strategy):
        return given()
    return given if isinstance(given, Strategy) else Custom.of(given)


def parse_strategy(text: str) -> Strategy:
    text = text.strip()
    if from_file := _FROM_FILE.fullmatch(text):
        if not from_file["name"]:
            raise SettingError(f"Name the class too, as in {from_file['file']}:MyRule.")
        strategy: Strategy = Custom.from_file(
            base_folder.get() / Path(from_file["file"]).expanduser(), from_file["name"]
        )
        return strategy.with_params(_parse_params(from_file["params"] or "", text))
    name, _, params = text.partition(":")
    return strategy_class(name)().with_params(_parse_params(params, text))


def strategy_class(name: str) -> type[Strategy]:
    key = name.strip().lower().replace("_", "-")
    if key not in REGISTRY:
        raise SettingError(f"There is no strategy '{name}'. {suggestion(key, REGISTRY)}")
    return REGISTRY[key]


def split_outside_brackets(text: str, separator: str) -> list[str]:
    if text.count("of=") > _MOST_MIXTURES:
        raise SettingError(f"One strategy may hold at most {_MOST_MIXTURES} mixtures.")
    parts, depth, start = [], 0, 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == separator and depth == 0:
            parts.append(text[start:position].strip())
            start = position + 1
    return [*parts, text[start:].strip()]


def _parse_params(params: str, text: str) -> dict[str, str]:
    parsed: dict[str, str] = {}
    for pair in filter(None, split_outside_brackets(params, ",")):
        name, equals, value = (part.strip() for part in pair.partition("="))
        if not (name and equals):
            raise SettingError(
                f"In '{text}', '{pair}' is not name=value. Write it as in eg:eta=0.1,spread=3."
            )
        if name in parsed:
            raise SettingError(f"In '{text}', {name} is given twice.")
        parsed[name] = value
    return parsed
