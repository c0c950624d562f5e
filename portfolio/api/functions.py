"""One function for each command. Trading terms are written as on the command line."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict, Unpack

from portfolio.analysis.comparison import Entry
from portfolio.analysis.orders import Orders, plan_orders
from portfolio.analysis.regret import DEFAULT_POINTS
from portfolio.analysis.tuning.grid import parse_grid
from portfolio.api.results import Comparison, Result, Simulation, Tuning
from portfolio.engine.trading import Trading
from portfolio.errors import SettingError
from portfolio.loading import Source, load
from portfolio.market.generators import Generator
from portfolio.market.market import Market
from portfolio.strategies.specs import as_strategy


class Terms(TypedDict, total=False):
    cost: str | float | None
    rebalance: str | int | None
    lag: int | None
    band: str | float | None
    delisted: str | None
    cash: str | float | None
    risk_free: str | float | None


def backtest(
    market: Market | Source,
    strategy: Any = "ons",
    *,
    regret_points: int = DEFAULT_POINTS,
    **terms: Unpack[Terms],
) -> Result:
    """Run one strategy: its text (`"eg:eta=0.1"`), a Strategy, or your own class or object."""
    name, rule, trading = _entry(strategy, Trading().override(**terms))
    return Result(_market(market), rule, trading, name, regret_points=regret_points)


def compare(
    market: Market | Source,
    strategies: Sequence[Any] | Mapping[str, Any],
    *,
    regret_points: int = DEFAULT_POINTS,
    jobs: int | None = None,
    **terms: Unpack[Terms],
) -> Comparison:
    """Run a list of strategies, or a mapping from names to strategies, beside the benchmarks."""
    trading = Trading().override(**terms)
    entries = _entries(strategies, trading)
    return Comparison.of(entries, _market(market), trading, regret_points, jobs)


def compare_config(
    path: Source,
    *,
    strategies: Sequence[str] = (),
    data: Mapping[str, Any] | None = None,
    regret_points: int | None = None,
    jobs: int | None = None,
    **terms: Unpack[Terms],
) -> Comparison:
    """Run a TOML config. `strategies`, `data` (options of `load`) and the terms override the file."""
    from portfolio.config.plan import read_plan

    plan = read_plan(Path(path), list(strategies), data or {}, terms)
    points = next(given for given in (regret_points, plan.regret_points, DEFAULT_POINTS) if given is not None)
    return Comparison.of(plan.entries, plan.market, plan.trading, points, jobs)


def tune(
    market: Market | Source,
    strategy: Any,
    grid: Mapping[str, Any] | Sequence[str],
    *,
    train: str | int = "3y",
    test: str | int = "1y",
    jobs: int | None = None,
    scheduler: str | None = None,
    **terms: Unpack[Terms],
) -> Tuning:
    """Pick from the grid on each training window, and hold the pick over the next test window."""
    asked = as_strategy(strategy), parse_grid(grid), Trading().override(**terms)
    return Tuning(_market(market), *asked, train=train, test=test, jobs=jobs, scheduler=scheduler)


def simulate(
    market: str,
    strategies: Sequence[Any] | Mapping[str, Any],
    *,
    periods: int = 10_000,
    paths: int | None = None,
    seed: int = 0,
    n_assets: int | None = None,
    volatility: float = Generator.volatility,
    correlation: float = Generator.correlation,
    block: int | None = None,
    data: Market | Source | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Simulation:
    """Regret on alternating, random-walk, regimes, bootstrap (of `data`) or adversary markets."""
    source = None if data is None else _market(data)
    generator = Generator(market, periods, n_assets, volatility, correlation, block, source)
    entries = _entries(strategies, Trading())
    return Simulation(generator, entries, paths=paths, seed=seed, jobs=jobs, scheduler=scheduler)


def orders(
    market: Market | Source,
    strategy: Any,
    holdings: Mapping[str, float] | Source | None = None,
    *,
    deposit: float = 0.0,
    whole_shares: bool = False,
    **terms: Unpack[Terms],
) -> Orders:
    """The trades from `holdings` (shares by asset, or a file of them) to the strategy's next weights."""
    if isinstance(holdings, str | os.PathLike):
        from portfolio.data.files import read_holdings

        holdings = read_holdings(Path(holdings))
    held = {} if holdings is None else dict(holdings)
    return plan_orders(
        _market(market), as_strategy(strategy), held, Trading().override(**terms), deposit, whole_shares
    )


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
    as_typed = isinstance(strategy, str) and ":" in strategy and ".py" not in strategy  # a path is no name
    return Entry(name or (strategy.strip() if as_typed else str(rule)), rule, trading)


def _entries(strategies: Sequence[Any] | Mapping[str, Any], trading: Trading) -> list[Entry]:
    if isinstance(strategies, Mapping):
        return [_entry(strategy, trading, str(name)) for name, strategy in strategies.items()]
    listed = [strategies] if isinstance(strategies, str) else strategies
    return [_entry(strategy, trading) for strategy in listed]
