"""One figure of a study's summary, as strategies by data sets and costs, ranked."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis import metrics
from portfolio.analysis.metrics import METRICS, figure, ranked_metric
from portfolio.errors import SettingError
from portfolio.messages import Flag


@dataclass(frozen=True, eq=False)
class Table:
    """Each frame has a row for each strategy and a column for each data set and cost."""

    metric: str
    scores: pd.DataFrame  # the figures, but wealth as its log, which stays exact past the range of a float
    failed: pd.DataFrame
    hindsight: frozenset[str]  # nobody could have traded them, so they have no rank
    benchmarks: frozenset[str]  # strategies that have no such figure, being what it is measured against

    @classmethod
    def of(cls, summary: Mapping[str, Any], metric: str | None = None) -> Table:
        name = ranked_metric(metric or summary["metric"])
        rows = summary["rows"]
        if METRICS[name].part != "performance" and not summary["full"]:
            raise SettingError(
                t"This study did not measure {name}. Run it again with {Flag('--metric', name)}."
            )
        names = [data["name"] for data in summary["data"]]
        columns = pd.MultiIndex.from_product([names, summary["costs"]], names=["data", "cost"])
        index = pd.Index(summary["strategies"], name="strategy")
        scores = pd.DataFrame(np.nan, index, columns)
        failed = pd.DataFrame(False, index, columns)
        for row in rows:
            score = _score(row, name)
            cost = row.get("cost", row["trading"]["cost"])  # the first studies saved only the second
            if score is not None:
                scores.loc[row["name"], (row["data"], cost)] = score
        for failure in summary["failures"]:
            failed.loc[failure["name"], (failure["data"], failure["cost"])] = True
        hindsight = frozenset(row["name"] for row in rows if row["hindsight"])
        is_relative = METRICS[name].part == "versus"
        benchmarks = frozenset(row["name"] for row in rows if is_relative and row["versus"] is None)
        return cls(name, scores, failed, hindsight, benchmarks)

    @classmethod
    def each_of(cls, summary: Mapping[str, Any], metric: str | None = None) -> list[Table]:
        """One for each metric that the study was asked for, or for this one alone."""
        return [cls.of(summary, name) for name in ([metric] if metric else summary["metrics"])]

    def at_cost(self, cost: str) -> Table:
        """The columns of one cost, ranked among themselves."""
        kept = self.scores.columns.get_level_values("cost") == cost
        return replace(self, scores=self.scores.loc[:, kept], failed=self.failed.loc[:, kept])

    @property
    def values(self) -> pd.DataFrame:
        return metrics.wealth(self.scores) if self.metric == "wealth" else self.scores

    @property
    def ranks(self) -> pd.DataFrame:
        """Ties share a mean rank. A cell with no figure comes last, so that failing cannot help."""
        ranks = self._losses.dropna(axis=1, how="all").rank(na_option="bottom")
        return ranks.reindex_like(self.scores)

    @property
    def mean_rank(self) -> pd.Series:
        return self.ranks.mean(axis=1).rename("mean rank")

    @property
    def best(self) -> pd.DataFrame:
        return (self._losses == self._losses.min()).reindex(self.scores.index, fill_value=False)

    @property
    def _losses(self) -> pd.DataFrame:
        """Of the rows that compete. Lower is better, and figures that differ only by rounding are equal."""
        rounded = self.scores.drop(list(self.hindsight | self.benchmarks)).round(12)
        return -rounded if METRICS[self.metric].better == "higher" else rounded


def _score(row: Mapping[str, Any], name: str) -> float | None:
    if name in ("wealth", "log_wealth"):
        return -np.inf if row["log_wealth"] is None else row["log_wealth"]  # JSON writes ruin as null
    return figure(row, name)
