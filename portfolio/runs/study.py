"""From arguments and a config to a study's design."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from portfolio.analysis.metrics import ranked_metric
from portfolio.data.terms import read_terms
from portfolio.errors import SettingError
from portfolio.experiments.comparison import Entry
from portfolio.experiments.study.result import DEFAULT_METRIC, DataSet, Design
from portfolio.loading import load_market
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.runs import plan
from portfolio.runs.schema import Config, DataEntry, read_config
from portfolio.settings import Data, Report, Trading
from portfolio.strategies.parameters import spell_all


class _Loaded(NamedTuple):
    name: str
    in_full: str  # its name where another set has the same
    market: Market
    benchmark: Any = None


def design_study(
    path: Path | None,
    sets: Sequence[tuple[str | None, Any]],
    entries: Sequence[Entry],
    data: Mapping[str, Any],
    terms: Mapping[str, Any],
    cost: Any,
    benchmark: Any,
    metric: str | Sequence[str] | None,
) -> Design:
    """`sets` are markets or sources, each with a name or None. The arguments win over the config."""
    config = Config([DataEntry({})], {}, {}, [], {}) if path is None else read_config(path, "study")
    overrides = read_terms(terms)
    given = Data.parse(data)
    costs = _costs(cost)
    chosen = Report().override(benchmark=benchmark).benchmark
    with plan.reading(path):
        written = dict(config.trading)
        written_costs = _costs(written.pop("cost", None))
        trading = plan.overridden(Trading(), written, overrides)
        shared = chosen or Report().override(**config.report).benchmark
        written_metrics = _metrics(config.own.get("metric"))
        runs = _written_entries(config, trading, overrides) if not entries else []
    runs += [entry._replace(trading=trading) for entry in entries]
    if not runs:
        raise SettingError(
            t"A study needs strategies. Name each with {Flag('--strategy')}, or as [[strategy]] in a config."
        )
    # A saved study may have both, and must rerun to the same numbers.
    is_saved = all(table.sha256 for table in config.sets)
    is_sweep = bool(costs) or (len(written_costs) > 1 and not is_saved)
    if is_sweep and any(entry.trading.costs for entry in runs):
        raise SettingError(
            t"A study puts each {Flag('--cost')} on every asset, so it cannot also use the table of "
            t"{Flag('--costs')}. Leave one of them out."
        )
    if sets:
        loaded = [_given_set(name, source, data) for name, source in sets]
    else:
        tables = config.sets[:1] if given.keys() & {"source", "tickers"} else config.sets
        loaded = [_written_set(table, path, given, chosen is None) for table in tables]
    named = [
        DataSet(name, each.market, each.benchmark or shared)
        for name, each in zip(_names(loaded), loaded, strict=True)
    ]
    costs = costs or written_costs or [trading.cost]
    metrics = _metrics(metric) or written_metrics or [DEFAULT_METRIC]
    return Design(tuple(named), tuple(runs), tuple(costs), trading, tuple(metrics))


def _listed(given: Any) -> Iterable[Any]:
    return given if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _metrics(given: Any) -> list[str]:
    return [] if given is None else list(dict.fromkeys(map(ranked_metric, _listed(given))))


def _costs(given: Any) -> list[float]:
    if given is None:
        return []
    costs = [Trading().override(cost=cost).cost for cost in _listed(given)]
    if not costs:
        raise SettingError("The list of costs is empty.")
    return list(dict.fromkeys(costs))


def _written_entries(config: Config, trading: Trading, overrides: Mapping[str, Any]) -> list[Entry]:
    for given in config.strategies:
        if "cost" in given.trading:
            raise SettingError(
                f"{given.use} has a cost of its own, but a study trades every strategy at every cost. "
                'List them in [trading], as cost = ["0bp", "10bp"].'
            )
    return [entry for given in config.strategies for entry in plan.entries_of(given, trading, overrides)]


def _given_set(name: str | None, source: Any, data: Mapping[str, Any]) -> _Loaded:
    if not isinstance(source, Market):
        market = load_market(Data().override(**{**data, "source": source}))
        return _Loaded(name or market.origin.name, name or str(source), market)
    if data:
        raise SettingError(
            "`data` cannot change a market that is already loaded. Give its options to `load`."
        )
    return _Loaded(name or source.origin.name, name or source.origin.name, source)


def _written_set(
    table: DataEntry, path: Path | None, given: Mapping[str, Any], own_benchmark: bool
) -> _Loaded:
    market = plan.market_of(table, path, given)
    with plan.reading(path):
        benchmark = Report().override(benchmark=table.benchmark).benchmark if own_benchmark else None
    name = None if given.keys() & {"source", "tickers"} else table.name
    return _Loaded(name or market.origin.name, name or spell_all(table.options), market, benchmark)


def _names(loaded: Sequence[_Loaded]) -> list[str]:
    uses = Counter(each.name for each in loaded)
    names = [each.name if uses[each.name] == 1 else each.in_full for each in loaded]
    for name, count in Counter(names).items():
        if count > 1:
            raise SettingError(
                f"Two data sets are named '{name}'. Remove one, or name them apart: "
                "with `name` in a config's [[data]], or with a mapping in Python."
            )
    return names
