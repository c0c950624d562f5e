"""One function for each command.

Options are those of the command line, written the same way; `portfolio.settings` declares them.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from portfolio.api.results import Comparison, Result, Simulation, Study, Tuning
from portfolio.data.holdings import Holdings, read_holdings
from portfolio.data.terms import trading_of
from portfolio.engine.conformance import check_conformance
from portfolio.errors import SettingError, listing
from portfolio.experiments import comparison, simulation
from portfolio.experiments.comparison import Entry
from portfolio.experiments.counterexample import require_sound_bounds
from portfolio.experiments.orders import Orders, plan_orders
from portfolio.experiments.study.running import run_study
from portfolio.experiments.tuning import walk_forward
from portfolio.experiments.tuning.grid import parse_grid, with_members_read
from portfolio.loading import Source, load
from portfolio.market.generators import Generator
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.runs.plan import Plan, read_plan, read_simulation, read_tuning
from portfolio.runs.study import design_study
from portfolio.settings import Paths, Report, Trading, Windows
from portfolio.settings.trading import MANDATE
from portfolio.strategies.specs import as_strategy


def backtest(
    market: Market | Source,
    strategy: Any = "ons",
    *,
    benchmark: Any = None,
    regret_points: int | None = None,
    switches: int | None = None,
    **terms: Any,
) -> Result:
    """Run one strategy: its text (`"eg:eta=0.1"`), a Strategy, a table of weights, or your own class."""
    entry = _entry(strategy, trading_of(terms))
    report = Report().override(benchmark=benchmark, regret_points=regret_points, switches=switches)
    return Result.of(comparison.backtest(entry, _market(market), report))


def compare(
    market: Market | Source,
    strategies: Sequence[Any] | Mapping[str, Any],
    *,
    benchmark: Any = None,
    regret_points: int | None = None,
    switches: int | None = None,
    jobs: int | None = None,
    **terms: Any,
) -> Comparison:
    """Run a list of strategies, or a mapping from names to strategies, beside the benchmarks."""
    trading = trading_of(terms)
    entries = _entries(strategies, trading)
    report = Report().override(benchmark=benchmark, regret_points=regret_points, switches=switches)
    return Comparison.of(comparison.compare(entries, _market(market), trading, report, jobs))


def compare_config(
    path: Source,
    *,
    strategies: Sequence[str] = (),
    data: Mapping[str, Any] | None = None,
    benchmark: Any = None,
    regret_points: int | None = None,
    switches: int | None = None,
    jobs: int | None = None,
    **terms: Any,
) -> Comparison:
    """Run a TOML config. `strategies`, `data` (options of `load`) and the terms override the file."""
    plan = read_plan(Path(path), list(strategies), data or {}, terms)
    report = plan.report.override(benchmark=benchmark, regret_points=regret_points, switches=switches)
    return Comparison.of(comparison.compare(plan.entries, plan.market, plan.trading, report, jobs))


def study(
    sets: Sequence[Market | Source] | Mapping[str, Market | Source] | Market | Source = (),
    strategies: Sequence[Any] | Mapping[str, Any] = (),
    *,
    config: Source | None = None,
    data: Mapping[str, Any] | None = None,
    cost: Any = None,
    benchmark: Any = None,
    metric: str | None = None,
    full: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **terms: Any,
) -> Study:
    """Run each strategy on each data set at each `cost`. The arguments override a `config`.

    `data` holds options of `load`. Regret and `versus` are measured if `full`, or if the `metric` needs them.
    """
    named: list[tuple[str | None, Any]]
    if isinstance(sets, Mapping):
        named = [(str(name), source) for name, source in sets.items()]
    elif isinstance(sets, str | os.PathLike):
        named = [(None, sets)]
    elif isinstance(sets, Sequence):
        named = [(None, source) for source in sets]
    else:
        named = [(None, _market(sets))]
    path = None if config is None else Path(config)
    entries = _entries(strategies, Trading())
    design = design_study(path, named, entries, data or {}, terms, cost, benchmark, metric)
    return Study.of(run_study(design, full, jobs, scheduler))


def tune(
    market: Market | Source,
    strategy: Any,
    grid: Mapping[str, Any] | Sequence[str],
    *,
    train: str | int | None = None,
    test: str | int | None = None,
    benchmark: Any = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **terms: Any,
) -> Tuning:
    """Pick from the grid on each training window, and hold the pick over the next test window."""
    rule = as_strategy(strategy)
    parsed = with_members_read(parse_grid(grid), rule)
    trading = trading_of(terms)
    lengths = Windows().override(train=train, test=test)
    report = Report().override(benchmark=benchmark)
    return Tuning.of(
        walk_forward.tune(_market(market), rule, parsed, trading, lengths, report, jobs, scheduler)
    )


def tune_config(
    path: Source,
    *,
    strategies: Sequence[str] = (),
    grid: Mapping[str, Any] | Sequence[str] = (),
    data: Mapping[str, Any] | None = None,
    train: str | int | None = None,
    test: str | int | None = None,
    benchmark: Any = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **terms: Any,
) -> Tuning:
    """Rerun the run.toml of a saved tuning. The other arguments override the file."""
    plan, parsed, written = read_tuning(Path(path), list(strategies), grid, data or {}, terms)
    _, rule, trading = plan.entries[0]
    lengths = written.override(train=train, test=test)
    report = plan.report.override(benchmark=benchmark)
    return Tuning.of(walk_forward.tune(plan.market, rule, parsed, trading, lengths, report, jobs, scheduler))


def simulate(
    market: str,
    strategies: Sequence[Any] | Mapping[str, Any],
    *,
    data: Market | Source | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Simulation:
    """Regret on alternating, random-walk, regimes, bootstrap (of `data`) or adversary markets."""
    mandate = {name: options.pop(name) for name in MANDATE if name in options}
    generator = Generator(market, Paths().override(**options), None if data is None else _market(data))
    entries = _entries(strategies, trading_of(mandate))
    return Simulation.of(simulation.simulate(generator, entries, jobs, scheduler))


def simulate_config(
    path: Source,
    *,
    market: str | None = None,
    strategies: Sequence[str] = (),
    data: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Simulation:
    """Rerun the run.toml of a saved simulation. The other arguments override the file."""
    generator, entries = read_simulation(Path(path), market, list(strategies), data or {}, options)
    return Simulation.of(simulation.simulate(generator, entries, jobs, scheduler))


def orders(
    market: Market | Source | None = None,
    strategy: Any = None,
    holdings: Mapping[str, float] | Holdings | Source | None = None,
    *,
    config: Source | None = None,
    data: Mapping[str, Any] | None = None,
    **terms: Any,
) -> Orders:
    """The trades from `holdings` (shares by asset, or a file of them) to the strategy's next weights.

    A `config` gives the data, the terms and the strategy, and `strategy` may name one of its own.
    `market`, or `data` (options of `load`), and the terms override it.
    """
    if isinstance(holdings, str | os.PathLike):
        holdings = read_holdings(Path(holdings))
    if not isinstance(holdings, Holdings):
        holdings = Holdings({} if holdings is None else dict(holdings))
    if config is not None:
        plan = read_plan(Path(config), [], data or {}, terms, None if market is None else _market(market))
        prices = plan.market
        _, rule, trading = _chosen(plan, strategy)
    elif market is None or strategy is None:
        raise SettingError(t"Orders need prices and a strategy, or a {Flag('--config')} that names them.")
    else:
        prices = _market(market)
        rule = as_strategy(strategy)
        trading = trading_of(terms)
    planned = plan_orders(prices, rule, holdings.shares, trading)
    return replace(planned, notes=(*holdings.notes, *planned.notes))


def check_strategy(
    strategy: Any, *, periods: int = 80, assets: Sequence[str] = (), signals: Sequence[str] = ()
) -> None:
    """Raise StrategyError, naming the check, unless the strategy conforms and no bound of its own breaks.

    Its weights stay on the simplex in awkward markets, reruns are identical, later prices never change
    earlier weights, inputs are untouched, and stepping by hand or as plain Python agrees with a backtest.
    `assets` and `signals` are the names that the strategy relies on, if it does; their values are made up.
    """
    require_sound_bounds(check_conformance(strategy, periods, assets, signals))


def _chosen(plan: Plan, strategy: Any) -> Entry:
    by_name = {entry.name: entry for entry in plan.entries}
    if isinstance(strategy, str) and strategy in by_name:
        return by_name[strategy]
    if strategy is not None:
        return _entry(strategy, plan.trading)
    if len(plan.entries) > 1:
        raise SettingError(
            t"The config has several strategies. Pick one with {Flag('--strategy')}: {listing(by_name)}."
        )
    return plan.entries[0]


def _market(market: Market | Source) -> Market:
    if isinstance(market, str | os.PathLike):
        return load(market)
    if not isinstance(market, Market):
        raise SettingError(
            f"A {type(market).__name__} is not a market. "
            "Say what it holds with Market.from_prices or Market.from_ratios."
        )
    return market


def _entry(strategy: Any, trading: Trading, name: str | None = None) -> Entry:
    rule = as_strategy(strategy)
    as_typed = isinstance(strategy, str) and strategy.strip().lower().startswith(f"{rule.key}:")
    return Entry(
        name or (strategy.strip() if as_typed and ".py" not in strategy else str(rule)), rule, trading
    )


def _entries(strategies: Sequence[Any] | Mapping[str, Any], trading: Trading) -> list[Entry]:
    if isinstance(strategies, Mapping):
        return [_entry(strategy, trading, str(name)) for name, strategy in strategies.items()]
    listed = [strategies] if isinstance(strategies, str) or hasattr(strategies, "columns") else strategies
    return [_entry(strategy, trading) for strategy in listed]
