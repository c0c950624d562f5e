"""What a study is asked to run, and what it found."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from portfolio.analysis.benchmark import Benchmark
from portfolio.errors import listing
from portfolio.experiments.comparison import Entry
from portfolio.experiments.study.figures import METRICS
from portfolio.experiments.study.table import Table
from portfolio.market.market import Market
from portfolio.market.overview import describe_market
from portfolio.settings import Trading
from portfolio.settings.values import Reference
from portfolio.storage import FORMAT_VERSION, Folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class DataSet(NamedTuple):
    name: str
    market: Market
    benchmark: Reference | None


class Design(NamedTuple):
    """What every task needs; it travels to a cluster once."""

    sets: Sequence[DataSet]
    entries: Sequence[Entry]
    costs: Sequence[float]
    trading: Trading
    metric: str


def spell_cost(cost: float) -> str:
    return str(Trading.declared()["cost"].value.spell(cost))


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    design: Design
    full: bool  # whether the rows have regret, `versus` and the account
    rows: list[dict[str, Any]]
    failures: list[dict[str, str]]
    benchmarks: dict[str, Benchmark]  # by data set, where one was named

    def __repr__(self) -> str:
        return self.text()

    @property
    def notes(self) -> list[str]:
        """What failed, and what else a reader of the table should know. Each is said once for all costs."""
        failed: dict[tuple[str, str, str], list[str]] = {}
        for failure in self.failures:
            failed.setdefault((failure["name"], failure["data"], failure["error"]), []).append(
                failure["cost"]
            )
        notes = [
            f"{name} failed on {data} at {listing(costs)}: {error}"
            for (name, data, error), costs in failed.items()
        ]
        notes += [
            f"{row['name']} on {row['data']}: {note}" for row in self.rows for note in row.get("notes", ())
        ]
        table, metric = self.table(), self.design.metric
        for data in self.design.sets:
            is_undated, part = data.market.periods_per_year is None, METRICS[metric].part
            if table[data.name].isna().all(axis=None):
                notes.append(f"No strategy has a {metric} on {data.name}.")
                if is_undated and part != "regret":
                    notes.append(f"{data.name} has no dates, so annual figures need --periods-per-year.")
            elif is_undated and part == "versus":
                notes.append(f"{data.name} has no dates, so its rates are for a period, not a year.")
        return list(dict.fromkeys(notes))

    def table(self, metric: str | None = None) -> pd.DataFrame:
        """A row for each strategy, and a column for each data set and cost. NaN where there is no figure."""
        return Table.of(self.to_dict(), metric).values

    def mean_rank(self, metric: str | None = None) -> pd.Series:
        return Table.of(self.to_dict(), metric).mean_rank

    def text(self, format: str = "markdown", metric: str | None = None) -> str:
        """The table as markdown, latex or csv."""
        from portfolio.report import study_tables

        return study_tables.as_text(Table.of(self.to_dict(), metric), format)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        design = self.design
        summary = {
            "format_version": FORMAT_VERSION,
            "kind": "study",
            "metric": design.metric,
            "full": self.full,
            "data": [{"name": data.name, **describe_market(data.market)} for data in design.sets],
            "strategies": [entry.name for entry in design.entries],
            "costs": [spell_cost(cost) for cost in design.costs],
            "trading": {key: value for key, value in design.trading.described().items() if key != "cost"},
            "rows": self.rows,
            "failures": self.failures,
        }
        return summary | {"mean_rank": Table.of(summary).mean_rank.to_dict()}

    def plot(self, metric: str | None = None) -> Figure:
        """Draw the table, shaded by rank."""
        from portfolio.report import plotting

        return plotting.plot_study(self, metric)

    def save(self, folder: Folder = None) -> Path:
        """Write a study's folder, by default a new one under results/."""
        from portfolio.report import study_folder

        return study_folder.save_study(self, folder)
