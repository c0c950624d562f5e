"""What a caller may pass for a market or a strategy."""

import os
from typing import Any

from portfolio.errors import SettingError
from portfolio.experiments.comparison import Entry
from portfolio.loading import Source, load
from portfolio.market.market import Market
from portfolio.settings import Trading
from portfolio.strategies.specs import as_strategy


def as_market(market: Market | Source) -> Market:
    if isinstance(market, str | os.PathLike):
        return load(market)
    if not isinstance(market, Market):
        raise SettingError(
            f"A {type(market).__name__} is not a market. "
            "Say what it holds with Market.from_prices or Market.from_ratios."
        )
    return market


def as_entry(strategy: Any, trading: Trading, name: str | None = None) -> Entry:
    rule = as_strategy(strategy)
    as_typed = isinstance(strategy, str) and strategy.strip().lower().startswith(f"{rule.key}:")
    return Entry(
        name or (strategy.strip() if as_typed and ".py" not in strategy else str(rule)), rule, trading
    )
