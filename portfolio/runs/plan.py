"""From a config, and options that override it, to a market and the runs to make on it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from portfolio import limits
from portfolio.data.terms import read_terms, trading_of
from portfolio.errors import DataError, SettingError
from portfolio.experiments.combinations import combinations
from portfolio.experiments.comparison import Entry
from portfolio.experiments.tuning.grid import Grid, parse_grid, with_members_read
from portfolio.loading import load_market
from portfolio.market.generators import Generator
from portfolio.market.market import Market
from portfolio.runs import upgrades
from portfolio.runs.schema import DataEntry, StrategyEntry, read_config
from portfolio.settings import Data, Paths, Report, Trading, Windows
from portfolio.settings.trading import MANDATE
from portfolio.settings.values import base_folder
from portfolio.strategies import Guard, Mix, Strategy, specs
from portfolio.strategies.parameters import spell_all


class Plan(NamedTuple):
    market: Market
    entries: list[Entry]
    trading: Trading
    report: Report


def read_plan(
    path: Path,
    strategies: list[str],
    data: Mapping[str, Any],
    terms: Mapping[str, Any],
    market: Market | None = None,
    command: str = "compare",
) -> Plan:
    """The arguments win over the file, a strategy's own trading keys included."""
    config = read_config(path, command)
    overrides = read_terms(terms)
    with reading(path):
        trading = overridden(Trading(), config.trading, overrides)
        report = Report().override(**config.report)
        asked = [] if strategies else config.strategies
        entries = [entry for given in asked for entry in entries_of(given, trading, overrides)]
    entries += [Entry(text, specs.parse_strategy(text), trading) for text in strategies]
    if not entries:
        raise SettingError(f'{path} names no strategy. Add a [[strategy]] section with use = "ons".')
    return Plan(market or market_of(config.sets[0], path, Data.parse(data)), entries, trading, report)


def read_tuning(
    path: Path,
    strategies: list[str],
    grid: Mapping[str, Any] | Sequence[str],
    data: Mapping[str, Any],
    terms: Mapping[str, Any],
) -> tuple[Plan, Grid, Windows]:
    """A plan with one strategy, the grid and the windows. The arguments win over the file."""
    section = dict(read_config(path, "tune").own)
    written = section.pop("grid", {})
    if not isinstance(written, dict):
        raise SettingError(f"{path}: the grid must be a table, as in grid = {{ eta = [0.01, 0.1] }}.")
    plan = read_plan(path, strategies, data, terms, command="tune")
    if len(plan.entries) > 1:
        raise SettingError("A tuning takes exactly one strategy. List its parameters' values in the grid.")
    with reading(None if grid else path):
        parsed = with_members_read(parse_grid(grid or written), plan.entries[0].strategy)
    return plan, parsed, Windows().override(**section)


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


@contextmanager
def reading(path: Path | None) -> Iterator[None]:
    """Paths are relative to the config, and mistakes are its own."""
    if path is None:
        yield
        return
    token = base_folder.set(path.parent)
    try:
        yield
    except SettingError as error:
        raise SettingError(t"{path}: {error}") from error.__cause__
    finally:
        base_folder.reset(token)


def overridden(trading: Trading, written: Mapping[str, Any], overrides: Mapping[str, Any]) -> Trading:
    """An overridden key is not even parsed, as the file that it names may be gone."""
    kept = {name: value for name, value in written.items() if name not in overrides}
    return replace(trading_of(kept, trading), **overrides)


def entries_of(given: StrategyEntry, trading: Trading, overrides: Mapping[str, Any]) -> Iterator[Entry]:
    trading = overridden(trading, given.trading, overrides)
    strategy = specs.parse_strategy(given.use)
    varied = {
        name: values
        for name, values in given.params.items()
        if isinstance(values, list) and not _are_members(strategy, name, values)
    }
    if not all(varied.values()):
        raise SettingError(f"{given.use}: a list of parameter values is empty.")
    for choice in combinations(varied, limits.RUNS, "runs", "Use `portfolio tune`."):
        chosen = strategy.with_params({**given.params, **choice})
        name = _name(given, strategy, chosen, choice)
        if given.trading and not given.name:
            own = {key: value for key, value in trading.spelled().items() if key in given.trading}
            name += f" ({spell_all(own)})"
        yield Entry(name, chosen, trading)


def _are_members(strategy: Strategy, name: str, values: list[Any]) -> bool:
    """A mixture's members are one value, though they are a list. So is one rule, in a saved run."""
    if name != "of" or not values or isinstance(values[0], list):
        return False
    return isinstance(strategy, Mix | Guard) or (len(values) == 1 and isinstance(values[0], dict))


def _name(given: StrategyEntry, strategy: Strategy, chosen: Strategy, choice: dict[str, Any]) -> str:
    if given.name:
        return f"{given.name} {spell_all(choice)}" if choice else given.name
    if not given.params:
        return given.use
    has_members = isinstance(strategy, Mix | Guard) and "of" in given.params
    if choice and not has_members:  # a listed value is shown even where it is the default
        return f"{given.use}{',' if strategy.params else ':'}{spell_all({**given.params, **choice})}"
    return str(chosen)


def market_of(table: DataEntry, path: Path | None, given: Mapping[str, Any]) -> Market:
    written = dict(table.options)
    if "source" in given or "tickers" in given:
        for name in ("source", "tickers", "currency" if "source" in given else "kind"):
            written.pop(name, None)
    with reading(path):
        data = Data().override(**written)
    same_data = not given.keys() & {"source", "tickers", "assets", "resample", "repair"}
    as_saved = table.sha256 and same_data and not given.keys() & {"start", "end"}
    market = (upgrades.saved_market if as_saved else load_market)(replace(data, **given))
    if table.sha256 and same_data and market.origin.quotes.digest() != table.sha256:
        raise DataError(
            f"The data is not the one whose sha256 {path} records. Remove that line to run on it anyway."
        )
    return market
