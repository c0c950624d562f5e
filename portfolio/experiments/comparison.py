"""Several strategies on one market, beside the benchmarks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import pandas as pd

from portfolio import limits, parallel, progress
from portfolio.analysis.benchmark import Benchmark, make_benchmark
from portfolio.analysis.copies import copied
from portfolio.analysis.evaluation import Evaluation
from portfolio.analysis.versus import Standings
from portfolio.engine.run import Run, from_first_dates, run
from portfolio.engine.starting import traded_market
from portfolio.errors import SettingError, suggestion
from portfolio.experiments import workload
from portfolio.experiments.details import details
from portfolio.market.market import Market
from portfolio.market.overview import describe_market
from portfolio.settings import Report, Trading
from portfolio.settings.values import Reference
from portfolio.storage import FORMAT_VERSION
from portfolio.strategies import BAH, BCRP, CRP, BestStock, Strategy

BENCHMARKS = (BAH(), CRP(), BestStock(), BCRP(by_cvxpy=False))


class Entry(NamedTuple):
    name: str
    strategy: Strategy
    trading: Trading


@dataclass(frozen=True, eq=False, repr=False)
class ComparisonResult[Row: Evaluation]:
    results: tuple[Row, ...]  # those that were requested, then the missing benchmarks
    jobs: int | None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, name: str | int) -> Row:
        if isinstance(name, int):
            return self.results[name]
        by_name = {result.name: result for result in self}
        if name not in by_name:
            raise KeyError(f"There is no result named '{name}'. {suggestion(name, by_name)}")
        return by_name[name]

    def __repr__(self) -> str:
        return self.summary().to_string()

    @property
    def requested(self) -> int:
        return len(self[0].standings.asked)

    @property
    def trading(self) -> Trading:
        """The terms that the results have in common."""
        return self[0].standings.trading

    @property
    def market(self) -> Market:
        return traded_market(self[0].standings.market, self.trading)

    @property
    def benchmark(self) -> Benchmark:
        return self[0].benchmark

    @property
    def log_wealth(self) -> pd.DataFrame:
        """A column for each result."""
        return pd.concat([result.log_wealth for result in self], axis=1, sort=True)

    @property
    def wealth(self) -> pd.DataFrame:
        """A column for each result."""
        return pd.concat([result.wealth for result in self], axis=1, sort=True)

    @property
    def regret(self) -> pd.DataFrame:
        """A column for each result."""
        return pd.concat([result.regret for result in self], axis=1, sort=True)

    def summary(self) -> pd.DataFrame:
        """The main figures, a row for each result."""
        columns = ["hindsight", "wealth", "cagr", "volatility", "sharpe", "max_drawdown", "turnover", "costs"]
        table = pd.DataFrame([result.summary() for result in self]).set_index("name")
        return table[[*columns, "regret", "net_regret", "regret_bound"]]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints, less the `details`."""
        return {
            "format_version": FORMAT_VERSION,
            "data": describe_market(self.market),
            "trading": self.trading.described(),
            "benchmark": self.benchmark.summary(),
            "results": summarise_all(Evaluation.summary, self.results, self.jobs),
        }

    def details(self) -> dict[str, Any]:
        """The report's further figures: rolling excess, years, contributions, costs and other days."""
        return copied(self._details)

    @cached_property
    def _details(self) -> dict[str, Any]:
        runs = [result.run for result in self]
        return details(runs, self.requested, self.benchmark, self.market.periods_per_year, self.jobs)


def backtest(entry: Entry, market: Market, report: Report) -> Evaluation:
    """One strategy alone. The default benchmark is run only if a figure needs it."""
    shared, named = common_ground([entry], market, entry.trading, report.benchmark)
    finished = run(market, entry.strategy, shared, entry.name)
    return Evaluation(finished, Standings(market, shared, named, (finished,)), report)


def compare(
    entries: Sequence[Entry], market: Market, trading: Trading, report: Report, jobs: int | None
) -> ComparisonResult[Evaluation]:
    """Run the entries, on every core unless `jobs` says otherwise."""
    require_distinct_names(entries)

    def run_entry(entry: Entry) -> Run:
        terms = starting_together(entries, market, entry.trading)
        return run(market, entry.strategy, terms, entry.name, jobs=jobs)

    for entry in entries:
        traded_market(market, entry.trading)  # built here, so that the threads share it
    with progress.task("Running the strategies"):  # so that the threads' bars have somewhere to show
        with workload.suited_to(market, [entry.strategy for entry in entries], trading):
            shared, named = common_ground(entries, market, trading, report.benchmark)
            runs = parallel.answers(run_entry, entries, jobs)
        return beside_benchmarks(Standings(market, shared, named, tuple(runs)), report, jobs)


def starting_together(entries: Sequence[Entry], market: Market, trading: Trading) -> Trading:
    return from_first_dates(trading, market, [entry.strategy for entry in entries])


def common_ground(
    entries: Sequence[Entry], market: Market, trading: Trading, benchmark: Reference | None
) -> tuple[Trading, Benchmark | None]:
    """The terms that the entries share, and the named benchmark on those terms. It may be refused."""
    shared = starting_together(entries, market, trading)
    return shared, None if benchmark is None else make_benchmark(benchmark, market, shared)


def beside_benchmarks(
    standings: Standings, report: Report, jobs: int | None = None
) -> ComparisonResult[Evaluation]:
    """The runs that were asked for, then a benchmark that is a strategy, then the missing `BENCHMARKS`."""
    names = {asked.name for asked in standings.asked}
    missing = [strategy for strategy in BENCHMARKS if strategy.key not in names]
    added = parallel.answers(lambda rule: run(standings.market, rule, standings.trading), missing, jobs)
    standings = replace(standings, added=tuple(added))
    runs = [*standings.asked, *added]
    if (benchmark := standings.benchmark.run) and benchmark not in runs:
        runs.insert(len(standings.asked), benchmark)
    return ComparisonResult(tuple(Evaluation(each, standings, report) for each in runs), jobs)


def summarise_all[Summary](
    summarise: Callable[[Evaluation], Summary], results: Sequence[Evaluation], jobs: int | None
) -> list[Summary]:
    """The first goes alone, so that the threads share its benchmark, bootstrap and comparator."""
    return [summarise(results[0]), *parallel.answers(summarise, results[1:], jobs)]


def require_distinct_names(entries: Sequence[Entry]) -> None:
    limits.require_within(len(entries), limits.RUNS, "strategies", "Use `portfolio tune` for a large grid.")
    if not entries:
        raise SettingError("There is no strategy to run.")
    seen = set()
    reserved = {strategy.key for strategy in BENCHMARKS}
    for name, strategy, _ in entries:
        if name in seen:
            raise SettingError(f"Two runs are named '{name}'. Remove one, or name them apart in a config.")
        if name in reserved and str(strategy) != name:
            raise SettingError(f"The name '{name}' belongs to a benchmark. Give {strategy} another.")
        seen.add(name)
