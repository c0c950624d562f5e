"""One function for each command.

Options are those of the command line, written the same way; `portfolio.settings` declares them.
"""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from portfolio.api.arguments import as_entry, as_market
from portfolio.api.results import Comparison, Result, Simulation, Study, Tuning
from portfolio.data.terms import trading_of
from portfolio.engine.conformance import check_conformance
from portfolio.experiments import comparison, simulation
from portfolio.experiments.comparison import Entry
from portfolio.experiments.counterexample import require_sound_bounds
from portfolio.experiments.study.running import run_study
from portfolio.experiments.tuning import walk_forward
from portfolio.experiments.tuning.grid import parse_grid, with_members_read
from portfolio.loading import Source
from portfolio.market.generators import Generator
from portfolio.market.market import Market
from portfolio.runs.plan import read_plan, read_simulation, read_tuning
from portfolio.runs.study import design_study
from portfolio.settings import Paths, Report, Trading, Windows
from portfolio.settings.keywords import OptionsBesideCost, SimulationOptions, TradingOptions, shows_options
from portfolio.settings.trading import MANDATE
from portfolio.strategies.specs import as_strategy


@shows_options
def backtest(
    market: Market | Source,
    strategy: Any = "ons",
    *,
    benchmark: Any = None,
    regret_points: int | None = None,
    switches: int | None = None,
    **terms: Unpack[TradingOptions],
) -> Result:
    """Run one strategy: its text (`"eg:eta=0.1"`), a Strategy, a table of weights, or your own class."""
    entry = as_entry(strategy, trading_of(terms))
    report = Report().override(benchmark=benchmark, regret_points=regret_points, switches=switches)
    return Result.of(comparison.backtest(entry, as_market(market), report))


@shows_options
def compare(
    market: Market | Source,
    strategies: Sequence[Any] | Mapping[str, Any],
    *,
    benchmark: Any = None,
    regret_points: int | None = None,
    switches: int | None = None,
    jobs: int | None = None,
    **terms: Unpack[TradingOptions],
) -> Comparison:
    """Run a list of strategies, or a mapping from names to strategies, beside the benchmarks."""
    trading = trading_of(terms)
    entries = _entries(strategies, trading)
    report = Report().override(benchmark=benchmark, regret_points=regret_points, switches=switches)
    return Comparison.of(comparison.compare(entries, as_market(market), trading, report, jobs))


@shows_options
def compare_config(
    path: Source,
    *,
    strategies: Sequence[str] = (),
    data: Mapping[str, Any] | None = None,
    benchmark: Any = None,
    regret_points: int | None = None,
    switches: int | None = None,
    jobs: int | None = None,
    **terms: Unpack[TradingOptions],
) -> Comparison:
    """Run a TOML config. `strategies`, `data` (options of `load`) and the terms override the file."""
    plan = read_plan(Path(path), list(strategies), data or {}, terms)
    report = plan.report.override(benchmark=benchmark, regret_points=regret_points, switches=switches)
    return Comparison.of(comparison.compare(plan.entries, plan.market, plan.trading, report, jobs))


@shows_options
def study(
    sets: Sequence[Market | Source] | Mapping[str, Market | Source] | Market | Source = (),
    strategies: Sequence[Any] | Mapping[str, Any] = (),
    *,
    config: Source | None = None,
    data: Mapping[str, Any] | None = None,
    cost: Any = None,
    benchmark: Any = None,
    metric: str | Sequence[str] | None = None,
    full: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
    **terms: Unpack[OptionsBesideCost],
) -> Study:
    """Run each strategy on each data set at each `cost`. The arguments override a `config`.

    `data` holds options of `load`. Regret and `versus` are measured if `full`, or if a `metric` needs them.
    """
    named: list[tuple[str | None, Any]]
    if isinstance(sets, Mapping):
        named = [(str(name), source) for name, source in sets.items()]
    elif isinstance(sets, str | os.PathLike):
        named = [(None, sets)]
    elif isinstance(sets, Sequence):
        named = [(None, source) for source in sets]
    else:
        named = [(None, as_market(sets))]
    path = None if config is None else Path(config)
    entries = _entries(strategies, Trading())
    design = design_study(path, named, entries, data or {}, terms, cost, benchmark, metric)
    return Study.of(run_study(design, full, jobs, scheduler))


@shows_options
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
    **terms: Unpack[TradingOptions],
) -> Tuning:
    """Pick from the grid on each training window, and hold the pick over the next test window."""
    rule = as_strategy(strategy)
    parsed = with_members_read(parse_grid(grid), rule)
    trading = trading_of(terms)
    lengths = Windows().override(train=train, test=test)
    report = Report().override(benchmark=benchmark)
    return Tuning.of(
        walk_forward.tune(as_market(market), rule, parsed, trading, lengths, report, jobs, scheduler)
    )


@shows_options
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
    **terms: Unpack[TradingOptions],
) -> Tuning:
    """Rerun the run.toml of a saved tuning. The other arguments override the file."""
    plan, parsed, written = read_tuning(Path(path), list(strategies), grid, data or {}, terms)
    _, rule, trading = plan.entries[0]
    lengths = written.override(train=train, test=test)
    report = plan.report.override(benchmark=benchmark)
    return Tuning.of(walk_forward.tune(plan.market, rule, parsed, trading, lengths, report, jobs, scheduler))


@shows_options
def simulate(
    market: str,
    strategies: Sequence[Any] | Mapping[str, Any],
    *,
    data: Market | Source | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[SimulationOptions],
) -> Simulation:
    """Regret on alternating, random-walk, regimes, bootstrap (of `data`) or adversary markets."""
    mandate = {name: value for name, value in options.items() if name in MANDATE}
    paths = {name: value for name, value in options.items() if name not in MANDATE}
    generator = Generator(market, Paths().override(**paths), None if data is None else as_market(data))
    entries = _entries(strategies, trading_of(mandate))
    return Simulation.of(simulation.simulate(generator, entries, jobs, scheduler))


@shows_options
def simulate_config(
    path: Source,
    *,
    market: str | None = None,
    strategies: Sequence[str] = (),
    data: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Unpack[SimulationOptions],
) -> Simulation:
    """Rerun the run.toml of a saved simulation. The other arguments override the file."""
    generator, entries = read_simulation(Path(path), market, list(strategies), data or {}, options)
    return Simulation.of(simulation.simulate(generator, entries, jobs, scheduler))


def check_strategy(
    strategy: Any, *, periods: int = 80, assets: Sequence[str] = (), signals: Sequence[str] = ()
) -> None:
    """Raise StrategyError, naming the check, unless the strategy conforms and no bound of its own breaks.

    Its weights stay on the simplex in awkward markets, reruns are identical, later prices never change
    earlier weights, inputs are untouched, and stepping by hand or as plain Python agrees with a backtest.
    `assets` and `signals` are the names that the strategy relies on, if it does; their values are made up.
    """
    require_sound_bounds(check_conformance(strategy, periods, assets, signals))


def _entries(strategies: Sequence[Any] | Mapping[str, Any], trading: Trading) -> list[Entry]:
    if isinstance(strategies, Mapping):
        return [as_entry(strategy, trading, str(name)) for name, strategy in strategies.items()]
    listed = [strategies] if isinstance(strategies, str) or hasattr(strategies, "columns") else strategies
    return [as_entry(strategy, trading) for strategy in listed]
