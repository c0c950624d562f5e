"""The trades that take real holdings to a strategy's next weights: one close of the backtest's ledger."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from portfolio.analysis.account import order_costs
from portfolio.arrays import Floats, frozen
from portfolio.data.quotes import find_asset
from portfolio.engine import loop, simulator
from portfolio.engine.decisions import Decisions
from portfolio.errors import DataError, SettingError
from portfolio.experiments.latest import Latest, latest_quotes
from portfolio.ledger.ledger import Ledger
from portfolio.ledger.schedule import FIRST_PURCHASE, NO_TRADE, SCHEDULED
from portfolio.market.listings import DISRUPTED, GAP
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
    if not values[latest.tradable].sum() + max(deposit, 0) > 0:
        raise DataError(
            t"There is nothing to invest: no holding can be traded. Give your {Flag('--holdings')}, or the "
            t"money that you have now as one amount, as {Flag('--deposit', '500')}."
        )

    decisions = _decide(market, strategy, trading, values)
    # A delisted holding cannot be sold, so it stays out of the trade altogether.
    ledger = _last_close(
        decisions, trading, latest, np.where(latest.tradable | (latest.status == GAP), values, 0), deposit
    )
    assert ledger.account is not None and ledger.plan is not None
    statement = ledger.account.statement
    orders, costs = statement.shares[0], order_costs(statement, market, latest.prices, trading)[0]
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
        "target_weight": ledger.plan.wanted,
        "shares": np.maximum(orders, -shares) + 0.0,
        "value": orders * latest.prices + 0.0,
        "cost": costs,
    }
    table = pd.DataFrame(columns, index=pd.Index(market.assets, name="asset"))
    notes += [*market.notes, *decisions.notes, *latest.notes(shares, ledger.plan.wanted)]
    notes += _outcome(ledger, strategy, market.label(-1))
    listed = table[latest.tradable & ((ledger.plan.wanted > 0) | (shares > 0) | (orders != 0))]
    age = (datetime.date.today() - market.index[-1].date()).days if market.dated else None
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
    unset: dict[str, Any] = dict.fromkeys(ACCOUNT if trading.capital is None else ())
    if isinstance(trading.deposit, Deposit) and trading.deposit.every is None:
        unset["deposit"] = None
    running = simulator.start(strategy, market, replace(trading, **unset))
    simulator.require_online(strategy, running.strategy, "be traded")
    running.run(market.periods)
    if values.any():
        running.ledger.position.holdings[:] = values / values.sum()
    running.run()
    if not running.decisions.due(trading).any():
        raise DataError(
            t"With {Flag('--lag', trading.lag)}, no row of {strategy} is due by {market.label(-1)}."
        )
    return running.decisions


def _last_close(
    decisions: Decisions, trading: Trading, latest: Latest, values: Floats, deposit: float
) -> Ledger:
    """A ledger of one close, which starts from these holdings and has traded."""
    market, balance = decisions.market, float(values.sum())
    target = decisions.targets[min(max(market.periods - trading.lag, 0), len(decisions.targets) - 1)]
    one_close = replace(decisions, market=market.since(market.periods), first=0, targets=target[None])
    ledger = one_close.ledger(replace(trading, capital=0.0, deposit=None, rebalance="every"), to_the_end=True)
    assert ledger.account is not None and ledger.plan is not None
    ledger.schedule[0] = FIRST_PURCHASE if not balance else NO_TRADE if decisions.holds else SCHEDULED
    ledger.account.deposits[0], ledger.account.balance[0] = deposit, balance
    ledger.position.holdings[:], ledger.invested[0] = values / (balance or 1), balance > 0
    ledger.plan.wanted[:] = target
    ledger = ledger._replace(
        status=latest.status[None],
        conditions=np.array([DISRUPTED], dtype=np.int8),
        account=ledger.account._replace(prices=frozen(latest.prices[None])),
    )
    loop.replay(ledger, target[None], 0, 1)
    return ledger


def _outcome(ledger: Ledger, strategy: Strategy, date: str) -> list[str]:
    assert ledger.account is not None
    notes = []
    if not ledger.account.statement.shares.any():
        reasons = {
            f"{strategy} never rebalances": ledger.terms.pro_rata,
            "nothing is sold": ledger.terms.no_sell,
            "no tradable weight is outside the band": ledger.terms.band > 0,
            "every order would be too small": ledger.account.min_trade or ledger.account.whole_shares,
        }
        reason = (
            " or ".join(text for text, applies in reasons.items() if applies) or "the holdings are on target"
        )
        notes.append(f"There is nothing to trade: {reason}.")
    if earmarked := float(ledger.position.earmarks.sum() * ledger.account.balance[0]):
        notes.append(f"{earmarked:,.2f} is meant for assets that cannot be traded on {date}, and is kept.")
    return notes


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
