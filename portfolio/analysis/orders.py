"""The trades that take real holdings to a strategy's next weights."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Flags, Floats
from portfolio.data.quotes import find_asset
from portfolio.engine import execution, simulator
from portfolio.engine.compliance import new_compliance
from portfolio.engine.decisions import Decisions
from portfolio.engine.planning import new_plan
from portfolio.engine.position import empty_position, terms_of
from portfolio.engine.schedule import FIRST_PURCHASE, NO_TRADE, SCHEDULED
from portfolio.errors import DataError, SettingError, listing
from portfolio.market.listings import DISRUPTED, QUOTED, UNLISTED
from portfolio.market.market import CASH, Market
from portfolio.numerics.compiler import compiled
from portfolio.settings import Trading
from portfolio.strategies.base import Strategy

_trade = compiled(execution.trade)


@dataclass(frozen=True)
class Orders:
    """`table` has a row for each quoted asset that is held or wanted; sales are negative.

    `untraded` has the holdings with no quote on the last date.
    """

    as_of: str
    strategy: str
    table: pd.DataFrame
    untraded: pd.DataFrame
    wealth: float  # holdings and deposit, before costs
    cash_left: float
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "as_of": self.as_of,
            "strategy": self.strategy,
            "orders": self.table.reset_index().to_dict("records"),
            "untraded": self.untraded.reset_index().to_dict("records"),
            "wealth": self.wealth,
            "cost": float(self.table["cost"].sum()),
            "cash_left": self.cash_left,
            "notes": list(self.notes),
        }


def plan_orders(
    market: Market,
    strategy: Strategy,
    holdings: Mapping[str, float],
    trading: Trading,
    deposit: float = 0.0,
    whole_shares: bool = False,
) -> Orders:
    """What the ledger would trade if the last close were a rebalancing date."""
    if not math.isfinite(deposit):
        raise SettingError(f"--deposit must be an amount of money, not {deposit}.")
    quoted_now = {
        asset for asset, code in zip(market.assets, market.status[-1], strict=True) if code == QUOTED
    }
    market = simulator.traded_market(market, trading)
    outside = [str(name) for name in holdings if name in quoted_now and name not in market.assets]
    if outside:
        raise DataError(
            f"{listing(outside)} is never in {trading.universe}. Sell it, and pass the money with --deposit."
        )
    prices, status, notes = _last_prices(market), market.status[-1].copy(), list(market.notes)
    shares = _shares_held(market, holdings, prices)
    # A quoted asset that has left the universe can still be sold.
    tradable = (status == QUOTED) | np.isin(market.assets, list(quoted_now))
    for asset in np.flatnonzero((shares > 0) & ~tradable):
        if status[asset] == UNLISTED and trading.delisted == "zero":
            prices[asset] = 0.0
        notes.append(
            f"{market.assets[asset]} has no quote on {market.label(-1)}: "
            f"it is not traded, and is valued at {prices[asset]:g} a share."
        )
    values = shares * np.nan_to_num(prices)
    wealth, gone = float(values.sum()) + deposit, ~tradable & (status == UNLISTED)
    if not values[tradable].sum() + deposit > 0:
        raise DataError(
            "There is nothing to invest: the tradable holdings and --deposit add up to 0 or less."
        )

    terms, position = terms_of(market, trading), empty_position(len(values))
    decisions, target, due = _last_target(market, strategy, trading, values, notes)
    plan, compliance = new_plan(len(values)), new_compliance(decisions.mandate)
    # A delisted holding cannot be sold, so it stays out of the trade altogether.
    movable = np.where(gone, 0.0, values)
    base, after = float(movable.sum()) + deposit, position.holdings
    after[:] = movable / base
    if not values.any():
        due = FIRST_PURCHASE
    if not _trade(position, terms, plan, compliance, status, DISRUPTED, target, due, deposit / base).made:
        reason = (
            f"{strategy} never rebalances" if due == NO_TRADE else "no tradable weight is outside the band"
        )
        notes.append(f"There is nothing to trade: {reason}.")
    if waiting := float(position.earmarks.sum()) * base:
        notes.append(f"{waiting:,.2f} is meant for assets with no quote on {market.label(-1)}, and is kept.")
    wanted = np.where(gone, values, after * base)
    moved = np.where(tradable & (np.abs(wanted - values) > 1e-12 * base), wanted - values, 0.0)
    orders = np.maximum(np.divide(moved, prices, out=np.zeros_like(moved), where=tradable), -shares)
    risky = np.arange(len(orders)) < terms.risky
    if whole_shares:
        orders = _whole_shares(orders, shares, np.nan_to_num(prices), risky, trading.cost, deposit - waiting)
    amounts = orders * np.nan_to_num(prices) + 0.0
    costs = trading.cost * np.abs(amounts) * risky
    columns = {
        "price": prices,
        "held": shares,
        "weight": values / wealth,
        "target_weight": plan.wanted,
        "shares": orders + 0.0,
        "value": amounts,
        "cost": costs,
    }
    table = pd.DataFrame(columns, index=pd.Index(market.assets, name="asset"))
    left = max(round(deposit - float(amounts.sum() + costs.sum()), 8), 0.0) + 0.0
    listed, untraded = table[tradable & ((wanted > 0) | (shares > 0))], table[~tradable & (shares > 0)]
    return Orders(market.label(-1), str(strategy), listed, untraded, wealth, left, tuple(notes))


def _last_target(
    market: Market, strategy: Strategy, trading: Trading, values: Floats, notes: list[str]
) -> tuple[Decisions, Floats, int]:
    """The target at the last close, where the strategy is shown these holdings; and what is due there."""
    running = simulator.start(strategy, market, trading)
    simulator.require_online(strategy, running.strategy, "be traded")
    running.run(market.periods)
    if values.any():
        running.ledger.position.holdings[:] = values / values.sum()
    running.run()
    decisions = running.decisions
    notes += decisions.notes
    if not decisions.due(trading).any():
        raise DataError(f"With --lag {trading.lag}, no row of {strategy} is due by {market.label(-1)}.")
    target = decisions.targets[min(max(market.periods - trading.lag, 0), len(decisions.targets) - 1)].copy()
    if isinstance(decisions.own_calendar, str):  # it holds what it has, and invests new money likewise
        return decisions, (values / values.sum() if values.any() else target), NO_TRADE
    return decisions, target, SCHEDULED


def _last_prices(market: Market) -> Floats:
    quotes = market.origin.quotes
    if quotes.kind != "prices":
        raise DataError("Orders need prices to count shares, and this data holds ratios or returns.")
    examples = {quotes.currencies[asset]: asset for asset in market.assets if asset in quotes.currencies}
    if len(examples) > 1:
        found = listing(f"{asset} in {currency}" for currency, asset in examples.items())
        raise DataError(
            f"Orders need one currency, and the prices have several: {found}. "
            "Convert the prices, or keep the assets of one currency with --assets."
        )
    table = quotes.in_order().table
    prices = (table.loc[: market.index[-1]] if market.dated else table).ffill().iloc[-1]
    if market.has_cash:
        prices = pd.Series({**prices, CASH: 1.0})
    return prices[list(market.assets)].to_numpy(copy=True)


def _shares_held(market: Market, holdings: Mapping[str, float], prices: Floats) -> Floats:
    shares = np.zeros(len(market.assets))
    for name, count in holdings.items():
        try:
            asset = market.assets.index(find_asset(str(name), market.assets))
        except DataError as error:
            hint = "Pass money with --deposit, or add --cash 0%." if str(name).lower() == "cash" else error
            raise DataError(f"There is no price for the holding '{name}'. {hint}") from None
        if not 0 <= count < math.inf:
            raise DataError(f"The holding of {name} must be 0 or more shares, not {count}.")
        if count and np.isnan(prices[asset]):
            raise DataError(f"There is no price for the holding '{name}' on or before {market.label(-1)}.")
        shares[asset] += count
    return shares


def _whole_shares(
    exact: Floats, held: Floats, prices: Floats, risky: Flags, cost: float, deposit: float
) -> Floats:
    """Whole orders near the exact ones that the money covers. A cash asset takes what is left."""
    orders = np.where(risky, np.maximum(np.round(exact), -np.floor(held)), 0.0)
    purse = deposit + float(held[~risky].sum())

    def left() -> float:
        return purse - float(orders @ prices + cost * np.abs(orders) @ prices)

    while (short := -left()) > 1e-12 * float((held + np.abs(exact)) @ prices):
        # Give up shares where the rounded position is furthest above its target.
        can_shrink = risky & (exact != 0) & (orders - 1 >= -held)
        if not can_shrink.any():
            raise DataError(
                "Whole shares cannot raise that withdrawal. Withdraw less, or drop --whole-shares."
            )
        asset = int(np.argmax(np.where(can_shrink, (orders - 0.5 - exact) * prices, -np.inf)))
        stride = max(math.floor(short / prices[asset] / (2 * can_shrink.sum())), 1)
        orders[asset] = max(orders[asset] - stride, -math.floor(held[asset]))
    orders[~risky] = max(left(), 0.0) - held[~risky]
    return orders
