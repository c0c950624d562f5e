"""Sparing a command the compiler: a small job does without it, and a large one has it use two cores."""

import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from portfolio import parallel, process
from portfolio.market.listings import COMPLETE, DISRUPTED
from portfolio.market.market import Market
from portfolio.numerics import compiler
from portfolio.settings import Trading
from portfolio.strategies.base import Strategy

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
    helpers: list[subprocess.Popen[bytes]] = []
    process.before_compiling.append(lambda: helpers.append(_compile_the_rest(market, trading)))
    try:
        yield
        for helper in helpers:
            helper.wait()
    finally:
        process.before_compiling.clear()
        for helper in helpers:
            helper.kill()


def _compile_the_rest(market: Market, trading: Trading) -> subprocess.Popen[bytes]:
    """numba compiles on one core. While it does the rules, another process does what every run needs."""
    features = {
        "ragged": (market.conditions != COMPLETE).any(),
        "account": trading.capital is not None,
        "mandate": bool(trading.max_weight or trading.min_weight),
    }
    # That of this very package, and not whatever the current folder holds.
    path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    return subprocess.Popen(
        [
            sys.executable,
            "-P",
            "-m",
            "portfolio.experiments.warm_up",
            *(name for name in features if features[name]),
        ],
        env=os.environ | {"PYTHONPATH": path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
