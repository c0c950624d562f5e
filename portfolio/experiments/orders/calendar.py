"""The closes that are still to come, and whether a rebalance is due."""

import datetime
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Ints, frozen
from portfolio.data.quotes import label
from portfolio.engine.decisions import Decisions
from portfolio.experiments.orders.entry import Entry
from portfolio.ledger.schedule import schedule
from portfolio.market.market import Market
from portfolio.settings import Trading

_RECENT = pd.Timedelta(weeks=8)  # the rows that show on which days, and at which times, the data trades
_HORIZON = 400  # closes; enough to find the next date of a yearly calendar in daily prices
_WEEKDAYS = np.arange(7) < 5


def next_closes(index: pd.Index, count: int) -> pd.Index:
    """The closes that should follow these. Holidays cannot be foreseen."""
    if not isinstance(index, pd.DatetimeIndex):
        return pd.RangeIndex(len(index), len(index) + count)
    last = index[-1]
    step = _usual_step(index)
    if step.days >= 27:
        return _months_later(index, round(step.days / 30.44) * np.arange(1, count + 1))
    recent = index[index > last - _RECENT]
    today = np.datetime64(last.date())
    days = np.busday_offset(today, np.arange(count + 1), roll="backward", weekmask=_trading_days(recent))
    timed = recent if step < pd.Timedelta(hours=20) else recent[-1:]
    times = np.unique(timed - timed.normalize())
    closes = pd.DatetimeIndex((days[: count // len(times) + 2, None] + times).ravel())
    return closes[closes > last][:count]


def _usual_step(index: pd.DatetimeIndex) -> pd.Timedelta:
    return index[-60:].diff().median()


def has_long_rows(market: Market) -> bool:
    """Whether a row spans a week or more, so that the newest may still change."""
    return market.dated and _usual_step(market.index).days > 4


def next_label(market: Market) -> str:
    return label(next_closes(market.index, 1)[0])


def _months_later(index: pd.DatetimeIndex, months: Ints) -> pd.DatetimeIndex:
    """On the same day of the month; or at its end if the rows are, though the last may be unfinished."""
    later = pd.DatetimeIndex([index[-1] + pd.DateOffset(months=count) for count in months.tolist()])
    finished = index[-13:-1]
    if finished.is_month_end.all():
        return later + pd.offsets.MonthEnd(0)
    if (finished.days_in_month - finished.day < 5).all() and finished.day.nunique() > 1:
        return later + pd.offsets.MonthEnd(0) + pd.Timedelta(days=1) - pd.offsets.BDay()
    return later


def _trading_days(recent: pd.DatetimeIndex) -> list[bool]:
    """From Monday on. A day that stood in for a holiday, as in weekly prices, is too rare to count."""
    counts = np.bincount(recent.normalize().unique().day_of_week, minlength=7)
    if (recent[-1] - recent[0]).days < 7:
        return list(_WEEKDAYS | (counts > 0))
    return list(3 * counts > counts.max())


def extended(market: Market, count: int) -> Market:
    """With so many closes to come, at which nothing moves. They give a calendar its dates."""
    coming = next_closes(market.index, count)
    quotes = market.origin.quotes.in_order()
    known = quotes.table.loc[: market.index[-1]] if market.dated else quotes.table
    flat = known.ffill().iloc[[-1] * count].set_axis(coming)
    table = pd.concat([known, flat], ignore_index=not market.dated)
    volumes = quotes.volumes
    if volumes is not None and market.dated:
        volumes = volumes[volumes.index <= market.index[-1]]
    quotes = replace(quotes, table=table, traded=quotes.traded if market.dated else None, volumes=volumes)
    return replace(
        market,
        index=market.index.append(coming),
        table=frozen(np.pad(market.table, ((0, count), (0, 0)), constant_values=1.0)),
        status=np.pad(market.status, ((0, count), (0, 0)), mode="edge"),
        origin=replace(market.origin, quotes=quotes),
        whole=None,
    )


def close_of(entry: Entry, market: Market) -> int:
    """Its own close or, where that row has gone (a week that was not over, say), the one after."""
    return int(market.index.searchsorted(entry.date))


def traded_at(close: int, trading: Trading) -> int:
    """The close for which the orders of a run at this one are."""
    return close + (trading.lag > 0)


def scheduled_since_rebalance(
    due: Codes, earlier: Sequence[Entry], market: Market, trading: Trading
) -> list[int]:
    """The scheduled closes that no entry has seen to, up to the one that today's orders are for."""
    done = next((close_of(entry, market) for entry in reversed(earlier) if entry.due), None)
    start = traded_at(close_of(earlier[0], market) if done is None else done, trading) + 1
    return (start + np.flatnonzero(due[start : traded_at(market.periods, trading) + 1])).tolist()


def next_due(decisions: Decisions, market: Market, trading: Trading) -> str | None:
    """The first scheduled close after today's orders."""
    if decisions.own_calendar is None:
        ahead = extended(market, _HORIZON)
        due = schedule(ahead, trading.rebalance, decisions.first, trading.lag)
    else:
        ahead = decisions.market
        due = decisions.due(trading)
    start = traded_at(market.periods, trading) + 1
    later = np.flatnonzero(due[start : ahead.periods + 1])
    return ahead.label(start + int(later[0])) if len(later) else None


def age_in_days(market: Market) -> int | None:
    return (datetime.date.today() - market.moments[-1].date()).days if market.dated else None


def is_stale(market: Market) -> bool:
    """Whether two closes before today are missing. One may be a holiday."""
    return market.dated and next_closes(market.moments, 2)[-1].date() < datetime.date.today()
