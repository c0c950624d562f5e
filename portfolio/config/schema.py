"""The keys of a config, and messages for those that are wrong."""

import datetime
import re
import tomllib
from pathlib import Path
from typing import Any, TypeAlias

from pydantic import BaseModel, ConfigDict, ValidationError

from portfolio.data.text import read_text
from portfolio.errors import SettingError, suggestion
from portfolio.storage import FORMAT_VERSION

Rate: TypeAlias = str | float | None
Date: TypeAlias = str | int | datetime.datetime | datetime.date | None


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)


class Data(Section):
    source: str | list[str] | None = None
    tickers: str | list[str] | None = None
    kind: str | None = None
    column: str | None = None
    date_format: str | None = None
    decimal: str | None = None
    start: Date = None
    end: Date = None
    assets: str | list[str] | None = None
    periods_per_year: float | None = None
    allow_jumps: bool | None = None
    currency: str | None = None
    offline: bool | None = None
    sha256: str | None = None


class Terms(Section):
    cost: Rate = None
    rebalance: str | int | None = None
    lag: str | int | None = None
    band: Rate = None
    delisted: str | None = None
    cash: Rate = None
    risk_free: Rate = None


class StrategyEntry(Terms):
    use: str
    name: str | None = None
    params: dict[str, Any] = {}


class Report(Section):
    regret_points: int | None = None


class Config(Section):
    format_version: int = FORMAT_VERSION
    data: Data = Data()
    trading: Terms = Terms()
    report: Report = Report()
    strategy: list[StrategyEntry] = []


_SECTIONS: dict[str, type[Section]] = {
    "data": Data,
    "trading": Terms,
    "report": Report,
    "strategy": StrategyEntry,
}


def read_config(path: Path) -> Config:
    """Parse and validate a config file."""
    text = read_text(path)
    try:
        content = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1][:80] if place else ""
        # Quoted with escapes, so that an invisible character shows.
        shown = f" The line is {line!a}." if line else ""
        hint = 'Use plain spaces and straight quotes, as in cost = "10bp", and / in a Windows path.'
        raise SettingError(f"{path} is not valid TOML: {error}.{shown} {hint}") from None
    version = content.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SettingError(
            f"{path} has format version {version}, from a newer release. Upgrade online-portfolio."
        )
    try:
        return Config.model_validate(content)
    except ValidationError as error:
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise SettingError(f"{path}: {_explain(problems[0])}") from None


def _explain(problem: Any) -> str:
    section, *rest = problem["loc"]
    model: type[Section] = Config
    place, key = "the top level", section
    if section == "strategy" and len(rest) > 1:
        model, place, key = StrategyEntry, f"[[strategy]] number {rest[0] + 1}", rest[1]
    elif section in _SECTIONS and section != "strategy" and rest:
        model, place, key = _SECTIONS[section], f"[{section}]", rest[0]
    if problem["type"] == "missing":
        return f"{place} needs the key '{key}'."
    if problem["type"] == "extra_forbidden":
        homes = [name for name, other in _SECTIONS.items() if key in other.model_fields]
        hint = f"It belongs in [{homes[0]}]." if homes else suggestion(key, model.model_fields)
        if model is StrategyEntry and not homes:
            hint += " A strategy's parameters go in params = { ... }."
        return f"unknown key '{key}' in {place}. {hint}"
    if model is Config and key in _SECTIONS:
        return f"'{key}' must be a section, written {'[[strategy]]' if key == 'strategy' else f'[{key}]'}."
    return f"{key} = {problem['input']!r} in {place} is of the wrong type: {problem['msg'].lower()}."
