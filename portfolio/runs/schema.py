"""The sections and keys of a config, and messages for those that are wrong."""

import re
import tomllib
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from portfolio.data.text import read_text
from portfolio.errors import SettingError, suggestion
from portfolio.settings import Data, Report, Trading
from portfolio.storage import FORMAT_VERSION

_KEYS = {
    "data": [*Data.declared(), "sha256"],
    "trading": [*Trading.declared()],
    "report": [*Report.declared()],
    "strategy": ["use", "name", "params", *Trading.declared()],
    "study": ["metric"],
}


class DataEntry(NamedTuple):
    options: dict[str, Any]
    sha256: str | None = None
    name: str | None = None  # this and the benchmark are for a study's [[data]]
    benchmark: Any = None


class StrategyEntry(NamedTuple):
    use: str
    name: str | None
    params: dict[str, Any]
    trading: dict[str, Any]


class Config(NamedTuple):
    """The options as they were written; their settings parse them."""

    sets: list[DataEntry]
    trading: dict[str, Any]
    report: dict[str, Any]
    strategies: list[StrategyEntry]
    own: dict[str, Any]  # the section of the command that it is for


def read_config(path: Path, command: str = "compare") -> Config:
    """Parse a config file, and check its keys."""
    content = _read_toml(path)
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SettingError(
            f"{path} has format version {version}, from a newer release. Upgrade online-portfolio."
        )
    meant = _command_meant(content)
    if meant != command and (meant, command) != ("compare", "study"):
        raise SettingError(f"{path} is a config for {meant}. Run `portfolio {meant} {path}`.")
    try:
        return _config(content, command)
    except SettingError as error:
        raise SettingError(t"{path}: {error}") from None


def _command_meant(content: dict[str, Any]) -> str:
    for command in ("tune", "simulate"):
        if isinstance(content.get(command), dict):
            return command
    trading = content.get("trading")
    has_costs = isinstance(trading, dict) and isinstance(trading.get("cost"), list)
    return "study" if isinstance(content.get("data"), list) or "study" in content or has_costs else "compare"


def _read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1][:80] if place else ""
        # Quoted with escapes, so that an invisible character shows.
        shown = f" The line is {line!a}." if line else ""
        hint = 'Use plain spaces and straight quotes, as in cost = "10bp", and / in a Windows path.'
        raise SettingError(t"{path} is not valid TOML: {error}.{shown} {hint}") from None


def _config(content: dict[str, Any], command: str) -> Config:
    own = content.pop(command) if command in ("tune", "simulate") else _section(content, "study")
    _require_known(content, ["format_version", *_KEYS], "the top level")
    _take(content, "format_version", int, "a whole number", "the top level")
    trading, report = (_section(content, name) for name in ("trading", "report"))
    tables = content.get("strategy", [])
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise SettingError("'strategy' must be a section, written [[strategy]].")
    entries = [_entry(table, f"[[strategy]] number {number}") for number, table in enumerate(tables, 1)]
    return Config(_data_entries(content), trading, report, entries, own)


def _data_entries(content: dict[str, Any]) -> list[DataEntry]:
    tables = content.get("data")
    if not (isinstance(tables, list) and tables and all(isinstance(table, dict) for table in tables)):
        data = _section(content, "data")
        return [DataEntry(data, _take(data, "sha256", str, "text", "[data]"))]
    entries = []
    for number, table in enumerate(tables, 1):
        place = f"[[data]] number {number}"
        _require_known(table, [*_KEYS["data"], "name", "benchmark"], place)
        sha256, name = [_take(table, key, str, "text", place) for key in ("sha256", "name")]
        entries.append(DataEntry(table, sha256, name, table.pop("benchmark", None)))
    return entries


def _section(content: dict[str, Any], name: str) -> dict[str, Any]:
    table = content.get(name, {})
    if not isinstance(table, dict):
        raise SettingError(f"'{name}' must be a section, written [{name}].")
    _require_known(table, _KEYS[name], f"[{name}]")
    return table


def _entry(table: dict[str, Any], place: str) -> StrategyEntry:
    _require_known(table, _KEYS["strategy"], place, " A strategy's parameters go in params = { ... }.")
    if "use" not in table:
        raise SettingError(f"{place} needs the key 'use'.")
    use, name = (_take(table, key, str, "text", place) for key in ("use", "name"))
    return StrategyEntry(use, name, _take(table, "params", dict, "a table", place) or {}, table)


def _take(table: dict[str, Any], key: str, kind: type, wanted: str, place: str) -> Any:
    """Remove a key that is not an option, and return its value."""
    value = table.pop(key, None)
    if value is not None and not isinstance(value, kind):
        raise SettingError(f"{key} = {value!r} in {place} must be {wanted}.")
    return value


def _require_known(table: dict[str, Any], known: Collection[str], place: str, also: str = "") -> None:
    for key in table:
        if key not in known:
            homes = [name for name, keys in _KEYS.items() if key in keys]
            hint = f"It belongs in [{homes[0]}]." if homes else suggestion(key, known) + also
            raise SettingError(t"unknown key '{key}' in {place}. {hint}")
