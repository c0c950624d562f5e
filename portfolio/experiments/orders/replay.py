"""The strategy's targets over the whole history, with the real account in the place of the one on paper."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from portfolio.arrays import Floats
from portfolio.data.quotes import label
from portfolio.engine import starting
from portfolio.engine.decisions import Decisions
from portfolio.engine.runners import require_online
from portfolio.errors import DataError
from portfolio.experiments.orders.calendar import close_of, extended, traded_at
from portfolio.experiments.orders.entry import Entry, real_holdings
from portfolio.experiments.orders.result import Doubt
from portfolio.ledger import Ledger
from portfolio.ledger.intentions import as_wanted
from portfolio.ledger.schedule import target_row
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Trading
from portfolio.settings.trading import ACCOUNT
from portfolio.strategies.base import Strategy

_REVISED = 1e-3  # of wealth: a smaller change of target is a vendor's rounding


def replay(
    market: Market, strategy: Strategy, trading: Trading, entries: Sequence[Entry], *, is_journal: bool
) -> Decisions:
    """At the close of each entry, today's being the last, the strategy is shown what was held.

    A journal's first entry is the first purchase, and its calendar needs the closes to come.
    """
    if strategy.first_date is not None and market.dated and strategy.first_date > market.moments[-1]:
        raise DataError(
            f"{strategy} begins on {label(strategy.first_date)}, after the last close, {market.label(-1)}."
        )
    history = market
    terms = _on_paper(trading)
    if is_journal:
        history = extended(market, min(trading.lag, market.periods) + 2)
        first = traded_at(close_of(entries[0], market), trading)
        terms = replace(terms, trade_from=history.label(first) if market.dated else str(first))
    running = starting.start(strategy, history, terms)
    require_online(strategy, running.strategy, "be traded")

    by_close = {close_of(entry, market): number for number, entry in enumerate(entries)}
    for close, number in by_close.items():
        running.run(close)
        _show(running.ledger, entries[number], entries[number - 1] if number else None, market, trading)
        if is_journal:
            running.ledger.assume_wealth(entries[number].wealth, entries[number].peak)
    running.run(market.periods + 1)

    if not running.decisions.due(trading)[: traded_at(market.periods, trading) + 1].any():
        raise DataError(
            t"With {Flag('--lag', trading.lag)}, no row of {strategy} is due by {market.label(-1)}."
        )
    return running.decisions


def _on_paper(trading: Trading) -> Trading:
    """An account's terms need capital."""
    unset: dict[str, Any] = dict.fromkeys(() if trading.capital else ("capital", *ACCOUNT))
    return replace(trading, **unset)


def _show(ledger: Ledger, entry: Entry, previous: Entry | None, market: Market, trading: Trading) -> None:
    """Under a lag the ledger counts this close's trade as still to come, and it must count only once."""
    close = close_of(entry, market)
    shares = entry.positions.held
    money = entry.money
    if trading.lag and previous is not None and previous.due and close_of(previous, market) == close - 1:
        filled = previous.positions
        shares = np.maximum(shares - filled.ordered, 0.0)
        money = previous.money
    elif trading.lag and (previous is not None or shares.any()):
        ledger.skip_trade(close)
    held = real_holdings(shares * entry.positions.price, money, previous)
    if held.total > 0:
        ledger.assume(held)


def targets_at(decisions: Decisions, closes: Sequence[int], trading: Trading) -> Floats:
    """The targets that the orders of runs at these closes go to."""
    trades = np.array([traded_at(close, trading) for close in closes])
    return decisions.targets[target_row(trades, trading.lag, len(decisions.targets))]


def wanted_at(decisions: Decisions, closes: Sequence[int], trading: Trading) -> Floats:
    """The same, on the assets that were listed and within the mandate."""
    market = decisions.market
    risky = len(market.assets) - market.has_cash
    targets = targets_at(decisions, closes, trading)
    return as_wanted(targets, market.status[list(closes)], risky, decisions.mandate)


def revision(decisions: Decisions, earlier: Sequence[Entry], trading: Trading) -> tuple[float, list[Doubt]]:
    """How far the earlier decisions are from what they would be today, and a doubt if that is news."""
    market = decisions.market
    decided = [entry for entry in earlier if (entry.due or entry.has_orders) and entry.date in market.index]
    if not decided:
        return 0.0, []
    today = wanted_at(decisions, [close_of(entry, market) for entry in decided], trading)
    then = np.array([entry.positions.target for entry in decided])
    distances = np.maximum(today - then, 0.0).sum(axis=1)
    changed = np.flatnonzero(distances > _REVISED)
    total = round(float(distances[changed].sum()), 6)
    if not len(changed) or abs(total - earlier[-1].revision) <= _REVISED:
        return total, []
    dates = label(decided[changed[0]].date)
    if len(changed) > 1:
        dates = f"{len(changed):,} entries, from {dates} to {label(decided[changed[-1]].date)},"
    text = (
        f"The prices or the settings have been revised: the targets of {dates} would now differ by up to "
        f"{distances.max():.1%} of the account. Today's orders go by today's prices and settings."
    )
    return total, [Doubt("revised", text)]
