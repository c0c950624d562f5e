"""Running a study's cells, on threads or a cluster."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from portfolio import limits, parallel, progress
from portfolio.analysis.benchmark import Benchmark, make_benchmark
from portfolio.analysis.result import Result, from_first_dates, run
from portfolio.analysis.summary import figures
from portfolio.analysis.versus import Contest
from portfolio.errors import PortfolioError, SettingError
from portfolio.experiments.combinations import combinations
from portfolio.experiments.comparison import Entry, require_distinct_names
from portfolio.experiments.study.figures import METRICS
from portfolio.experiments.study.result import DataSet, Design, Study, spell_cost
from portfolio.messages import Flag
from portfolio.settings import Trading
from portfolio.settings.values import Reference

Cell = tuple[int, int, float]  # the positions of a data set and a strategy, and a cost
Outcome = dict[str, Any] | str  # a row, or why there is none


class _Task(NamedTuple):
    data: int
    entries: Sequence[int]
    benchmark: Reference | None
    full: bool
    jobs: int | None


def run_study(design: Design, full: bool, jobs: int | None, scheduler: str | None) -> Study:
    """Unless `full`, or the metric needs them, regret and `versus` are not measured."""
    require_distinct_names(design.entries)
    part = METRICS[design.metric].part
    if part == "account" and all(entry.trading.capital is None for entry in design.entries):
        raise SettingError(t"The metric {design.metric} needs an account. Add {Flag('--capital', '10000')}.")
    full = full or part != "performance"
    sets, entries = range(len(design.sets)), range(len(design.entries))
    axes: dict[str, Sequence[Any]] = {"data": sets, "entry": entries, "cost": design.costs}
    cells = combinations(axes, limits.CANDIDATES, "cells", "Use fewer data sets, strategies or costs.")
    # Adjusted p-values need all of a set's strategies in one place.
    groups = [list(entries)] if full else [[entry] for entry in entries]
    benchmarks = {
        data.name: make_benchmark(data.benchmark, data.market, _terms(design, data, design.trading))
        for data in design.sets
        if data.benchmark is not None
    }
    references = [_loaded(benchmarks.get(data.name)) for data in design.sets]
    tasks = [_Task(data, group, references[data], full, jobs) for data in sets for group in groups]
    outcomes: dict[Cell, Outcome] = {}
    with progress.task("Running the study", len(cells)) as advance:
        for _, finished in parallel.each_answer(_run_task, design, tasks, jobs, scheduler):
            outcomes |= finished
            advance(len(finished))

    rows, failures = [], []
    for cell in cells:
        data, outcome = design.sets[cell["data"]].name, outcomes[cell["data"], cell["entry"], cell["cost"]]
        if isinstance(outcome, str):
            name = design.entries[cell["entry"]].name
            failures.append({"data": data, "name": name, "cost": spell_cost(cell["cost"]), "error": outcome})
        else:
            rows.append({"data": data, **outcome})
    if not rows:
        first = failures[0]
        raise SettingError(f"Every cell failed. {first['name']} on {first['data']}: {first['error']}")
    return Study(design, full, rows, failures, benchmarks)


def _loaded(benchmark: Benchmark | None) -> Reference | None:
    """What names it with no file to read, as a cluster may not see ours."""
    if benchmark is None:
        return None
    if benchmark.result is not None:
        return Reference(benchmark.result.given_strategy, Path())
    return Reference(benchmark.asset if benchmark.source is None else benchmark.source, Path())


def _terms(design: Design, data: DataSet, trading: Trading) -> Trading:
    return from_first_dates(trading, data.market, [entry.strategy for entry in design.entries])


def _run_task(design: Design, task: _Task) -> dict[Cell, Outcome]:
    data = design.sets[task.data]
    outcomes: dict[Cell, Outcome] = {}
    decided: dict[int, Result] = {}

    def attempt(position: int, cost: float) -> Result | str:
        entry = design.entries[position]
        try:
            entry = entry._replace(trading=replace(_terms(design, data, entry.trading), cost=cost))
            decided[position] = _result(data, entry, decided.get(position), task.jobs)
        except PortfolioError as error:
            return str(error)
        return decided[position]

    for cost in design.costs:
        tried = parallel.answers(lambda position: attempt(position, cost), task.entries, task.jobs)  # noqa: B023
        finished = [result for result in tried if isinstance(result, Result)]
        rows = iter(_whole_rows(design, task, cost, finished) if task.full else map(figures, finished))
        for position, result in zip(task.entries, tried, strict=True):
            outcomes[task.data, position, cost] = result if isinstance(result, str) else next(rows)
    return outcomes


def _result(data: DataSet, entry: Entry, earlier: Result | None, jobs: int | None) -> Result:
    """`earlier` is the same entry at another cost."""
    if earlier is None or earlier.decisions.saw_holdings:
        return run(data.market, entry.strategy, entry.trading, entry.name, jobs=jobs)
    cost = entry.trading.cost
    return replace(earlier, trading=replace(earlier.trading, cost=cost), book=earlier.book_with(cost=cost))


def _whole_rows(design: Design, task: _Task, cost: float, results: list[Result]) -> list[Outcome]:
    data = design.sets[task.data]

    def summary(result: Result) -> Outcome:
        try:
            return result.summary()
        except PortfolioError as error:
            return str(error)

    if not results:
        return []
    trading = replace(_terms(design, data, design.trading), cost=cost)
    try:
        benchmark = make_benchmark(task.benchmark, data.market, trading)
    except PortfolioError as error:
        return [f"The benchmark: {error}"] * len(results)
    contest = Contest.of(benchmark, results)
    first, *rest = (replace(result, contest=contest) for result in results)
    # The first alone, so that the threads share its bootstrap and comparator.
    return [summary(first), *parallel.answers(summary, rest, task.jobs)]
