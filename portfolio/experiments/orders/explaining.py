"""The notes and doubts that go with a run's orders."""

import numpy as np

from portfolio.engine.decisions import Decisions
from portfolio.errors import listing
from portfolio.experiments.orders.calendar import age_in_days, is_stale
from portfolio.experiments.orders.entry import Entry
from portfolio.experiments.orders.journal import Journal
from portfolio.experiments.orders.latest import Latest
from portfolio.experiments.orders.repeats import written_today
from portfolio.experiments.orders.result import Doubt
from portfolio.ledger.schedule import NO_TRADE
from portfolio.market.listings import UNLISTED
from portfolio.settings import Trading
from portfolio.strategies.base import Strategy


def calendar_ignored(decisions: Decisions, trading: Trading) -> list[str]:
    """For a run with no journal."""
    if decisions.holds or (decisions.own_calendar is None and trading.rebalance in ("every", 1)):
        return []
    return ["Without --journal this is a rebalance, whatever the calendar says."]


def notes_on(
    entry: Entry,
    previous: Entry | None,
    decisions: Decisions,
    latest: Latest,
    strategy: Strategy,
    trading: Trading,
) -> list[str]:
    positions = entry.positions
    notes = [*decisions.notes, *latest.notes(positions.held, positions.target)]
    if previous is not None and entry.has_orders and not entry.due:
        resumed = np.flatnonzero((previous.positions.postponed > 0) & latest.tradable)
        if len(resumed):
            names = listing(entry.assets[asset] for asset in resumed)
            notes.append(f"These orders go on with the last rebalance, which was not finished for {names}.")
    if len(cut := np.flatnonzero((positions.postponed != NO_TRADE) & latest.tradable)):
        names = listing(entry.assets[asset] for asset in cut)
        notes.append(f"--max-participation cuts the orders for {names}. The rest is due at the next close.")
    if not entry.has_orders and (entry.due or entry.deposit > 0):
        notes.append(
            f"There is nothing to trade: {_why_nothing(entry, decisions, latest, strategy, trading)}."
        )
    if earmarked := positions.earmarked.sum():
        date = latest.market.label(-1)
        notes.append(f"{earmarked:,.2f} is meant for assets that cannot be traded on {date}, and is kept.")
    if entry.left < 0:
        notes.append(
            f"Earlier orders cost {-entry.left:,.2f} more than there was. "
            "That is made up from the next deposit, or the next rebalance that may sell."
        )
    return notes


def _why_nothing(
    entry: Entry, decisions: Decisions, latest: Latest, strategy: Strategy, trading: Trading
) -> str:
    if entry.deposit > 0:
        return _why_not_invested(entry, latest, trading)
    if not entry.positions.held[latest.tradable].any() and entry.left <= 0:
        return "no holding has a quote" if entry.positions.held.any() else "the account is empty"
    reasons = {
        f"{strategy} never rebalances": decisions.holds,
        "nothing is sold": trading.no_sell,
        "no tradable weight is outside the band": trading.band > 0,
        "every order would be too small": trading.min_trade or trading.whole_shares,
    }
    return " or ".join(text for text, applies in reasons.items() if applies) or "the holdings are on target"


def _why_not_invested(entry: Entry, latest: Latest, trading: Trading) -> str:
    positions = entry.positions
    values = positions.held * positions.price
    money = entry.left - positions.earmarked.sum()
    is_lacking = latest.tradable & (values < positions.target * (values.sum() + entry.left))
    if money <= 0.005 or not is_lacking.any():
        return "no money is left for what can be bought today"
    cheapest = int(np.where(is_lacking, positions.price, np.inf).argmin())
    price = positions.price[cheapest]
    if trading.whole_shares and money < price:
        return (
            f"{money:,.2f} buys no whole share of what is under its target. "
            f"The cheapest is {entry.assets[cheapest]}, at {price:,.2f}"
        )
    limits = {
        f"--min-trade {trading.min_trade or 0:,.10g}": trading.min_trade,
        "whole shares": trading.whole_shares,
        "the commission": trading.commission,
        "the mandate": trading.has_mandate,
    }
    allowing = " and ".join(limit for limit, applies in limits.items() if applies)
    return f"{money:,.2f} is too little for an order" + (f", given {allowing}" if allowing else "")


def doubts_of_prices(entry: Entry, latest: Latest, journal: Journal) -> list[Doubt]:
    market = latest.market
    doubts = []
    # A journal that was begun today is being set up or tried out, by hand.
    if journal.entries and not written_today(journal.entries[0]) and is_stale(market):
        text = f"The prices end on {market.label(-1)}, {age_in_days(market)} days ago. Bring them up to date."
        doubts.append(Doubt("stale", text))
    is_dead = latest.stale | (~latest.tradable & (latest.status == UNLISTED))
    if len(dead := np.flatnonzero(is_dead & (entry.positions.held > 0))):
        text = (
            f"The prices of {listing(entry.assets[asset] for asset in dead)} have ended or frozen, so those "
            "holdings cannot be traded. Once they are gone, pass --holdings without them, and what they "
            "fetched as --deposit."
        )
        doubts.append(Doubt("unsellable", text))
    return doubts
