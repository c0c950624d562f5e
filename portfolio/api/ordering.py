"""The function behind `portfolio orders`."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

from portfolio.api.arguments import as_entry, as_market
from portfolio.data.holdings import Holdings, read_holdings
from portfolio.data.terms import trading_of
from portfolio.errors import SettingError, listing
from portfolio.experiments.comparison import Entry
from portfolio.experiments.orders import Orders, open_journal, plan_orders
from portfolio.loading import Source, load
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.runs.plan import Plan, read_plan
from portfolio.settings import Trading
from portfolio.settings.keywords import TradingOptions, shows_options
from portfolio.settings.values import Deposit
from portfolio.strategies.specs import as_strategy


@shows_options
def orders(
    market: Market | Source | None = None,
    strategy: Any = None,
    holdings: Mapping[str, float] | Holdings | Source | None = None,
    *,
    journal: Source | None = None,
    config: Source | None = None,
    data: Mapping[str, Any] | None = None,
    **terms: Unpack[TradingOptions],
) -> Orders:
    """The trades from `holdings` (shares by asset, or a file of them) to the strategy's next weights.

    With a `journal`, it follows the calendar, starts from that file's last entry, and adds one to it.
    A `config` gives the data, the terms and the strategy, and `strategy` may name one of its own.
    `market`, or `data` (options of `load`), and the terms override it.
    """
    if isinstance(holdings, str | os.PathLike):
        holdings = read_holdings(Path(holdings))
    elif not isinstance(holdings, Holdings | None):
        holdings = Holdings(dict(holdings))
    # Today's money is no term of the history that is replayed.
    deposit = _single_amount(Trading.parse({"deposit": terms.get("deposit")}).get("deposit"))
    if deposit is not None:
        del terms["deposit"]

    if config is not None:
        plan = read_plan(Path(config), [], data or {}, terms, None if market is None else as_market(market))
        prices = plan.market
        _, rule, trading = _chosen(plan, strategy)
    elif market is None or strategy is None:
        raise SettingError(t"Orders need prices and a strategy, or a {Flag('--config')} that names them.")
    else:
        prices = load(market, **data or {}) if isinstance(market, str | os.PathLike) else as_market(market)
        rule = as_strategy(strategy)
        trading = trading_of(terms)
    if (written := _single_amount(trading.deposit)) is not None:
        if journal is not None:
            raise SettingError(
                t"{config} has a single deposit, which every run would add to the journal again. "
                t"Take it out, and pass new money with {Flag('--deposit')}."
            )
        deposit = written if deposit is None else deposit
        trading = replace(trading, deposit=None)

    with nullcontext() if journal is None else open_journal(Path(journal).expanduser()) as opened:
        return plan_orders(
            prices, rule, trading, holdings, deposit, opened, leaves_others=prices.origin.assets_chosen
        )


def _single_amount(deposit: object) -> float | None:
    return deposit.amount if isinstance(deposit, Deposit) and deposit.every is None else None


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
