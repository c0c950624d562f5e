"""Walk-forward tuning: picks made on the past, and one ledger that trades them."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from portfolio.analysis.benchmark import default_benchmark, make_benchmark
from portfolio.arrays import Codes, Floats
from portfolio.engine import starting
from portfolio.engine.runners import require_online
from portfolio.engine.simulator import Simulator
from portfolio.errors import PortfolioError, SettingError
from portfolio.experiments.tuning.grid import Grid, candidates, is_numeric
from portfolio.experiments.tuning.result import TuningResult
from portfolio.experiments.tuning.sweep import Leader, Setup, Sweep, lagged, run_candidate, sweep
from portfolio.experiments.tuning.windows import Window, walk_forward_windows
from portfolio.feasible.mandate import mandate_on
from portfolio.ledger import Book, Ledger, Rules
from portfolio.ledger.deposits import deposit_schedule, first_deposit
from portfolio.ledger.schedule import FIRST_PURCHASE, FORCED, first_close, schedule
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Report, Trading, Windows
from portfolio.strategies.base import Strategy
from portfolio.strategies.parameters import spell_all


def tune(
    market: Market,
    strategy: Strategy,
    grid: Grid,
    trading: Trading,
    lengths: Windows,
    report: Report,
    jobs: int | None,
    scheduler: str | None,
) -> TuningResult:
    if strategy.first_date is not None:
        raise SettingError(
            f"{strategy} follows a table of weights, so it cannot be tuned. Backtest it instead."
        )
    tried = candidates(grid)
    traded = starting.traded_market(market, trading)
    windows = _windows(traded, lengths, trading)
    first = windows[0].start
    tested = traded.since(first)
    tested.interest(trading.risk_free_rate)  # refused now, if a table of rates starts too late
    for_real = dataclasses.replace(trading, trade_from=traded.label(first) if traded.dated else str(first))
    benchmark = make_benchmark(report.benchmark, market, for_real)
    if benchmark.market.periods != tested.periods:
        raise SettingError(
            t"The benchmark {benchmark.name} starts after the first test close, {tested.label(0)}. Add "
            t"{Flag('--trade-from', benchmark.market.label(0))}, or choose another {Flag('--benchmark')}."
        )

    setup = Setup(traded, strategy, _on_paper(traded, trading, first), windows, benchmark.record.growth)
    due = schedule(traded, trading.rebalance, 0, trading.lag)
    due[first] = FIRST_PURCHASE
    default = _default(setup, for_real, due, jobs)
    swept = sweep(setup, tried, jobs, scheduler)
    if not swept.records:
        raise SettingError(f"Every candidate failed. The first: {swept.failures[0].error}")

    *picks, best = (swept.leaders[span] for span in range(len(windows) + 1))
    whole_span = windows[0]._replace(stop=traded.periods)
    trade = partial(_trade_picks, setup, for_real, due, tried, swept)
    books = {
        "walk_forward": trade(list(zip(windows, picks, strict=True))),
        "hindsight": trade([(whole_span, best)]),
    }
    picked = [pick.candidate for pick in picks]
    notes = [*_failure_notes(traded, tried, swept), *_edge_notes(grid, tried, swept, picked)]
    if isinstance(default, Book):
        books["default"] = default
    else:
        notes.append(f"There is no default result. {default.message.with_flags()}")
    equal_weights = default_benchmark(market, for_real) if benchmark.kind == "prices" else None
    return TuningResult(
        setup, trading, grid, lengths, benchmark, equal_weights, swept, picked, best.candidate, books, notes
    )


def _windows(market: Market, lengths: Windows, trading: Trading) -> list[Window]:
    """An account with no capital is first tested when it gets a deposit."""
    windows = walk_forward_windows(market, lengths, trading.lag, first_close(market, trading.trade_from))
    if trading.capital == 0:
        return walk_forward_windows(
            market, lengths, trading.lag, first_deposit(market, trading, windows[0].start)
        )
    return windows


def _on_paper(market: Market, trading: Trading, first: int) -> Trading:
    """Candidates are judged from the first row, with no flows of money, which could run them dry."""
    capital = trading.capital
    if capital == 0:
        capital = float(deposit_schedule(market, trading, first)[first])
    return dataclasses.replace(trading, trade_from=None, deposit=None, capital=capital)


def _default(setup: Setup, trading: Trading, due: Codes, jobs: int | None) -> Book | PortfolioError:
    """The strategy as it was given, bought at the first test close; or why it cannot be run."""
    require_online(setup.strategy, setup.strategy, "be tuned")
    try:
        running = starting.start(setup.strategy, setup.market, trading, jobs, due)
    except PortfolioError as error:
        return error
    require_online(setup.strategy, running.strategy, "be tuned")
    if running.decisions.own_calendar is not None:
        raise SettingError(f"{setup.strategy} never trades, so it cannot be tuned walk-forward.")
    try:
        running.run()
    except PortfolioError as error:
        return error
    return running.book


def _trade_picks(
    setup: Setup,
    trading: Trading,
    calendar: Codes,
    tried: Sequence[dict[str, Any]],
    swept: Sweep,
    held: list[tuple[Window, Leader]],
) -> Book:
    """One ledger, bought from cash at the first test close, that pays for each switch when it happens."""
    market = setup.market
    first = held[0][0].start
    due = calendar.copy()
    for (_, earlier), (window, pick) in itertools.pairwise(held):
        if pick.candidate != earlier.candidate:
            due[window.start] = FORCED
    ledger = Ledger.open(market, Rules(dataclasses.replace(trading, lag=0)), due, first)
    targets = np.empty(market.table.shape)  # already lagged; the rows before `first` are never touched

    last_held = {pick.candidate: window for window, pick in held}
    reruns: dict[int, Simulator] = {}
    for window, pick in held:
        candidate = setup.strategy.with_params(tried[pick.candidate])
        ledger.follow(mandate_on(market, candidate.terms(trading), 0))  # a pick may have a cap of its own
        chosen = pick.targets
        if pick.candidate in swept.depend_on_terms:
            running = reruns.pop(pick.candidate, None) or starting.start(
                candidate, market, trading, due=calendar
            )
            chosen = _decide_on(ledger, running, window, trading.lag)
            if window != last_held[pick.candidate]:
                reruns[pick.candidate] = running
        targets[window.start : window.stop] = chosen
        ledger.advance(targets, window.start, window.stop)
    return ledger.book.since(first)


def _decide_on(ledger: Ledger, running: Simulator, window: Window, lag: int) -> Floats:
    """A candidate's targets for a window in which it is shown the real ledger, not its own on paper."""
    if run_candidate(running, window.start) is None:
        running.ledger.take_over(ledger, window.start)
        run_candidate(running, window.stop)
    return lagged(running.targets, window.start, window.stop, lag)


def _failure_notes(market: Market, tried: Sequence[dict[str, Any]], swept: Sweep) -> Iterator[str]:
    failures = sorted(swept.failures.items())
    for number, failure in failures[:5]:
        since = f"from {market.label(failure.close)} on" if failure.close else "altogether"
        yield f"Candidate {spell_all(tried[number])} failed, and is left out {since}. {failure.error}"
    if len(failures) > 5:
        yield f"{len(failures) - 5:,} more candidates failed; --json lists them."


def _edge_notes(
    grid: Grid, tried: Sequence[dict[str, Any]], swept: Sweep, picked: list[int]
) -> Iterator[str]:
    for name, values in grid.items():
        if len(values) > 1 and is_numeric(values):
            ran = [tried[number][name] for number in swept.records]
            on_edge = sum(tried[pick][name] in (min(ran), max(ran)) for pick in picked)
            if on_edge and len(set(ran)) > 1:
                yield (
                    f"{on_edge} of {len(picked)} picks sit on the edge of the grid for {name}: "
                    "better values may lie outside it."
                )
