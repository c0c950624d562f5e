"""Today's trade, made by the backtest's own ledger."""

from dataclasses import replace

import numpy as np

from portfolio.engine.decisions import Decisions
from portfolio.errors import DataError
from portfolio.experiments.orders.entry import Entry, real_holdings
from portfolio.experiments.orders.latest import Latest
from portfolio.experiments.orders.replay import targets_at, wanted_at
from portfolio.ledger import Ledger, RealClose
from portfolio.ledger.position import DUST
from portfolio.messages import Flag
from portfolio.settings import Trading


def traded(
    entry: Entry, previous: Entry | None, decisions: Decisions, latest: Latest, trading: Trading
) -> Entry:
    """The entry with its orders."""
    market = latest.market
    opening = entry.positions
    values = opening.held * opening.price
    held = real_holdings(latest.in_play(opening.held), entry.money, previous)
    rebalances = entry.due and not decisions.holds
    flow = _flow(entry, may_sell=rebalances and not trading.no_sell)
    close = RealClose(latest.prices, latest.status, flow, rebalances)
    ledger = Ledger.holding(market, decisions.rules(trading), held, close)
    ledger.advance(targets_at(decisions, [market.periods], trading), 0, 1)

    assert ledger.book.statement is not None
    ordered = ledger.book.statement.shares[0]
    sells_all = (ordered < 0) & (opening.held + ordered < 1e-12 * opening.held)
    positions = opening._replace(
        ordered=np.where(sells_all, -opening.held, ordered) + 0.0,
        cost=ledger.book.statement.fees[0],
        target=wanted_at(decisions, [market.periods], trading)[0],
        earmarked=ledger.earmarks,
        postponed=ledger.postponed,
    )
    scale = held.total + abs(flow)
    if held.money + flow - positions.spent < -1e-9 * scale:
        is_near = trading.whole_shares and -flow < held.total
        or_else = t", or drop {Flag('--whole-shares', True)}" if is_near else ""
        if trading.max_participation is not None and -flow < held.total:
            raise DataError(
                t"Sales within {Flag('--max-participation')} raise only {held.money - positions.spent:,.2f} "
                t"of a withdrawal of {-flow:,.2f} at this close. Withdraw that now, and the rest later."
            )
        raise DataError(
            t"A withdrawal of {-flow:,.2f} cannot be met: the money and the holdings that can be sold are "
            t"worth {held.money + values[latest.tradable].sum():,.2f} before fees. Withdraw less{or_else}."
        )
    left = entry.money + entry.deposit - positions.spent
    return replace(entry, positions=positions, left=round(left, 8) if abs(left) > 10 * DUST * scale else 0.0)


def _flow(entry: Entry, *, may_sell: bool) -> float:
    """The deposit, less what was overspent. A sale makes that up only if there are sales anyway."""
    flow = entry.deposit + min(entry.money, 0.0)
    return flow if may_sell or entry.deposit < 0 else max(flow, 0.0)
