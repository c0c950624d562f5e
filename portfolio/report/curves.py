"""What the figures are drawn from: the same for runs in memory and for a saved folder."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from portfolio.analysis.track_record import TrackRecord
from portfolio.errors import DataError, SettingError, suggestion
from portfolio.experiments.comparison import ComparisonResult
from portfolio.market import closes
from portfolio.messages import Flag
from portfolio.report.charts.looks import Look, looks_of
from portfolio.report.names import short
from portfolio.runs.files import inert
from portfolio.runs.reading import SavedRun
from portfolio.settings.values import spell_moment


class Span(NamedTuple):
    """The dates to draw, as a user wrote them. Both are inclusive."""

    start: str | None = None
    end: str | None = None

    @classmethod
    def of(cls, start: object, end: object) -> Span:
        """From text, years or dates."""
        return cls(*(None if moment is None else spell_moment(moment) for moment in (start, end)))

    def require_whole(self, chart: str) -> None:
        if self != WHOLE:
            raise SettingError(
                t"The {chart} chart is of the whole run. Leave out {Flag('--start')} and {Flag('--end')}."
            )


WHOLE = Span()


@dataclass(frozen=True)
class Curves:
    names: list[str]  # those to draw
    requested: list[str]
    hindsight: set[str]
    log_wealth: pd.DataFrame  # a column for every result, drawn or not, and for a price benchmark
    regret: Callable[[str], pd.DataFrame]
    weights: Callable[[str], pd.DataFrame]
    accounts: Sequence[str] = ()  # the results that have one
    money: Callable[[str], pd.DataFrame] = lambda _: pd.DataFrame()  # their `value` or `deposited`
    benchmark: str = "crp"
    benchmark_is_prices: bool = False
    periods_per_year: float | None = None
    details: Callable[[], dict[str, Any]] = dict
    span: Span = WHOLE

    @classmethod
    def of(cls, comparison: ComparisonResult[Any]) -> Curves:
        by_name = {result.name: result for result in comparison}
        accounts = [result.name for result in comparison if result.trading.capital is not None]
        benchmark = comparison.benchmark
        log_wealth = comparison.log_wealth
        if benchmark.run is None:
            log_wealth = log_wealth.join(benchmark.log_wealth, how="outer")
        ends = {name: TrackRecord.of(by_name[name].run).market.index[-1] for name in accounts}
        return cls(
            names=list(by_name),
            requested=list(by_name)[: comparison.requested],
            hindsight={result.name for result in comparison if result.strategy.hindsight},
            log_wealth=_ended(log_wealth, ends),
            regret=lambda name: by_name[name].regret_table,
            weights=lambda name: by_name[name].weights,
            accounts=accounts,
            money=lambda kind: pd.DataFrame({name: getattr(by_name[name], kind) for name in accounts}),
            benchmark=benchmark.name,
            benchmark_is_prices=benchmark.run is None,
            periods_per_year=comparison.market.periods_per_year,
            details=comparison.details,
        )

    @classmethod
    def saved_in(cls, folder: Path) -> Curves:
        saved = SavedRun.open(folder)
        summary = saved.summary

        def regret(name: str) -> pd.DataFrame:
            table = saved.table("regret.csv", text="name")
            return table[table.pop("name") == inert(name)].dropna(axis=1, how="all")

        def details() -> dict[str, Any]:
            if "details" not in summary:
                raise DataError(
                    f"{folder} was saved by an earlier release, without the figures for this chart. "
                    f"Run `{saved.rerun}`, and plot the new folder."
                )
            return dict(summary["details"])

        with saved.checked():
            results = {str(result["name"]): result for result in summary["results"]}
            names = list(results)
            files = {name: Path(summary["weights_files"][name]).name for name in names}
            accounts = [name for name in names if results[name].get("account")]
            ends = {name: saved.close(until) for name in accounts if (until := results[name].get("until"))}
            benchmark = str(summary["benchmark"]["name"]) if "benchmark" in summary else "crp"
            log_wealth = saved.columns("log_wealth.csv", names)
            if benchmark not in names:
                log_wealth = log_wealth.join(saved.columns("benchmark_log_wealth.csv", [benchmark]))
            return cls(
                names=names,
                requested=names[: summary["requested"]],
                hindsight={name for name in names if results[name]["hindsight"]},
                log_wealth=_ended(log_wealth, ends),
                regret=regret,
                weights=lambda name: saved.table(f"weights/{files[name]}"),
                accounts=accounts,
                money=lambda kind: saved.columns(f"{kind}.csv", accounts),
                benchmark=benchmark,
                benchmark_is_prices=benchmark not in names,
                periods_per_year=summary["data"]["periods_per_year"],
                details=details,
            )

    def only(self, names: Sequence[str]) -> Curves:
        for name in names:
            if name not in self.names:
                raise SettingError(f"There is no result named '{name}'. {suggestion(name, self.names)}")
        return replace(self, names=list(names), requested=list(names)) if names else self

    @property
    def with_prices(self) -> list[str]:
        """The results to draw, and the benchmark if it is a price series."""
        return [*self.names, self.benchmark] if self.benchmark_is_prices else self.names

    @property
    def beside_benchmark(self) -> list[str]:
        """The requested results and the benchmark: for charts that more lines would crowd."""
        return [name for name in self.with_prices if name in self.requested or name == self.benchmark]

    @cached_property
    def looks(self) -> dict[str, Look]:
        return looks_of(list(self.log_wealth.columns), self.hindsight, self.benchmark)

    def label(self, name: str, line: pd.Series) -> str:
        """For a legend, with the reason why the line stops early, if it does."""
        label = short(name)
        if name in self.hindsight and name != "hindsight":
            label += " (hindsight)"
        log_wealth = self.log_wealth[name]
        if np.isnan(line.iloc[-1]) and log_wealth.min() == -np.inf:
            label += " (ruined)"
        elif np.isnan(log_wealth.iloc[-1]):
            label += " (ran dry)"
        return label

    def known(self, name: str) -> str:
        if name not in self.log_wealth.columns:
            raise SettingError(
                f"There is no result named '{name}'. {suggestion(name, self.log_wealth.columns)}"
            )
        return name

    def between(self, span: Span) -> Curves:
        return replace(self, span=span)

    def in_span(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.iloc[slice(*closes.span(table.index, *self.span))]


def _ended(log_wealth: pd.DataFrame, ends: Mapping[str, Any]) -> pd.DataFrame:
    """Blank after each account's last close, so that the line of one that ran dry stops there."""
    for name, end in ends.items():
        log_wealth[name] = log_wealth[name].where(log_wealth.index <= end)
    return log_wealth
