"""Clocks, generated prices and tables for the benchmarks."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

PORTFOLIO = [sys.executable, "-m", "portfolio"]


class Usage(NamedTuple):
    seconds: float
    megabytes: float


def best_seconds(work: Callable[[], object], budget: float = 1.0) -> float:
    """The best of the warm runs that fit the budget, and of at least two."""
    work()
    times: list[float] = []
    while len(times) < 2 or sum(times) < budget:
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def process(*command: object, repeats: int = 3) -> Usage:
    """The best wall time of a whole process, with its peak memory. Needs a Unix."""
    # A small parent, because a child's peak starts from that of the process that forked it.
    parent = (
        "import resource, subprocess, sys, time; began = time.perf_counter();"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    usages = []
    for _ in range(repeats):
        seconds, peak = output(sys.executable, "-c", parent, *command).split()
        usages.append(Usage(float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024) / 1e6))
    return min(usages)


def output(*command: object) -> str:
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    return done.stdout


def random_prices(periods: int, n_assets: int, *, ragged: bool = False, seed: int = 1) -> pd.DataFrame:
    """Correlated walks, daily or, if long, by the minute. Ragged ones list late, halt and delist."""
    random = np.random.default_rng(seed)
    minutes = periods > 60_000
    logs = random.standard_normal((periods + 1, n_assets)) + 0.6 * random.standard_normal((periods + 1, 1))
    prices = (100 * np.exp(np.cumsum(logs * (0.0007 if minutes else 0.015), axis=0))).round(6).clip(1e-6)
    if ragged:
        prices[1:][random.random((periods, n_assets)) < 0.002] = np.nan
        for asset in range(1, n_assets, 3):
            prices[: random.integers(periods // 20, periods // 2), asset] = np.nan
        for asset in range(2, n_assets, 5):
            prices[random.integers(periods // 2 + 5, periods) :, asset] = np.nan
    dates = pd.date_range(end="2026-01-01", periods=periods + 1, freq="min" if minutes else "D", name="date")
    return pd.DataFrame(prices, index=dates, columns=[f"S{asset}" for asset in range(n_assets)])


def duration(seconds: float) -> str:
    if seconds < 0.9995:
        return f"{seconds * 1e3:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2f}x"


def heading(title: str, *columns: str) -> None:
    print(f"\n## {title}\n")
    row(columns)
    row(["---"] * len(columns))


def row(cells: Iterable[object]) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if "model name" in line] if info.exists() else []
    processor = names[0].partition(": ")[2] if names else platform.processor()
    return f"{processor}, {os.cpu_count()} cores, {platform.system()}, Python {platform.python_version()}"
