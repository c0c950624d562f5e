"""One figure of a study's summary, as strategies by data sets and costs, ranked."""

from collections.abc import Mapping
from dataclasses import dataclass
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
    hindsight: frozenset[str]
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

    @property
    def values(self) -> pd.DataFrame:
        return metrics.wealth(self.scores) if self.metric == "wealth" else self.scores

    @property
    def ranks(self) -> pd.DataFrame:
        """Ties share a mean rank. A cell with no figure comes last, so that failing cannot help."""
        ranks = self._losses.drop(list(self.benchmarks)).dropna(axis=1, how="all").rank(na_option="bottom")
        return ranks.reindex_like(self.scores)

    @property
    def mean_rank(self) -> pd.Series:
        return self.ranks.mean(axis=1).rename("mean rank")

    @property
    def best(self) -> pd.DataFrame:
        return self._losses == self._losses.min()

    @property
    def _losses(self) -> pd.DataFrame:
        """Lower is better, and figures that differ only by rounding are equal."""
        rounded = self.scores.round(12)
        return -rounded if METRICS[self.metric].better == "higher" else rounded


def _score(row: Mapping[str, Any], name: str) -> float | None:
    if name in ("wealth", "log_wealth"):
        return -np.inf if row["log_wealth"] is None else row["log_wealth"]  # JSON writes ruin as null
    return figure(row, name)
