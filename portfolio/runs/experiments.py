"""The run.toml of a saved tuning or simulation: a config with a [tune] or [simulate] section."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomli_w

from portfolio.data.snapshot import write_snapshot
from portfolio.errors import SettingError
from portfolio.experiments.comparison import Entry
from portfolio.experiments.simulation import Simulation
from portfolio.experiments.tuning.result import Tuning
from portfolio.market.generators import Generator
from portfolio.market.market import Market
from portfolio.runs.plan import Plan, read_plan
from portfolio.runs.record import DATA_FILE, Recorder, data_section
from portfolio.runs.schema import read_config
from portfolio.settings import Paths, Trading, Windows
from portfolio.settings.trading import MANDATE
from portfolio.storage import FORMAT_VERSION


def record_tuning(tuning: Tuning, folder: Path) -> None:
    """Write run.toml, and a copy of each file that it names."""
    recorder = Recorder(folder)
    shared = recorder.options(tuning.trading)
    sections = {
        "tune": {**tuning.lengths.spelled(), "grid": recorder.plain(tuning.grid)},
        "data": _kept_data(tuning.setup.market, folder),
        "trading": shared,
        "report": recorder.benchmark(tuning.benchmark),
        "strategy": [recorder.entry(Entry(str(tuning.strategy), tuning.strategy, tuning.trading), shared)],
    }
    _write(recorder, "tune", sections)


def record_simulation(study: Simulation, folder: Path) -> None:
    """Write run.toml, and a copy of each file that it names."""
    recorder, generator = Recorder(folder), study.generator
    shared = recorder.options(study.entries[0].trading)
    sections = {
        "simulate": {"market": generator.kind, **generator.settings.spelled(), "paths": study.paths},
        "trading": {name: value for name, value in shared.items() if name in MANDATE},
        "strategy": [recorder.entry(entry, shared) for entry in study.entries],
    }
    if generator.source is not None:
        sections["data"] = _kept_data(generator.source, folder)
    _write(recorder, "simulate", sections)


def read_tuning(
    path: Path, strategies: list[str], data: Mapping[str, Any], terms: Mapping[str, Any]
) -> tuple[Plan, dict[str, Any], Windows]:
    """A plan with one strategy, the grid as it was written, and the windows."""
    section = dict(read_config(path, "tune").own)
    grid = section.pop("grid", {})
    if not isinstance(grid, dict):
        raise SettingError(f"{path}: the grid must be a table, as in grid = {{ eta = [0.01, 0.1] }}.")
    plan = read_plan(path, strategies, data, terms, command="tune")
    if len(plan.entries) > 1:
        raise SettingError("A tuning takes exactly one strategy. List its parameters' values in the grid.")
    return plan, grid, Windows().override(**section)


def read_simulation(
    path: Path, market: str | None, strategies: list[str], data: Mapping[str, Any], options: Mapping[str, Any]
) -> tuple[Generator, list[Entry]]:
    """The arguments win over the file."""
    config = read_config(path, "simulate")
    for written in (config.trading, *(entry.trading for entry in config.strategies)):
        Trading.only(MANDATE, written)
    section = dict(config.own)
    written_kind = str(section.pop("market", "random-walk"))
    kind = market or ("bootstrap" if data else written_kind)
    mandate = {name: value for name, value in options.items() if name in MANDATE}
    overrides = {name: value for name, value in options.items() if name not in MANDATE}
    plan = read_plan(path, strategies, data, mandate, command="simulate")
    source = plan.market if data or kind == "bootstrap" else None
    return Generator(kind, Paths().override(**section).override(**overrides), source), plan.entries


def _kept_data(market: Market, folder: Path) -> dict[str, Any]:
    write_snapshot(market.origin.quotes, folder / DATA_FILE)
    return data_section(market)


def _write(recorder: Recorder, command: str, sections: Mapping[str, Any]) -> None:
    content = tomli_w.dumps({"format_version": FORMAT_VERSION, **sections})
    (recorder.folder / "run.toml").write_text(recorder.heading(command) + content, encoding="utf-8")
