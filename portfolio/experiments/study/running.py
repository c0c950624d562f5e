"""Running a study's cells, on threads or a cluster."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from portfolio import limits, parallel, progress
from portfolio.analysis.benchmark import Benchmark
from portfolio.analysis.evaluation import Evaluation, quick_summary
from portfolio.analysis.metrics import METRICS
from portfolio.analysis.versus import Standings
from portfolio.engine.run import Run, run
from portfolio.errors import PortfolioError, SettingError
from portfolio.experiments.combinations import combinations
from portfolio.experiments.comparison import (
    common_ground,
    require_distinct_names,
    starting_together,
    summarise_all,
)
from portfolio.experiments.study.result import Design, StudyResult
from portfolio.messages import Flag
from portfolio.settings import Report
from portfolio.settings.values import Reference

Cell = tuple[int, int, float]  # the positions of a data set and a strategy, and a cost
Outcome = dict[str, Any] | str  # a row, or why there is none


class _Task(NamedTuple):
    data: int
    entries: Sequence[int]
    benchmark: Reference | None
    full: bool
    jobs: int | None


def run_study(design: Design, full: bool, jobs: int | None, scheduler: str | None) -> StudyResult:
    """Unless `full`, or a metric needs them, regret and `versus` are not measured."""
    require_distinct_names(design.entries)
    has_account = any(entry.trading.capital is not None for entry in design.entries)
    for metric in design.metrics:
        if METRICS[metric].part == "account" and not has_account:
            raise SettingError(t"The metric {metric} needs an account. Add {Flag('--capital', '10000')}.")
    full = full or any(METRICS[metric].part != "performance" for metric in design.metrics)
    sets = range(len(design.sets))
    entries = range(len(design.entries))
    axes: dict[str, Sequence[Any]] = {"data": sets, "entry": entries, "cost": design.costs}
    cells = combinations(axes, limits.CANDIDATES, "cells", "Use fewer data sets, strategies or costs.")
    # Adjusted p-values need all of a set's strategies in one place.
    groups = [list(entries)] if full else [[entry] for entry in entries]
    benchmarks = tuple(
        common_ground(design.entries, data.market, design.trading, data.benchmark)[1] for data in design.sets
    )
    tasks = [_Task(data, group, _loaded(benchmarks[data]), full, jobs) for data in sets for group in groups]
    outcomes: dict[Cell, Outcome] = {}
    with progress.task("Running the study", len(cells)) as advance:
        for _, finished in parallel.each_answer(_run_task, design, tasks, jobs, scheduler):
            outcomes |= finished
            advance(len(finished))

    rows = []
    failures = []
    for cell in cells:
        place = {"data": design.sets[cell["data"]].name, "cost": design.cost_heading(cell["cost"])}
        outcome = outcomes[cell["data"], cell["entry"], cell["cost"]]
        if isinstance(outcome, str):
            failures.append(place | {"name": design.entries[cell["entry"]].name, "error": outcome})
        else:
            rows.append(place | outcome)
    if not rows:
        first = failures[0]
        raise SettingError(f"Every cell failed. {first['name']} on {first['data']}: {first['error']}")
    return StudyResult(design, full, benchmarks, rows, failures)


def _loaded(benchmark: Benchmark | None) -> Reference | None:
    """What names it with no file to read, as a cluster may not see ours."""
    if benchmark is None:
        return None
    if benchmark.run is not None:
        return Reference(benchmark.run.given_strategy, Path())
    return Reference(benchmark.asset if benchmark.source is None else benchmark.source, Path())


def _run_task(design: Design, task: _Task) -> dict[Cell, Outcome]:
    market = design.sets[task.data].market
    outcomes: dict[Cell, Outcome] = {}
    latest: dict[int, Run] = {}

    def attempt(position: int, cost: float) -> Run | str:
        name, strategy, trading = design.entries[position]
        try:
            if position in latest:
                earlier = latest[position]
                latest[position] = earlier.on_terms(replace(earlier.trading, cost=cost))
            else:
                terms = starting_together(design.entries, market, replace(trading, cost=cost))
                latest[position] = run(market, strategy, terms, name, jobs=task.jobs)
        except PortfolioError as error:
            return error.message.with_flags()
        return latest[position]

    for cost in design.costs:
        tried = parallel.answers(partial(attempt, cost=cost), task.entries, task.jobs)
        runs = [each for each in tried if isinstance(each, Run)]
        rows = iter(_whole_rows(design, task, cost, runs) if task.full and runs else map(quick_summary, runs))
        for position, each in zip(task.entries, tried, strict=True):
            outcomes[task.data, position, cost] = each if isinstance(each, str) else next(rows)
    return outcomes


def _whole_rows(design: Design, task: _Task, cost: float, runs: list[Run]) -> list[Outcome]:
    market = design.sets[task.data].market
    try:
        shared, named = common_ground(
            design.entries, market, replace(design.trading, cost=cost), task.benchmark
        )
    except PortfolioError as error:
        return [f"The benchmark: {error.message.with_flags()}"] * len(runs)
    standings = Standings(market, shared, named, runs)
    return summarise_all(_summary, [Evaluation(each, standings, Report()) for each in runs], task.jobs)


def _summary(result: Evaluation) -> Outcome:
    try:
        return result.summary()
    except PortfolioError as error:
        return error.message.with_flags()
