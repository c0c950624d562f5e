"""Several strategies on one market, beside the benchmarks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from portfolio import limits, parallel, progress
from portfolio.analysis.benchmark import Benchmark, make_benchmark
from portfolio.analysis.details import details
from portfolio.analysis.result import Result, from_first_dates, run
from portfolio.analysis.versus import Contest
from portfolio.engine.simulator import traded_market
from portfolio.errors import SettingError, suggestion
from portfolio.market.market import Market
from portfolio.market.overview import describe_market
from portfolio.settings import Report, Trading
from portfolio.storage import FORMAT_VERSION, Folder
from portfolio.strategies import BAH, CRP, BestStock, Strategy
from portfolio.strategies.baselines.hindsight import Comparator

if TYPE_CHECKING:
    from matplotlib.figure import Figure

BENCHMARKS = (BAH(), CRP(), BestStock(), Comparator())


class Entry(NamedTuple):
    name: str
    strategy: Strategy
    trading: Trading


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The requested results in order, then the missing benchmarks. Index it by name or position."""

    results: tuple[Result, ...]
    requested: int
    market: Market
    trading: Trading
    regret_points: int
    jobs: int | None
    benchmark: Benchmark

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, name: str | int) -> Result:
        if isinstance(name, int):
            return self.results[name]
        by_name = {result.name: result for result in self}
        if name not in by_name:
            raise KeyError(f"There is no result named '{name}'. {suggestion(name, by_name)}")
        return by_name[name]

    def __repr__(self) -> str:
        return self.summary().to_string()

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
        summaries = [self[0].summary()]  # alone, so that the threads share its bootstrap and comparator
        return {
            "format_version": FORMAT_VERSION,
            "data": describe_market(self.market),
            "trading": self.trading.described(),
            "benchmark": self.benchmark.summary(),
            "results": summaries + parallel.answers(Result.summary, self.results[1:], self.jobs),
        }

    def details(self) -> dict[str, Any]:
        """The report's further figures: rolling excess, years, contributions, costs and other days."""
        return details(self)

    def plot(
        self, chart: str = "wealth", *, only: Sequence[str] = (), benchmark: str | None = None
    ) -> Figure:
        """Draw wealth, relative, rolling, drawdown, contributions, cost, value, regret or weights."""
        from portfolio.report import plotting

        return plotting.plot_comparison(self, chart, only, benchmark)

    def save(self, folder: Folder = None) -> Path:
        """Write a run folder, by default a new one under results/."""
        from portfolio.report import saving

        return saving.save_comparison(self, folder)


def compare(
    entries: Sequence[Entry],
    market: Market,
    trading: Trading,
    report: Report,
    jobs: int | None,
) -> Comparison:
    """Run the entries, on every core unless `jobs` says otherwise."""
    require_distinct_names(entries)
    strategies = [entry.strategy for entry in entries]

    def run_entry(entry: Entry) -> Result:
        terms = from_first_dates(entry.trading, market, strategies)
        return replace(run(market, entry.strategy, terms, entry.name, jobs=jobs), switches=report.switches)

    for entry in entries:
        traded_market(market, entry.trading)  # built here, so that the threads share it
    with progress.task("Running the strategies"):  # so that the threads' bars have somewhere to show
        shared = from_first_dates(trading, market, strategies)
        chosen = report.benchmark and make_benchmark(report.benchmark, market, shared)  # it may be refused
        results = parallel.answers(run_entry, entries, jobs)
        return beside_benchmarks(results, market, shared, report.regret_points, jobs, chosen)


def beside_benchmarks(
    results: Sequence[Result],
    market: Market,
    trading: Trading,
    regret_points: int,
    jobs: int | None = None,
    benchmark: Benchmark | None = None,
) -> Comparison:
    names = {result.name for result in results}
    missing = [strategy for strategy in BENCHMARKS if strategy.key not in names]
    added = parallel.answers(lambda rule: run(market, rule, trading), missing, jobs)
    contest = Contest.of(benchmark or make_benchmark(None, market, trading), results, added)
    benchmark = contest.benchmark
    if benchmark.result and benchmark.result not in (*results, *added):
        added.insert(0, benchmark.result)
    alike: dict[str, Any] = {
        "contest": contest,
        "regret_points": regret_points,
        "switches": results[0].switches,
    }
    rows = {each: replace(each, **alike) for each in (*results, *added)}
    benchmark = replace(benchmark, result=benchmark.result and rows[benchmark.result])
    traded = traded_market(market, trading)
    return Comparison(tuple(rows.values()), len(results), traded, trading, regret_points, jobs, benchmark)


def require_distinct_names(entries: Sequence[Entry]) -> None:
    limits.require_within(len(entries), limits.RUNS, "strategies", "Use `portfolio tune` for a large grid.")
    if not entries:
        raise SettingError("There is no strategy to run.")
    seen, reserved = set(), {strategy.key for strategy in BENCHMARKS}
    for name, strategy, _ in entries:
        if name in seen:
            raise SettingError(f"Two runs are named '{name}'. Remove one, or name them apart in a config.")
        if name in reserved and str(strategy) != name:
            raise SettingError(f"The name '{name}' belongs to a benchmark. Give {strategy} another.")
        seen.add(name)
