"""From what a user types, `NAME[:k=v,k=v]`, `file.py:Class[:k=v]` or `weights.csv`, to a Strategy."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from portfolio.data.tables import read_weights
from portfolio.errors import SettingError, suggestion
from portfolio.settings.values import located
from portfolio.strategies.base import Strategy
from portfolio.strategies.custom import Custom
from portfolio.strategies.registry import REGISTRY
from portfolio.strategies.table import WeightsTable

_FROM_FILE = re.compile(r"(?P<file>[^=]+?\.py)(?::(?P<name>\w*)(?:[:,](?P<params>.*))?)?", re.DOTALL)
_MOST_MIXTURES = 20


def as_strategy(given: Any) -> Strategy:
    """A Strategy from its text, its class, a {use, params} table, a frame of weights or a user's object."""
    if isinstance(given, Mapping) and "use" in given and set(given) <= {"use", "params"}:
        return parse_strategy(str(given["use"])).with_params(dict(given.get("params", {})))
    if isinstance(given, str | os.PathLike):
        return parse_strategy(os.fspath(given))
    if isinstance(given, pd.DataFrame):
        return WeightsTable(source=read_weights(given))
    if isinstance(given, type) and issubclass(given, Strategy):
        return given()
    return given if isinstance(given, Strategy) else Custom.of(given)


def parse_strategy(text: str) -> Strategy:
    text = text.strip()
    if from_file := _FROM_FILE.fullmatch(text):
        if not from_file["name"]:
            raise SettingError(f"Name the class or function too, as in {from_file['file']}:MyRule.")
        strategy: Strategy = Custom.from_file(_path(from_file["file"]), from_file["name"])
        return strategy.with_params(_parse_params(from_file["params"] or "", text))
    name, _, params = text.partition(":")
    if _key(name) not in REGISTRY and re.search(r"\.[A-Za-z]+$", text):
        return WeightsTable(source=read_weights(_path(text)))
    strategy = strategy_class(name)()
    return strategy.with_params(_parse_params(params, text)) if params else strategy


def names_a_rule(text: str) -> bool:
    """Whether the text is a built-in strategy or a rule in a Python file."""
    return _key(text.partition(":")[0]) in REGISTRY or bool(_FROM_FILE.fullmatch(text))


def strategy_class(name: str) -> type[Strategy]:
    key = _key(name)
    if key not in REGISTRY:
        raise SettingError(f"There is no strategy '{name}'. {suggestion(key, REGISTRY)}")
    return REGISTRY[key]


def split_outside_brackets(text: str, separator: str) -> list[str]:
    if text.count("of=") > _MOST_MIXTURES:
        raise SettingError(f"One strategy may hold at most {_MOST_MIXTURES} mixtures.")
    parts = []
    depth = 0
    start = 0
    for position, character in enumerate(text):
        depth += (character == "(") - (character == ")")
        if character == separator and depth == 0:
            parts.append(text[start:position].strip())
            start = position + 1
    return [*parts, text[start:].strip()]


def _key(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _path(written: str) -> Path:
    try:
        return located(written)
    except ValueError as error:
        raise SettingError(str(error)) from None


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
