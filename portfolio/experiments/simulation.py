"""Regret against the horizon, over many paths of a generated market."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio import limits, parallel, progress
from portfolio.analysis.regret import regret_at
from portfolio.arrays import Floats, Ints
from portfolio.engine.run import Run, run
from portfolio.engine.stepper import Stepper
from portfolio.errors import SettingError
from portfolio.experiments.comparison import Entry, require_distinct_names
from portfolio.experiments.growth_law import fit_growth
from portfolio.market.generators import Generator
from portfolio.market.market import Market
from portfolio.settings.trading import MANDATE
from portfolio.storage import FORMAT_VERSION

QUANTILES = {"low": 0.1, "median": 0.5, "high": 0.9}


class Setup(NamedTuple):
    generator: Generator
    entries: Sequence[Entry]
    horizons: Ints


def simulate(
    generator: Generator, entries: Sequence[Entry], jobs: int | None, scheduler: str | None
) -> SimulationResult:
    """Each horizon is a prefix of each path, and every strategy meets the same paths."""
    require_distinct_names(entries)
    for entry in entries:
        if entry.strategy.needs_cash:
            raise SettingError(
                f"{entry.name} needs the cash asset, which a simulated market lacks. Backtest it instead."
            )
    paths = generator.settings.paths or {"alternating": 1, "adversary": 4}.get(generator.kind, 20)
    limits.require_within(paths, limits.CANDIDATES, "paths", "Use fewer.")
    horizons = _horizons(generator.settings.periods)
    everyone = list(range(len(entries)))
    # Strategies share a path's hindsight where they can, and spread over the cores where not.
    groups = [[entry] for entry in everyone] if generator.adaptive or paths == 1 else [everyone]
    tasks = [(path, group) for path in range(paths) for group in groups]
    regrets, bounds = np.empty((2, len(entries), paths, len(horizons)))
    setup = Setup(generator, entries, horizons)
    with progress.task("Paths", len(tasks)) as advance:
        for position, curves in parallel.each_answer(_run_path, setup, tasks, jobs, scheduler):
            path, group = tasks[position]
            regrets[group, path] = curves[..., 0]
            bounds[group, path] = curves[..., 1]
            advance(1)
    return SimulationResult(generator, tuple(entries), paths, tuple(horizons.tolist()), regrets, bounds)


@dataclass(frozen=True, eq=False, repr=False)
class SimulationResult:
    generator: Generator
    entries: tuple[Entry, ...]
    paths: int
    horizons: tuple[int, ...]
    _regret: Floats  # strategies x paths x horizons
    _bound: Floats

    def __repr__(self) -> str:
        return f"<Simulation: {self.generator.kind}, {self.paths} paths of {self.horizons[-1]:,} periods>"

    @property
    def regret(self) -> dict[str, pd.DataFrame]:
        """By strategy: quantiles of regret at each horizon, and the median bound if every path has one."""
        tables = {}
        for entry, regret, bound in zip(self.entries, self._regret, self._bound, strict=True):
            # Observed values, with no interpolation, because ruin makes regret infinite.
            columns = {
                name: np.quantile(regret, level, axis=0, method="nearest")
                for name, level in QUANTILES.items()
            }
            columns["regret_bound"] = np.median(bound, axis=0)
            tables[entry.name] = pd.DataFrame(columns, index=pd.Index(self.horizons, name="periods"))
        return tables

    def first_path(self) -> pd.DataFrame:
        """The ratios of the first path; for the adversary, as played against the first strategy."""
        return _market(self.generator, self.entries[0], 0).ratios

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        results = []
        random = self.generator.kind != "alternating"
        n_assets = len(self.generator.assets)
        for (name, table), regret in zip(self.regret.items(), self._regret, strict=True):
            bound = table["regret_bound"].to_numpy()
            growth = fit_growth(np.array(self.horizons), regret, bound, n_assets, random=random)
            results.append({"name": name, "growth": growth and growth._asdict(), **table.to_dict("list")})
        return {
            "format_version": FORMAT_VERSION,
            "kind": "simulate",
            "market": self.generator.kind,
            "assets": list(self.generator.assets),
            "paths": self.paths,
            "seed": self.generator.settings.seed,
            "trading": self.entries[0].trading.described(),
            "quantiles": dict(QUANTILES),
            "horizons": list(self.horizons),
            "results": results,
        }


def _horizons(periods: int) -> Ints:
    """Ten to a decade, and even, so that the alternating market does not zigzag."""
    steps = 2 * np.round(10 ** (np.arange(3, 91) / 10) / 2).astype(np.int64)
    return np.unique(np.append(steps[steps < periods], periods))


def _market(generator: Generator, entry: Entry, path: int) -> Market:
    random = np.random.default_rng([generator.settings.seed, path])
    if generator.adaptive:
        mandate = {name: value for name, value in entry.trading.spelled().items() if name in MANDATE}
        mandate["groups"] = entry.trading.groups
        stepper = Stepper(entry.strategy, generator.assets, **mandate)
        ratios = generator.ratios_against(stepper.weights, stepper.step, random)
    else:
        ratios = generator.ratios(random)
    return Market.generated(pd.DataFrame(ratios, columns=generator.assets, copy=False))


def _run_path(setup: Setup, task: tuple[int, list[int]]) -> Floats:
    path, group = task
    entries = [setup.entries[position] for position in group]
    market = _market(setup.generator, entries[0], path)
    runs = (run(market, entry.strategy, entry.trading, entry.name, jobs=1) for entry in entries)
    return np.array([_curves(finished, setup.horizons) for finished in runs])


def _curves(finished: Run, horizons: Ints) -> Floats:
    """Regret and its bound. A cap on turnover acts in the ledger, where only net regret shows it."""
    table = regret_at(finished, horizons).table
    if finished.trading.max_turnover is not None:
        return np.column_stack([table["net_regret"], np.full(len(table), np.nan)])
    return table[["regret", "regret_bound"]].to_numpy()
