"""Regret against the horizon, over many paths of a generated market."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio import limits, parallel, progress
from portfolio.analysis.comparison import Entry, require_distinct_names
from portfolio.analysis.run import Run
from portfolio.arrays import Floats, Ints
from portfolio.engine.stepper import Stepper
from portfolio.errors import SettingError
from portfolio.market.generators import Generator
from portfolio.market.market import Market
from portfolio.strategies.base import Strategy

QUANTILES = {"low": 0.1, "median": 0.5, "high": 0.9}
LAWS = {"ln T": np.log, "sqrt T": np.sqrt, "T": np.positive}


class Setup(NamedTuple):
    generator: Generator
    entries: Sequence[Entry]
    horizons: Ints
    seed: int


class Growth(NamedTuple):
    """The law `intercept + slope * law(T)` that fits the median regret best."""

    law: str
    intercept: float
    slope: float

    def at(self, horizons: Ints) -> Floats:
        return self.intercept + self.slope * LAWS.get(self.law, np.zeros_like)(horizons)


class RegretStudy:
    """Each horizon is a prefix of each path, and every strategy meets the same paths."""

    def __init__(
        self,
        generator: Generator,
        entries: Sequence[Entry],
        *,
        paths: int | None = None,
        seed: int = 0,
        jobs: int | None = None,
        scheduler: str | None = None,
    ) -> None:
        require_distinct_names(entries)
        self.paths = (
            paths if paths is not None else {"alternating": 1, "adversary": 4}.get(generator.kind, 20)
        )
        if self.paths < 1 or seed < 0:
            raise SettingError("--paths must be 1 or more, and --seed 0 or more.")
        limits.require_within(self.paths, limits.CANDIDATES, "paths", "Use fewer.")
        self.generator, self.entries, self.seed = generator, entries, seed
        self.horizons = _horizons(generator.periods)
        setup, everyone = Setup(generator, entries, self.horizons, seed), list(range(len(entries)))
        # Strategies share a path's hindsight where they can, and spread over the cores where not.
        groups = [[entry] for entry in everyone] if generator.adaptive or self.paths == 1 else [everyone]
        tasks = [(path, group) for path in range(self.paths) for group in groups]
        self._regret, self._bound = np.empty((2, len(entries), self.paths, len(self.horizons)))
        with progress.task("Paths", len(tasks)) as advance:
            for position, curves in parallel.each_answer(_run_path, setup, tasks, jobs, scheduler):
                path, group = tasks[position]
                self._regret[group, path], self._bound[group, path] = curves[..., 0], curves[..., 1]
                advance(1)

    def __repr__(self) -> str:
        return (
            f"<Simulation: {self.generator.kind}, {self.paths} paths of {self.generator.periods:,} periods>"
        )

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
        return _market(self.generator, self.entries[0].strategy, self.seed, 0).ratios

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        results = []
        for name, table in self.regret.items():
            growth = fit_growth(self.horizons, table["median"].to_numpy())
            results.append({"name": name, "growth": growth and growth._asdict(), **table.to_dict("list")})
        return {
            "market": self.generator.kind,
            "assets": list(self.generator.assets),
            "paths": self.paths,
            "seed": self.seed,
            "quantiles": QUANTILES,
            "horizons": self.horizons.tolist(),
            "results": results,
        }


def fitted_horizons(horizons: Ints) -> Any:
    """The last two decades: growth is about large T."""
    return horizons >= max(horizons[-1] / 100, 10)


def fit_growth(horizons: Ints, regret: Floats) -> Growth | None:
    """Least squares for each law. None with too few horizons, or after ruin."""
    late = fitted_horizons(horizons)
    horizons, regret = horizons[late], regret[late]
    if len(horizons) < 4 or not np.isfinite(regret).all():
        return None
    fits = [
        Growth(name, *map(float, np.polyfit(law(horizons), regret, 1)[::-1])) for name, law in LAWS.items()
    ]
    best = min(fits, key=lambda fit: float(((fit.at(horizons) - regret) ** 2).sum()))
    return (
        best
        if np.diff(best.at(horizons[[0, -1]]))[0] > 1e-6
        else Growth("not growing", float(regret.mean()), 0.0)
    )


def _horizons(periods: int) -> Ints:
    """Ten to a decade, and even, so that the alternating market does not zigzag."""
    steps = 2 * np.round(10 ** (np.arange(3, 91) / 10) / 2).astype(np.int64)
    return np.unique(np.append(steps[steps < periods], periods))


def _market(generator: Generator, strategy: Strategy, seed: int, path: int) -> Market:
    random = np.random.default_rng([seed, path])
    if generator.adaptive:
        stepper = Stepper(strategy, generator.assets)
        ratios = generator.ratios_against(stepper.weights, stepper.step, random)
    else:
        ratios = generator.ratios(random)
    return Market.from_ratios(pd.DataFrame(ratios, columns=generator.assets, copy=False))


def _run_path(setup: Setup, task: tuple[int, list[int]]) -> Floats:
    path, group = task
    entries = [setup.entries[position] for position in group]
    market = _market(setup.generator, entries[0].strategy, setup.seed, path)
    runs = (Run(market, entry.strategy, entry.trading, entry.name, jobs=1) for entry in entries)
    return np.array([run.regret_at(setup.horizons).table[["regret", "regret_bound"]] for run in runs])
