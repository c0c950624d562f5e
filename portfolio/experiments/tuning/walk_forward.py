"""Walk-forward tuning: picks made on the past, and one ledger that trades them."""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from portfolio.analysis.benchmark import make_benchmark
from portfolio.arrays import Codes
from portfolio.engine import loop, simulator
from portfolio.errors import PortfolioError, SettingError
from portfolio.experiments.tuning.grid import Grid, candidates, is_numeric
from portfolio.experiments.tuning.result import TuningResult
from portfolio.experiments.tuning.sweep import Leader, Setup, Sweep, lagged, run_candidate, sweep
from portfolio.experiments.tuning.windows import Window, walk_forward_windows
from portfolio.feasible.mandate import mandate_on
from portfolio.ledger.deposits import deposit_schedule
from portfolio.ledger.ledger import Book, Ledger, hand_over, new_ledger, under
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
    given, tried = market, candidates(grid)
    market = simulator.traded_market(given, trading)
    if strategy.first_date is not None:
        raise SettingError(
            f"{strategy} follows a table of weights, so it cannot be tuned. Backtest it instead."
        )
    windows = walk_forward_windows(market, lengths, trading.lag, first_close(market, trading.trade_from))
    # Candidates are judged on paper from the first row, whenever the money goes in.
    on_paper, tested = dataclasses.replace(trading, trade_from=None), market.since(windows[0].start)
    risk_free_growth = tested.interest(trading.risk_free_rate)
    first_test = str(tested.index[0] if market.dated else windows[0].start)
    benchmark = make_benchmark(report.benchmark, given, dataclasses.replace(trading, trade_from=first_test))
    if benchmark.market.periods != tested.periods:
        raise SettingError(
            t"The benchmark {benchmark.name} starts after the first test close, {tested.label(0)}. Add "
            t"{Flag('--trade-from', benchmark.market.label(0))}, or choose another {Flag('--benchmark')}."
        )
    setup = Setup(market, strategy, on_paper, windows, benchmark.growth)
    due = schedule(market, trading.rebalance, 0, trading.lag)[:-1]
    default = _default(setup, due, jobs)
    swept = sweep(setup, tried, jobs, scheduler)
    if not swept.records:
        raise SettingError(f"Every candidate failed. The first: {swept.failures[0].error}")

    *picks, best = (swept.leaders[contest] for contest in range(len(windows) + 1))
    whole_span = windows[0]._replace(stop=market.periods)
    books = {
        "walk_forward": _trade_picks(setup, tried, swept, due, list(zip(windows, picks, strict=True))),
        "hindsight": _trade_picks(setup, tried, swept, due, [(whole_span, best)]),
    }
    picked = [pick.candidate for pick in picks]
    notes = [*_failure_notes(market, tried, swept), *_edge_notes(grid, tried, swept, picked)]
    if isinstance(default, Book):
        books["default"] = default
    else:
        notes.append(f"There is no default result. {default}")
    asked = setup, trading, grid, lengths
    return TuningResult(*asked, benchmark, risk_free_growth, swept, picked, best.candidate, books, notes)


def _bought_at(due: Codes, close: int) -> Codes:
    buying = due.copy()
    buying[close] = FIRST_PURCHASE
    return buying


def _default(setup: Setup, due: Codes, jobs: int | None) -> Book | PortfolioError:
    """The strategy as it was given, bought at the first test close; or why it cannot be run."""
    simulator.require_online(setup.strategy, setup.strategy, "be tuned")
    try:
        running = simulator.start(setup.strategy, setup.market, setup.trading, jobs)
    except PortfolioError as error:
        return error
    simulator.require_online(setup.strategy, running.strategy, "be tuned")
    if running.decisions.own_calendar is not None:
        raise SettingError(f"{setup.strategy} never trades, so it cannot be tuned walk-forward.")
    first = setup.windows[0].start
    running.ledger.schedule[:] = _bought_at(due, first)
    if running.ledger.account is not None:
        running.ledger.account.deposits[:] = deposit_schedule(setup.market, setup.trading.deposit, first)
    try:
        running.run()
    except PortfolioError as error:
        return error
    return running.book.since(first)


def _trade_picks(
    setup: Setup, tried: Sequence[dict[str, Any]], swept: Sweep, due: Codes, held: list[tuple[Window, Leader]]
) -> Book:
    """One ledger, bought from cash at the first test close, that pays for each switch when it happens."""
    first, due = held[0][0].start, _bought_at(due, held[0][0].start)
    for (_, earlier), (window, pick) in itertools.pairwise(held):
        if pick.candidate != earlier.candidate:
            due[window.start] = FORCED
    ledger = new_ledger(setup.market, dataclasses.replace(setup.trading, lag=0), due, None, first)
    targets = np.empty(setup.market.table.shape)  # already lagged; the rows before `first` are never touched
    last_held = {pick.candidate: window for window, pick in held}
    rerun: dict[int, simulator.Simulator] = {}
    for window, pick in held:
        closes, candidate = (
            slice(window.start, window.stop),
            setup.strategy.with_params(tried[pick.candidate]),
        )
        # A pick may have a cap of its own.
        ledger = under(ledger, mandate_on(setup.market, candidate.terms(setup.trading), 0))
        if pick.candidate in swept.saw_holdings:
            if pick.candidate not in rerun:
                rerun[pick.candidate] = simulator.start(candidate, setup.market, setup.trading)
            running = (
                rerun.pop(pick.candidate) if last_held[pick.candidate] == window else rerun[pick.candidate]
            )
            _decide_on(ledger, running, window)
            targets[closes] = lagged(running.targets, window.start, window.stop, setup.trading.lag)
        else:
            targets[closes] = pick.targets
        loop.replay(ledger, targets, window.start, window.stop)
    return ledger.book.since(first)


def _decide_on(ledger: Ledger, running: simulator.Simulator, window: Window) -> None:
    """Show a candidate the real ledger while it is held, in place of its own on paper."""
    if run_candidate(running, window.start) is None:
        running.ledger.schedule[window.start] = ledger.schedule[window.start]
        if ledger.invested[0]:
            hand_over(ledger, running.ledger)
        run_candidate(running, window.stop)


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
