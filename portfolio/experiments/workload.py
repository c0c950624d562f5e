"""Sparing a command the compiler: a small job does without it, and either kind uses a second core."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from portfolio import parallel, process, second_process
from portfolio.analysis import regret
from portfolio.analysis.evaluation import Evaluation
from portfolio.experiments.warm_up import Features, warm_up
from portfolio.market.listings import DISRUPTED
from portfolio.market.market import Market
from portfolio.numerics import compiler
from portfolio.settings import Trading
from portfolio.strategies.base import Strategy
from portfolio.theory import comparators
from portfolio.theory.best_constant import Best, solve_each

SMALL = 16_000  # in the units of `work`: about as long as loading numba and its machine code takes


def work(market: Market, strategies: Sequence[Strategy], trading: Trading) -> float:
    """Roughly what plain Python would have to do. It depends on nothing but the job, so that reruns agree."""
    n_assets = len(market.assets)
    one_pass = market.periods * (8 + n_assets + n_assets**2 / 32)
    passes = sum(1 if strategy.is_light else 40 for strategy in strategies)
    if trading.capital is not None or (market.conditions == DISRUPTED).mean() > 0.1:
        passes *= 4
    if trading.has_mandate:
        passes *= 20
    return one_pass * passes


@contextmanager
def suited_to(market: Market, strategies: Sequence[Strategy], trading: Trading) -> Iterator[None]:
    """Round the running of these strategies. It does nothing outside the command."""
    if process.is_command and work(market, strategies, trading) <= SMALL:
        compiler.interpret()
    if not process.is_command or parallel.cores() == 1:
        yield
        return
    helpers: list[second_process.Call[None]] = []
    # numba compiles on one core. While it does the rules, the other does what every run needs.
    process.before_compiling.append(
        lambda: helpers.append(second_process.Call(warm_up, Features.of(market, trading)))
    )
    try:
        yield
        for helper in helpers:
            with suppress(ChildProcessError):
                helper.answer()
    finally:
        process.before_compiling.clear()
        for helper in helpers:
            helper.stop()


def begin_regret_curve(result: Evaluation) -> None:
    """As plain Python it is half of what saving takes, so another core starts on it. Any later use waits."""
    if not compiler.is_interpreting() or parallel.cores() == 1:
        return
    market = result.run.market
    feasible = regret.comparison_set(result.run)
    dates = regret.solved_dates(market.periods, result.report.regret_points)

    def solve_elsewhere(*arguments: Any) -> Best:
        return second_process.Call(solve_each, *arguments, NUMBA_DISABLE_JIT="1").answer()

    def remember() -> None:
        with suppress(OSError):
            comparators.best_constant(market, feasible, dates, solve=solve_elsewhere)

    threading.Thread(target=remember, daemon=True).start()
