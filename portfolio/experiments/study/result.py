"""What a study is asked to run, and what it found."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from portfolio.analysis.benchmark import Benchmark
from portfolio.analysis.copies import copied
from portfolio.analysis.metrics import METRICS
from portfolio.analysis.track_record import ran_dry_note
from portfolio.errors import listing
from portfolio.experiments.comparison import Entry
from portfolio.experiments.study.table import Table
from portfolio.market.market import Market
from portfolio.market.overview import describe_market
from portfolio.settings import Trading
from portfolio.settings.values import Reference
from portfolio.storage import FORMAT_VERSION

DEFAULT_METRIC = "wealth"


class DataSet(NamedTuple):
    name: str
    market: Market
    benchmark: Reference | None


class Design(NamedTuple):
    """What every task needs; it travels to a cluster once."""

    sets: Sequence[DataSet]
    entries: Sequence[Entry]
    costs: Sequence[float]  # beside a table of costs, they are for the assets that it leaves out
    trading: Trading
    metrics: Sequence[str]

    def cost_heading(self, cost: float) -> str:
        if not any(entry.trading.costs for entry in self.entries):
            return spell_cost(cost)
        return f"by asset or {spell_cost(cost)}" if cost else "by asset"


def spell_cost(cost: float) -> str:
    return str(Trading.declared()["cost"].value.spell(cost))


@dataclass(frozen=True, eq=False, repr=False)
class StudyResult:
    design: Design
    full: bool  # whether the rows have regret, `versus` and the account
    benchmarks: tuple[Benchmark | None, ...]  # for each data set, where one was named
    _rows: list[dict[str, Any]]
    _failures: list[dict[str, str]]

    @property
    def rows(self) -> list[dict[str, Any]]:
        return copied(self._rows)

    @property
    def failures(self) -> list[dict[str, str]]:
        return copied(self._failures)

    @property
    def notes(self) -> list[str]:
        """What failed, and what else a reader of the table should know. Each is said once for all costs."""
        failed: dict[tuple[str, str, str], list[str]] = {}
        for failure in self._failures:
            failed.setdefault((failure["name"], failure["data"], failure["error"]), []).append(
                failure["cost"]
            )
        notes = [
            f"{name} failed on {data} at {listing(costs)}: {error}"
            for (name, data, error), costs in failed.items()
        ]
        notes += [f"{row['name']} on {row['data']}: {note}" for row in self._rows for note in _notes_on(row)]
        notes += [note for metric in self.design.metrics for note in self._notes_on_table(metric)]
        return list(dict.fromkeys(notes))

    def _notes_on_table(self, metric: str) -> Iterator[str]:
        table = self.table(metric)
        part = METRICS[metric].part
        for data in self.design.sets:
            is_undated = data.market.periods_per_year is None
            if table[data.name].isna().all(axis=None):
                yield f"No strategy has a {metric} on {data.name}."
                if is_undated and part != "regret":
                    yield f"{data.name} has no dates, so annual figures need --periods-per-year."
            elif is_undated and part == "versus":
                yield f"{data.name} has no dates, so its rates are for a period, not a year."

    def table(self, metric: str | None = None) -> pd.DataFrame:
        """A row for each strategy, and a column for each data set and cost. NaN where there is no figure."""
        return Table.of(self.to_dict(), metric).values

    def mean_rank(self, metric: str | None = None) -> pd.Series:
        return Table.of(self.to_dict(), metric).mean_rank

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        design = self.design
        trading = design.trading.described()
        if not design.trading.costs:
            del trading["cost"]  # each column has its own
        summary = {
            "format_version": FORMAT_VERSION,
            "kind": "study",
            "metric": design.metrics[0],
            "metrics": list(design.metrics),
            "full": self.full,
            "data": [{"name": data.name, **describe_market(data.market)} for data in design.sets],
            "strategies": [entry.name for entry in design.entries],
            "costs": [design.cost_heading(cost) for cost in design.costs],
            "trading": trading,
            "rows": self.rows,
            "failures": self.failures,
        }
        return summary | {"mean_rank": Table.of(summary).mean_rank.to_dict()}


def _notes_on(row: dict[str, Any]) -> list[str]:
    if "notes" not in row:  # it has only the quick figures
        return [ran_dry_note(row["until"])] if row["until"] else []
    until = row["versus"] and row["versus"]["until"]
    if until and until != row["until"]:
        return [*row["notes"], f"The benchmark ran dry on {until}, and the figures against it end there."]
    return row["notes"]
