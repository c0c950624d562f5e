"""Part of `make bench-scale`: each feature through Python, the command line and a config."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

import portfolio
from benchmarks.measuring import PORTFOLIO, duration, heading, process, random_prices, row

SHAPES = [(2_000, 30), (20_000, 30), (2_000, 300)]
# A strategy, and options by their names in Python.
FEATURES: dict[str, tuple[str, dict[str, Any]]] = {
    "none": ("eg", {}),
    "a calendar, a lag and dated cash rates": (
        "eg",
        {"rebalance": "month-end", "lag": 1, "cash": "rates.csv"},
    ),
    "a mandate, with `olmar`": (
        "olmar",
        {"max_weight": ["10%", "G0=30%", "G1=30%"], "groups": "groups.csv", "max_turnover": "5%"},
    ),
    "a cap, with `ons`": ("ons", {"max_weight": "10%"}),
    "a cap, with `kelly`": ("kelly", {"max_weight": "10%"}),
    "an account": (
        "eg",
        {"capital": 1e7, "deposit": "5000/month", "commission": 1, "whole_shares": True, "cost": "5bp"},
    ),
    "market impact": ("olmar", {"capital": 1e7, "impact": 1, "max_participation": "10%"}),
    "`guard`": ("guard", {"cost": "10bp"}),
    "`floor`": ("floor", {"cash": "2%", "cost": "10bp"}),
    "`vol-target`": ("vol-target", {"cash": "2%", "cost": "10bp"}),
    "`min-variance`": ("min-variance", {"cost": "10bp"}),
    "`risk-parity`": ("risk-parity", {"cost": "10bp"}),
    "a table of weights": ("weights.csv", {}),
    "signals, with `by-state`": ("by-state", {"signals": "signals.csv"}),
    "`--switches 20`": ("switching", {"switches": 20}),
    "`--benchmark bah`": ("adahedge", {"benchmark": "bah", "cost": "10bp"}),
}
_OF_THE_REPORT = ("switches", "benchmark")


def write_inputs(periods: int, n_assets: int) -> None:
    prices = random_prices(periods, n_assets, ragged=True, seed=periods)
    random = np.random.default_rng(0)
    dates = prices.index
    always_listed = prices.columns[prices.iloc[[0, -1]].notna().all()]
    months = dates[::30]
    tables = {
        "prices": prices,
        "volumes": prices * 0 + np.exp(random.normal(18, 0.5, prices.shape)),
        "rates": pd.DataFrame({"rate": "3%"}, months),
        "signals": pd.DataFrame({"state": random.integers(3, size=len(dates))}, dates),
        "weights": pd.DataFrame(
            random.dirichlet(np.ones(len(always_listed)), len(months)), months, always_listed
        ),
        "groups": pd.DataFrame(
            {"group": [f"G{i % 5}" for i in range(n_assets)]}, prices.columns.rename("asset")
        ),
    }
    for name, table in tables.items():
        table.to_csv(f"{name}.csv")


def flags(options: dict[str, Any]) -> list[str]:
    return [
        f"--{name.replace('_', '-')}" + ("" if each is True else f"={each}")
        for name, value in options.items()
        for each in (value if isinstance(value, list) else [value])
    ]


def write_config(strategy: str, data: dict[str, str], options: dict[str, Any]) -> None:
    config = {
        "data": {"source": "prices.csv", **data},
        "trading": {name: value for name, value in options.items() if name not in _OF_THE_REPORT},
        "report": {name: value for name, value in options.items() if name in _OF_THE_REPORT},
        "strategy": [{"use": strategy}],
    }
    Path("config.toml").write_text(tomli_w.dumps(config))


def second_call_seconds(work: Callable[[], object]) -> float:
    work()
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def timings(strategy: str, options: dict[str, Any]) -> str:
    data = {"volumes": "volumes.csv"} if "impact" in options else {}
    in_python = second_call_seconds(
        lambda: portfolio.compare(portfolio.load("prices.csv", **data), [strategy], **options).to_dict()
    )
    command = ["backtest", "-d", "prices.csv", "-s", strategy, *flags(data | options), "--no-save"]
    write_config(strategy, data, options)
    printed = process(*PORTFOLIO, *command, repeats=1)
    saved = process(*PORTFOLIO, "compare", "config.toml", repeats=1)
    return f"{duration(in_python)}; {printed.seconds:.1f} s; {saved.seconds:.1f} s, {saved.megabytes:,.0f} MB"


def features() -> None:
    write_inputs(300, 30)
    for feature in FEATURES.values():
        timings(*feature)  # compiles
    columns = []
    for shape in SHAPES:
        write_inputs(*shape)
        columns.append([timings(*feature) for feature in FEATURES.values()])
    titles = [f"{periods:,} x {n_assets}" for periods, n_assets in SHAPES]
    heading("Features: in Python; as a command; as a config, saved", "feature", *titles)
    for cells in zip(FEATURES, *columns, strict=True):
        row(cells)
