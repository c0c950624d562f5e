"""The options as keyword arguments, so that an editor and `help()` show them.

Type checkers need the names written out; a test holds them in step with the declarations.
"""

import inspect
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, TypedDict, get_args

from portfolio.settings import GROUPS, Option

type _Rate = float | str | None  # 0.001, "10bp" or "0.1%"
type _Table = Any  # a file, or a table from Python


class DataOptions(TypedDict, total=False):
    kind: str | None
    column: str | None
    date_column: str | None
    asset_column: str | None
    date_format: str | None
    decimal: str | None
    sheet: str | None
    encoding: str | None
    assets: str | Sequence[str] | None
    volumes: _Table
    resample: str | None
    periods_per_year: float | None
    tickers: str | Sequence[str] | None
    currency: str | None
    refresh: bool | None
    offline: bool | None
    start: Any
    end: Any
    allow_jumps: bool | None
    repair: bool | None


class MandateOptions(TypedDict, total=False):
    max_weight: Any
    min_weight: Any
    groups: _Table
    max_turnover: _Rate


class OptionsBesideCost(MandateOptions, total=False):
    """A study takes `cost` as a list."""

    rebalance: str | int | None
    lag: int | None
    band: _Rate
    delisted: str | None
    cash: _Rate | _Table
    risk_free: _Rate | _Table
    trade_from: Any
    signals: _Table
    universe: _Table
    costs: _Table
    capital: float | None
    deposit: float | str | _Table
    commission: float | None
    min_trade: float | None
    whole_shares: bool | None
    no_sell: bool | None
    impact: float | None
    max_participation: _Rate


class TradingOptions(OptionsBesideCost, total=False):
    cost: _Rate


class SimulationOptions(MandateOptions, total=False):
    periods: int | None
    paths: int | None
    seed: int | None
    n_assets: int | None
    volatility: float | None
    correlation: float | None
    block: int | None


def shows_options[Function: Callable[..., Any]](function: Function) -> Function:
    """Spell out a function's `**options: Unpack[...]` in its signature, and every option in its docstring."""
    signature = inspect.signature(function)
    *named, rest = signature.parameters.values()
    unpacked = get_args(rest.annotation)[0].__optional_keys__
    declared = {name: option for group in GROUPS for name, option in group.declared().items()}
    added = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
        for name in declared
        if name in unpacked
    ]
    parameters = [*named, *added]
    described = [_describe(declared[each.name]) for each in parameters if each.name in declared]
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    function.__doc__ = "\n".join(
        [inspect.getdoc(function) or "", "", "Options, as on the command line:", *described]
    )
    return function


def full_help(option: Option) -> str:
    return (
        f"{option.help}  [default: {option.value.spell(option.default)}]" if option.default else option.help
    )


def _describe(option: Option) -> str:
    text = f"{option.name}: {full_help(option)}"
    return textwrap.fill(text, 100, initial_indent=" " * 4, subsequent_indent=" " * 8)
