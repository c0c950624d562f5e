"""From a config, and options that override it, to a market and the runs to make on it."""

import itertools
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from portfolio import limits
from portfolio.analysis.comparison import Entry
from portfolio.config.schema import Data, StrategyEntry, read_config
from portfolio.data import named
from portfolio.engine.trading import TRADING_OPTIONS, Trading
from portfolio.errors import DataError, SettingError
from portfolio.loading import load
from portfolio.market.market import Market
from portfolio.strategies import Strategy, specs
from portfolio.strategies.parameters import spell_all


class Plan(NamedTuple):
    market: Market
    entries: list[Entry]
    trading: Trading
    regret_points: int | None


def read_plan(path: Path, strategies: list[str], data: Mapping[str, Any], terms: Mapping[str, Any]) -> Plan:
    """`strategies`, `data` and `terms` win over the file, a strategy's own trading keys included."""
    config = read_config(path)
    Trading().override(**terms)  # so that a bad option is not blamed on the file
    token = specs.base_folder.set(Path() if strategies else path.parent)
    try:
        trading = Trading().override(**config.trading.model_dump()).override(**terms)
        asked = [StrategyEntry(use=text) for text in strategies] or config.strategy
        entries = [entry for given in asked for entry in _entries(given, trading, terms)]
    except SettingError as error:
        raise SettingError(f"{path}: {error}") from error.__cause__
    finally:
        specs.base_folder.reset(token)
    if not entries:
        raise SettingError(f'{path} names no strategy. Add a [[strategy]] section with use = "ons".')
    return Plan(_market(config.data, path, data), entries, trading, config.report.regret_points)


def _entries(given: StrategyEntry, trading: Trading, terms: Mapping[str, Any]) -> Iterator[Entry]:
    own = given.model_dump(include=set(TRADING_OPTIONS), exclude_none=True)
    trading = trading.override(**own).override(**terms)
    strategy = specs.parse_strategy(given.use)
    # The members of a mixture are one value, though they are a list.
    varied = {
        name: values
        for name, values in given.params.items()
        if isinstance(values, list)
        and not (strategy.key == "mix" and values and not isinstance(values[0], list))
    }
    if not all(varied.values()):
        raise SettingError(f"{given.use}: a list of parameter values is empty.")
    limits.require_within(math.prod(map(len, varied.values())), limits.RUNS, "runs", "Use `portfolio tune`.")
    for values in itertools.product(*varied.values()):
        choice = dict(zip(varied, values, strict=True))
        chosen = strategy.with_params({**given.params, **choice})
        name = _name(given, strategy, chosen, choice)
        if own and not given.name:
            name += f" ({spell_all({key: trading.options()[key] for key in own})})"
        yield Entry(name, chosen, trading)


def _name(given: StrategyEntry, strategy: Strategy, chosen: Strategy, choice: dict[str, Any]) -> str:
    if given.name:
        return f"{given.name} {spell_all(choice)}" if choice else given.name
    if not given.params:
        return given.use
    if choice and strategy.key != "mix":  # a listed value is shown even where it is the default
        return f"{given.use}{',' if strategy.params else ':'}{spell_all({**given.params, **choice})}"
    return str(chosen)


def _market(data: Data, path: Path, overrides: Mapping[str, Any]) -> Market:
    options = data.model_dump(exclude_none=True, exclude={"sha256"})
    if "source" in options:
        sources = [options["source"]] if isinstance(options["source"], str) else options["source"]
        options["source"] = [_located(source, path.parent) for source in sources]
        if not sources:
            raise SettingError(f"{path}: source is an empty list.")
    given = {name: value for name, value in overrides.items() if value is not None}
    if "source" in given or "tickers" in given:
        for name in ("source", "tickers", "currency" if "source" in given else "kind"):
            options.pop(name, None)
    market = load(**{**options, **given})
    same_data = not given.keys() & {"source", "tickers", "assets"}
    if data.sha256 and same_data and market.origin.quotes.digest() != data.sha256:
        raise DataError(
            f"The data is not the one whose sha256 {path} records. Remove that line to run on it anyway."
        )
    return market


def _located(source: str, folder: Path) -> str | Path:
    if not source.strip() or "\0" in source:
        raise SettingError(f"source = {source!r} is not the name of a file or data set.")
    path = folder / Path(source.replace("\\", "/")).expanduser()
    return source if source.lower() in named.NAMES and not path.is_file() else path
