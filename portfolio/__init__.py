"""Backtest online portfolio selection, with regret shown beside its proven bound.

Names are imported when first used, so that the command line can print its help without pandas or numba.
"""

import importlib
from typing import TYPE_CHECKING, Any

from portfolio.errors import DataError, LimitError, PortfolioError, SettingError, SolverError, StrategyError

if TYPE_CHECKING:
    from portfolio import strategies as strategies
    from portfolio.api import *  # noqa: F403

__version__ = "0.3.0"
_CLASSES = (
    "Bound",
    "Comparison",
    "Market",
    "Orders",
    "Result",
    "Simulation",
    "Stepper",
    "Strategy",
    "Study",
    "Tuning",
)
_FUNCTIONS = (
    "backtest",
    "check_strategy",
    "compare",
    "compare_config",
    "compiled",
    "load",
    "orders",
    "rolling",
    "simulate",
    "simulate_config",
    "study",
    "tune",
    "tune_config",
)
_LAZY = (*_CLASSES, *_FUNCTIONS)


def __getattr__(name: str) -> Any:
    if name == "strategies":
        return importlib.import_module("portfolio.strategies")
    if name in _LAZY:
        return getattr(importlib.import_module("portfolio.api"), name)
    raise AttributeError(f"module 'portfolio' has no attribute '{name}'")


def __dir__() -> list[str]:
    return [*globals(), *_LAZY, "strategies"]
