"""The function behind `portfolio orders`."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from portfolio.api.arguments import as_entry, as_market
from portfolio.data.holdings import Holdings, read_holdings
from portfolio.data.terms import trading_of
from portfolio.errors import SettingError, listing
from portfolio.experiments.comparison import Entry
from portfolio.experiments.orders import Orders, plan_orders
from portfolio.loading import Source
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.runs.plan import Plan, read_plan
from portfolio.strategies.specs import as_strategy


def orders(
    market: Market | Source | None = None,
    strategy: Any = None,
    holdings: Mapping[str, float] | Holdings | Source | None = None,
    *,
    config: Source | None = None,
    data: Mapping[str, Any] | None = None,
    **terms: Any,
) -> Orders:
    """The trades from `holdings` (shares by asset, or a file of them) to the strategy's next weights.

    A `config` gives the data, the terms and the strategy, and `strategy` may name one of its own.
    `market`, or `data` (options of `load`), and the terms override it.
    """
    if isinstance(holdings, str | os.PathLike):
        holdings = read_holdings(Path(holdings))
    if not isinstance(holdings, Holdings):
        holdings = Holdings({} if holdings is None else dict(holdings))
    if config is not None:
        plan = read_plan(Path(config), [], data or {}, terms, None if market is None else as_market(market))
        prices = plan.market
        _, rule, trading = _chosen(plan, strategy)
    elif market is None or strategy is None:
        raise SettingError(t"Orders need prices and a strategy, or a {Flag('--config')} that names them.")
    else:
        prices = as_market(market)
        rule = as_strategy(strategy)
        trading = trading_of(terms)
    planned = plan_orders(prices, rule, holdings.shares, trading)
    return replace(planned, notes=(*holdings.notes, *planned.notes))


def _chosen(plan: Plan, strategy: Any) -> Entry:
    by_name = {entry.name: entry for entry in plan.entries}
    if isinstance(strategy, str) and strategy in by_name:
        return by_name[strategy]
    if strategy is not None:
        return as_entry(strategy, plan.trading)
    if len(plan.entries) > 1:
        raise SettingError(
            t"The config has several strategies. Pick one with {Flag('--strategy')}: {listing(by_name)}."
        )
    return plan.entries[0]
