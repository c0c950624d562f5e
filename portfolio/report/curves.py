"""What the figures are drawn from: the same for runs in memory and for a saved folder."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from portfolio.analysis.details import log_wealth_with_benchmark
from portfolio.errors import DataError, SettingError, suggestion
from portfolio.experiments.comparison import Comparison
from portfolio.report.csv_files import inert
from portfolio.report.summaries import read_summary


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

    @classmethod
    def of(cls, comparison: Comparison) -> Curves:
        by_name = {result.name: result for result in comparison}
        accounts = [result.name for result in comparison if result.trading.capital is not None]
        return cls(
            list(by_name),
            list(by_name)[: comparison.requested],
            {result.name for result in comparison if result.strategy.hindsight},
            log_wealth_with_benchmark(comparison),
            lambda name: by_name[name].regret_table,
            lambda name: by_name[name].weights,
            accounts,
            lambda kind: pd.DataFrame({name: getattr(by_name[name], kind) for name in accounts}),
            comparison.benchmark.name,
            comparison.benchmark.result is None,
            comparison.market.periods_per_year,
            comparison.details,
        )

    @classmethod
    def saved_in(cls, folder: Path) -> Curves:
        summary = read_summary(folder)
        try:
            results, files, dated = (
                summary["results"],
                summary["weights_files"],
                bool(summary["data"]["start"]),
            )
            names = [str(result["name"]) for result in results]
            hindsight = {result["name"] for result in results if result["hindsight"]}
            files = {name: folder / "weights" / Path(files[name]).name for name in names}
            accounts = [str(result["name"]) for result in results if result.get("account")]
            requested = names[: summary["requested"]]
            benchmark = str(summary["benchmark"]["name"]) if "benchmark" in summary else "crp"
            periods_per_year = summary["data"]["periods_per_year"]
            end = pd.Timestamp(summary["data"]["end"]) if dated else summary["data"]["periods"]
        except ValueError, LookupError, TypeError:
            raise DataError(
                f"{folder / 'summary.json'} is damaged, or is not from backtest or compare."
            ) from None

        def whole(path: Path, text: str | None = None) -> pd.DataFrame:
            table = read_table(path, dated, text)
            if table.index[-1] != end or not _ends_a_line(path):
                raise DataError(f"{path} is cut short. Run `portfolio compare {folder / 'run.toml'}` again.")
            return table

        def regret(name: str) -> pd.DataFrame:
            table = whole(folder / "regret.csv", text="name")
            return table[table.pop("name") == inert(name)].dropna(axis=1, how="all")

        def by_result(kind: str, columns: list[str]) -> pd.DataFrame:
            path = folder / f"{kind}.csv"
            table = whole(path)
            if table.shape[1] != len(columns):
                raise DataError(f"{path} does not have a column for each result.")
            return table.set_axis(columns, axis=1)

        def details() -> dict[str, Any]:
            if "details" not in summary:
                raise DataError(
                    f"{folder} was saved by an earlier release, without the figures for this chart. "
                    f"Run `portfolio compare {folder / 'run.toml'}`, and plot the new folder."
                )
            return dict(summary["details"])

        log_wealth = by_result("log_wealth", names)
        if benchmark not in names:
            log_wealth = log_wealth.join(by_result("benchmark_log_wealth", [benchmark]))
        return cls(
            names,
            requested,
            hindsight,
            log_wealth,
            regret,
            lambda name: whole(files[name]),
            accounts,
            lambda kind: by_result(kind, accounts),
            benchmark,
            benchmark not in names,
            periods_per_year,
            details,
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

    def require(self, name: str) -> None:
        if name not in self.log_wealth.columns:
            raise SettingError(
                f"There is no result named '{name}'. {suggestion(name, self.log_wealth.columns)}"
            )


def _ends_a_line(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(-1, os.SEEK_END)
        return file.read() == b"\n"


def read_table(path: Path, dated: bool, text: str | None = None) -> pd.DataFrame:
    try:
        # Names are text, even `NA`, `1`, or an asset that is called `date` like the first column.
        header = pd.read_csv(path, header=None, nrows=1, dtype=str, na_filter=False).iloc[0].tolist()
        table = pd.read_csv(
            path, index_col=0, dtype={text: str} if text else None, keep_default_na=False, na_values=[""]
        ).set_axis(header[1:], axis=1)
        table = table.astype({column: float for column in table.columns if column != text})
        table.index = pd.to_datetime(table.index, format="ISO8601") if dated else table.index.astype(int)
        if table.empty or (text and text not in table.columns):
            raise ValueError("rows or columns are missing")
    except (OSError, ValueError) as error:
        raise DataError(t"{path} is missing or damaged: {error}") from None
    return table.rename(columns=lambda name: name[1:] if inert(name[1:]) == name else name)
