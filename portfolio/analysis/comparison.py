"""Several strategies on one market, beside the benchmarks."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar

import pandas as pd

from portfolio import limits, parallel, progress
from portfolio.analysis import hindsight
from portfolio.analysis.run import Run
from portfolio.engine.trading import Trading
from portfolio.errors import SettingError, suggestion
from portfolio.market.market import Market
from portfolio.market.overview import describe_market
from portfolio.storage import FORMAT_VERSION
from portfolio.strategies import BAH, CRP, BestStock, Strategy

BENCHMARKS = ("bah", "crp", "best-stock", "bcrp")
Member = TypeVar("Member", bound=Run)


class Entry(NamedTuple):
    name: str
    strategy: Strategy
    trading: Trading


class Runs(Generic[Member]):
    """The requested runs in order, then the benchmarks that are not among them."""

    member: type[Member]

    def __init__(
        self,
        requested: Sequence[Member],
        market: Market,
        trading: Trading,
        regret_points: int,
        jobs: int | None = None,
    ) -> None:
        self.market, self.trading, self.requested = trading.market_for(market), trading, len(requested)
        self.regret_points, self.jobs = regret_points, jobs
        best = hindsight.SolvedBCRP(weights=hindsight.best_constant(self.market).weights)
        missing = [
            rule
            for rule in (BAH(), CRP(), BestStock(), best)
            if all(run.name != rule.key for run in requested)
        ]
        benchmarks = parallel.answers(
            lambda rule: self.member(market, rule, trading, rule.key, regret_points=regret_points),
            missing,
            jobs,
        )
        self.runs = [*requested, *benchmarks]

    @classmethod
    def of(
        cls, entries: Sequence[Entry], market: Market, trading: Trading, regret_points: int, jobs: int | None
    ) -> Self:
        """Run the entries, on every core unless `jobs` says otherwise."""
        require_distinct_names(entries)
        for entry in entries:
            entry.trading.market_for(market)  # built here, so that the threads share it

        def run(entry: Entry) -> Member:
            return cls.member(
                market, entry.strategy, entry.trading, entry.name, regret_points=regret_points, jobs=jobs
            )

        with progress.task("Running the strategies"):  # so that the threads' bars have somewhere to show
            return cls(parallel.answers(run, entries, jobs), market, trading, regret_points, jobs)

    def __iter__(self) -> Iterator[Member]:
        return iter(self.runs)

    def __len__(self) -> int:
        return len(self.runs)

    def __getitem__(self, name: str | int) -> Member:
        if isinstance(name, int):
            return self.runs[name]
        by_name = {run.name: run for run in self.runs}
        if name not in by_name:
            raise KeyError(f"There is no result named '{name}'. {suggestion(name, by_name)}")
        return by_name[name]

    def __repr__(self) -> str:
        return self.summary().to_string()

    @property
    def wealth(self) -> pd.DataFrame:
        """A column for each run."""
        return pd.concat([run.wealth for run in self.runs], axis=1)

    @property
    def regret(self) -> pd.DataFrame:
        """A column for each run."""
        return pd.concat([run.regret for run in self.runs], axis=1)

    def summary(self) -> pd.DataFrame:
        """The main figures, a row for each run."""
        columns = ["hindsight", "wealth", "cagr", "volatility", "sharpe", "max_drawdown", "turnover", "costs"]
        table = pd.DataFrame([run.summary() for run in self.runs]).set_index("name")
        return table[[*columns, "regret", "net_regret", "regret_bound"]]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "format_version": FORMAT_VERSION,
            "data": describe_market(self.market),
            "trading": self.trading.options(),
            "results": parallel.answers(lambda run: run.summary(), self.runs, self.jobs),
        }


def require_distinct_names(entries: Sequence[Entry]) -> None:
    limits.require_within(len(entries), limits.RUNS, "strategies", "Use `portfolio tune` for a large grid.")
    if not entries:
        raise SettingError("There is no strategy to run.")
    seen = set()
    for name, strategy, _ in entries:
        if name in seen:
            raise SettingError(f"Two runs are named '{name}'. Remove one, or name them apart in a config.")
        if name in BENCHMARKS and str(strategy) != name:
            raise SettingError(f"The name '{name}' belongs to a benchmark. Give {strategy} another.")
        seen.add(name)
