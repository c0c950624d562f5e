"""The trades that take real holdings to a strategy's next weights: one close of the backtest's ledger."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.data.quotes import find_asset
from portfolio.engine import simulator
from portfolio.engine.decisions import Decisions
from portfolio.engine.runners import require_online
from portfolio.errors import DataError, SettingError
from portfolio.experiments.latest import Latest, latest_quotes
from portfolio.ledger import Ledger, RealHoldings
from portfolio.ledger.intentions import as_wanted
from portfolio.ledger.schedule import target_row
from portfolio.market.listings import GAP
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Trading
from portfolio.settings.trading import ACCOUNT
from portfolio.settings.values import Deposit
from portfolio.strategies.base import Strategy


@dataclass(frozen=True)
class Orders:
    """`table` has a row for each quoted asset that is held or wanted; sales are negative.

    `untraded` has the holdings that cannot be traded on the last date.
    """

    as_of: str
    age_days: int | None  # of those prices, today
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
            "age_days": self.age_days,
            "strategy": self.strategy,
            "orders": self.table.reset_index().to_dict("records"),
            "untraded": self.untraded.reset_index().to_dict("records"),
            "wealth": self.wealth,
            "cost": float(self.table["cost"].sum()),
            "cash_left": self.cash_left,
            "notes": list(self.notes),
        }


def plan_orders(given: Market, strategy: Strategy, holdings: Mapping[str, float], trading: Trading) -> Orders:
    """What the ledger would trade if the last close were a rebalancing date."""
    trading = strategy.terms(trading)
    market = simulator.traded_market(given, trading)
    latest = latest_quotes(given, market, trading)
    deposit, notes = _deposit(trading)
    shares = _shares_held(given, market, holdings, latest)
    values = shares * latest.prices
    # A delisted holding cannot be sold, so it stays out of the trade altogether.
    in_trade = np.where(latest.tradable | (latest.status == GAP), values, 0)
    if not in_trade.sum() + max(deposit, 0) > 0:
        raise DataError(
            t"There is nothing to invest: no holding can be traded. Give your {Flag('--holdings')}, or the "
            t"money that you have now as one amount, as {Flag('--deposit', '500')}."
        )

    decisions = _decide(market, strategy, trading, values)
    target = decisions.targets[target_row(market.periods, trading.lag, len(decisions.targets))][None]
    wanted = as_wanted(target, latest.status[None], len(market.assets) - market.has_cash, decisions.mandate)[
        0
    ]
    held = RealHoldings(in_trade, deposit, latest.prices, latest.status)
    ledger = Ledger.holding(market, decisions.rules(trading), held, rebalances=not decisions.holds)
    ledger.advance(target, 0, 1)
    assert ledger.book.statement is not None
    orders = ledger.book.statement.shares[0]
    costs = ledger.book.statement.fees[0]
    left = deposit - float(orders @ latest.prices + costs.sum())
    if left < -1e-9 * (values.sum() + abs(deposit)):
        raise DataError(
            f"A withdrawal of {-deposit:,.2f} cannot be met: the holdings that can be sold are worth "
            f"{values[latest.tradable].sum():,.2f} before fees. Withdraw less"
            + (", or drop --whole-shares." if trading.whole_shares else ".")
        )

    wealth = float(values.sum()) + deposit
    columns = {
        "price": latest.prices,
        "held": shares,
        "weight": values / (values.sum() + max(deposit, 0)),
        "target_weight": wanted,
        "shares": np.maximum(orders, -shares) + 0.0,
        "value": orders * latest.prices + 0.0,
        "cost": costs,
    }
    table = pd.DataFrame(columns, index=pd.Index(market.assets, name="asset"))
    notes += [*market.notes, *decisions.notes, *latest.notes(shares, wanted)]
    if not values[latest.tradable].any() and not deposit:
        notes.append("There is nothing to trade: no holding has a quote.")
    elif not orders.any():
        notes.append(_why_nothing(decisions, strategy, trading))
    if earmarked := ledger.earmarked * (in_trade.sum() + deposit):
        date = market.label(-1)
        notes.append(f"{earmarked:,.2f} is meant for assets that cannot be traded on {date}, and is kept.")
    listed = table[latest.tradable & ((wanted > 0) | (shares > 0) | (orders != 0))]
    age = (datetime.date.today() - market.moments[-1].date()).days if market.dated else None
    untraded, left = table[~latest.tradable & (shares > 0)], max(round(left, 8), 0.0) + 0.0
    return Orders(market.label(-1), age, str(strategy), listed, untraded, wealth, left, tuple(notes))


def _deposit(trading: Trading) -> tuple[float, list[str]]:
    if trading.deposit is None:
        return 0.0, []
    if isinstance(trading.deposit, Deposit) and trading.deposit.every is None:
        return trading.deposit.amount, []
    return 0.0, [
        f"The deposits of {trading.deposit} are not assumed. Pass the money that you have, as --deposit 500."
    ]


def _decide(market: Market, strategy: Strategy, trading: Trading, values: Floats) -> Decisions:
    """The strategy's targets, where it is shown these holdings at the last close."""
    unset: dict[str, Any] = dict.fromkeys(() if trading.capital else ("capital", *ACCOUNT))
    if isinstance(trading.deposit, Deposit) and trading.deposit.every is None:
        unset["deposit"] = None
    running = simulator.start(strategy, market, replace(trading, **unset))
    require_online(strategy, running.strategy, "be traded")
    running.run(market.periods)
    if values.any():
        running.ledger.assume(values / values.sum())
    running.run()
    if not running.decisions.due(trading)[: market.periods + 1].any():
        raise DataError(
            t"With {Flag('--lag', trading.lag)}, no row of {strategy} is due by {market.label(-1)}."
        )
    return running.decisions


def _why_nothing(decisions: Decisions, strategy: Strategy, trading: Trading) -> str:
    reasons = {
        f"{strategy} never rebalances": decisions.holds,
        "nothing is sold": trading.no_sell,
        "no tradable weight is outside the band": trading.band > 0,
        "every order would be too small": trading.min_trade or trading.whole_shares,
    }
    reason = " or ".join(text for text, applies in reasons.items() if applies) or "the holdings are on target"
    return f"There is nothing to trade: {reason}."


def _shares_held(given: Market, market: Market, holdings: Mapping[str, float], latest: Latest) -> Floats:
    shares = np.zeros(len(market.assets))
    for name, count in holdings.items():
        if name in given.assets and name not in market.assets:
            raise SettingError(
                t"{name} is never in the universe. Sell it, and pass the money with {Flag('--deposit')}."
            )
        try:
            asset = market.assets.index(find_asset(str(name), market.assets))
        except DataError as error:
            hint = "Pass money with --deposit, or add --cash 0%." if str(name).lower() == "cash" else error
            raise DataError(t"There is no price for the holding '{name}'. {hint}") from None
        if not 0 <= count < math.inf:
            raise DataError(f"The holding of {name} must be 0 or more shares, not {count}.")
        shares[asset] += count
    return shares
