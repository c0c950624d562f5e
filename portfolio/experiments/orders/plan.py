"""One run of `orders`, from the holdings and the journal to the answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from portfolio.data.holdings import Holdings
from portfolio.engine import starting
from portfolio.engine.decisions import Decisions
from portfolio.errors import DataError
from portfolio.experiments.orders import calendar, explaining, guards, repeats
from portfolio.experiments.orders.carrying import entries_on, opening_entry
from portfolio.experiments.orders.entry import Entry
from portfolio.experiments.orders.journal import Journal
from portfolio.experiments.orders.latest import Latest, latest_quotes
from portfolio.experiments.orders.replay import replay, revision
from portfolio.experiments.orders.result import Orders, Remarks
from portfolio.experiments.orders.stated import outside_note, stated_holdings
from portfolio.experiments.orders.trade import traded
from portfolio.market.market import Market
from portfolio.messages import Flag
from portfolio.settings import Trading
from portfolio.strategies.base import Strategy


def plan_orders(
    given: Market,
    strategy: Strategy,
    trading: Trading,
    holdings: Holdings | None,
    deposit: float | None,
    journal: Journal | None,
    *,
    leaves_others: bool,
) -> Orders:
    """What the ledger would trade now. A journal gets its entry once nothing more can stop the run.

    If it `leaves_others`, holdings that are not in the market are left alone.
    """
    trading = strategy.terms(trading)
    market = starting.traded_market(given, trading)
    latest = latest_quotes(given, market, trading)
    remarks = Remarks()
    stated = None
    if holdings is not None:
        stated = stated_holdings(holdings, given, market, leaves_others=leaves_others)
        guards.require_agreeing_prices(stated, latest)
        remarks.notes += [*holdings.notes, *([outside_note(stated.outside)] if stated.outside else [])]

    settings = _settings(strategy, trading)
    earlier = entries_on(journal, market, settings, stated) if journal else []
    replaced = earlier.pop() if earlier and earlier[-1].date == market.index[-1] else None
    previous = earlier[-1] if earlier else None
    last_seen = calendar.close_of(previous, market) if previous else market.periods
    guards.require_no_fresh_split(market, min(last_seen, market.periods - 1))
    if replaced is not None:
        repeats.require_replaceable(replaced, previous, stated, market)

    entry = opening_entry(previous, replaced, stated, latest, is_lagged=trading.lag > 0, remarks=remarks)
    entry = replace(entry, deposit=_deposit(deposit, replaced, trading, remarks), settings=settings)
    if previous is None:
        _require_something_to_invest(entry, latest)
    if strategy.needs_peak and journal is None and entry.positions.held.any():
        raise DataError(
            t"{strategy} goes by the account's peak, which holdings do not show. Add "
            t"{Flag('--journal', 'FILE')}, which keeps track of it from today on."
        )
    is_followed = journal is not None or strategy.needs_peak
    decisions = replay(market, strategy, trading, [*earlier, entry], is_journal=is_followed)
    entry = replace(entry, due=_is_due(earlier, decisions, market, trading, remarks))
    entry = traded(entry, previous, decisions, latest, trading)

    if journal is None:
        remarks.notes += explaining.calendar_ignored(decisions, trading)
    remarks.notes += [
        *market.notes,
        *explaining.notes_on(entry, previous, decisions, latest, strategy, trading),
    ]
    next_due = None
    if journal is not None:
        next_due = calendar.next_due(decisions, market, trading)
        revised, revisions = revision(decisions, earlier, trading)
        remarks.doubts += repeats.doubts_of(replaced, entry)
        remarks.doubts += explaining.doubts_of_prices(entry, latest, journal) + revisions
        if not journal.entries:
            remarks.notes.append(f"{journal.path} had no entries, so this run begins it.")
        journal.record(replace(entry, revision=revised))

    table = _table(entry)
    is_held = table["held"] > 0
    return Orders(
        as_of=market.label(-1),
        age_days=calendar.age_in_days(market),
        for_close=calendar.next_label(market) if trading.lag else market.label(-1),
        strategy=str(strategy),
        due=entry.due,
        next_due=next_due,
        table=table[latest.tradable & (is_held | (table["target_weight"] > 0) | (table["shares"] != 0))],
        untraded=table[~latest.tradable & is_held],
        outside=stated.outside if stated else {},
        wealth=float(entry.positions.held @ latest.prices) + entry.money + entry.deposit,
        deposit=entry.deposit,
        cash_left=entry.left,
        journal=str(journal.path) if journal else None,
        differences=tuple(remarks.differences),
        doubts=tuple(remarks.doubts),
        notes=tuple(remarks.notes),
    )


def _settings(strategy: Strategy, trading: Trading) -> str:
    """What tells one plan's journal from another's. Costs and the like may change on the way."""
    lag = f" --lag {trading.lag}" if trading.lag else ""
    return f"{strategy} --rebalance {trading.rebalance}{lag}"


def _deposit(given: float | None, replaced: Entry | None, trading: Trading, remarks: Remarks) -> float:
    if given is not None:
        return given
    if replaced is not None and replaced.deposit:
        remarks.notes.append(
            f"The deposit of {replaced.deposit:,.2f} is kept from the earlier run on these prices. "
            "--deposit 0 takes it back."
        )
        return replaced.deposit
    if trading.deposit is not None:
        remarks.notes.append(
            f"The deposits of {trading.deposit} are not assumed. Pass new money with --deposit."
        )
    return 0.0


def _require_something_to_invest(entry: Entry, latest: Latest) -> None:
    if not latest.in_play(entry.positions.held).sum() + entry.money + max(entry.deposit, 0) > 0:
        raise DataError(
            t"There is nothing to invest: no holding can be traded. Give your {Flag('--holdings')}, or the "
            t"money that you have now as one amount, as {Flag('--deposit', '500')}."
        )


def _is_due(
    earlier: Sequence[Entry], decisions: Decisions, market: Market, trading: Trading, remarks: Remarks
) -> bool:
    if not earlier:
        return True
    scheduled = calendar.scheduled_since_rebalance(decisions.due(trading), earlier, market, trading)
    if scheduled and scheduled[-1] < calendar.traded_at(market.periods, trading):
        remarks.notes.append(f"This is the rebalance that was scheduled for {market.label(scheduled[-1])}.")
    return bool(scheduled)


def _table(entry: Entry) -> pd.DataFrame:
    positions = entry.positions
    values = positions.held * positions.price
    whole = values.sum() + entry.money + max(entry.deposit, 0)
    columns = {
        "price": positions.price,
        "held": positions.held,
        "weight": values / whole if whole > 0 else np.zeros_like(values),
        "target_weight": positions.target,
        "shares": positions.ordered,
        "value": positions.ordered * positions.price + 0.0,
        "cost": positions.cost,
    }
    return pd.DataFrame(columns, index=pd.Index(entry.assets, name="asset"))
