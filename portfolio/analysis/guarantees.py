"""Promises about net wealth, checked at every close."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from portfolio.arrays import Flags, Floats
from portfolio.engine.run import Run
from portfolio.ledger.schedule import NO_TRADE
from portfolio.market.listings import GAP, UNLISTED, delisting_periods
from portfolio.strategies.base import Netted, Strategy
from portfolio.theory.promise import Outcome, Promise

_ROUNDING = 1e-9


def promises_of(run: Run) -> list[Promise]:
    """Each has a `failure` if this run does not meet its assumptions."""
    if type(run.strategy).promises is Strategy.promises:
        return []
    papers = run.decisions.paper_log_wealth
    outcome = Outcome(
        run.market,
        run.book.log_wealth(),
        run.decisions.gross_weights(),
        None if papers is None else papers[run.decisions.first :],
        trades_every_close=bool(_trading_closes(run).all()),
    )
    failure = next(_failed_assumptions(run), None)
    return [each._replace(failure=failure or each.failure) for each in run.strategy.promises(outcome)]


def describe(run: Run, promise: Promise) -> dict[str, Any]:
    """`least` is the lowest share of the reference that it had after the first close."""
    with np.errstate(invalid="ignore"):
        lead = (run.book.log_wealth() - promise.reference)[1:]
    lead[np.isnan(lead)] = 0.0  # both are ruined
    period = int(lead.argmin())
    least = math.exp(min(lead[period], 700.0))
    figures = {
        "kind": promise.kind,
        "share": promise.share,
        "of": promise.of,
        "least": least,
        "margin": least / promise.share - 1,
        "date": run.market.label(period + 1),
        "kept": None if promise.failure else bool(least >= promise.share * (1 - _ROUNDING)),
        "withheld": promise.failure,
    }
    return figures | {"sentence": _sentence(run.name, figures)}


def promised(run: Run, promises: list[Promise]) -> pd.DataFrame:
    """The least log wealth that each promise which applies allows, at each close."""
    floors = {
        _in_words(each.share, each.of): each.reference + math.log(each.share)
        for each in promises
        if not each.failure
    }
    return pd.DataFrame(floors, index=run.market.index.copy())


def allocation(run: Run) -> pd.DataFrame | None:
    """The share of a mixture's money that each paper account has, at each close."""
    parts = run.strategy.ensemble()
    papers = run.decisions.paper_log_wealth
    if not isinstance(parts, Netted) or papers is None:
        return None
    logs = papers[run.decisions.first :]
    with np.errstate(invalid="ignore"):  # where all are ruined, there are no shares
        shares = np.exp(logs - np.logaddexp.reduce(logs, axis=1)[:, None])
    table = pd.DataFrame(shares, run.market.index.copy(), [account.name for account in parts.accounts])
    return table.T.groupby(level=0, sort=False).sum(min_count=1).T if table.columns.has_duplicates else table


def _sentence(name: str, figures: dict[str, Any]) -> str:
    if figures["kind"] == "drawdown":
        word = f"never to fall more than {_percent(1 - figures['share'])} from its peak"
        seen = f"its worst fall was {_percent(max(1 - figures['least'], 0.0))}"
    else:
        word = f"never to have less than {_in_words(figures['share'], figures['of'])}"
        seen = f"at worst it had {_percent(figures['least'])} of that wealth"
    if figures["withheld"]:
        return f"The promise of {name}, {word}, does not cover this run: {figures['withheld']}."
    verdict = "It kept its word" if figures["kept"] else "It broke its word"
    return f"{name} promises {word}, after costs. {verdict}: {seen} ({figures['date']})."


def _in_words(share: float, of: str) -> str:
    return of if share == 1 else f"{_percent(share)} of {of}"


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%" if share < 9 else f"{share:,.0%}"


def _failed_assumptions(run: Run) -> Iterator[str]:
    """The proofs need each target to be traded in full, at once, and at no cost but its rate."""
    trading = run.trading
    market = run.market
    statement = run.book.statement
    frictions = {
        "its trades are made after a lag": trading.lag,
        "a band may stop its trades": trading.band,
        "it pays commissions": trading.commission,
        "it pays for market impact": trading.impact,
        "its large orders are spread over days": trading.max_participation,
        "its orders are rounded to whole shares": trading.whole_shares,
        "its small orders are dropped": trading.min_trade,
        "it may not sell": trading.no_sell,
        "money is paid in or out on the way": statement is not None and statement.paid_in[1:].any(),
    }
    yield from (reason for reason, applies in frictions.items() if applies)

    status = market.status[:-1]
    for close, asset in np.argwhere(status == GAP)[:1]:
        yield f"{market.assets[asset]} has no quote on {market.label(close)}, so it could not be traded"
    for close in np.flatnonzero((status == UNLISTED).all(axis=1))[:1]:
        yield f"no asset is listed on {market.label(close)}"
    sold = delisting_periods(status) & (market.table[:-1] > 0) & ~_trading_closes(run)[1:, None]
    for period, asset in np.argwhere(sold)[:1]:
        yield f"{market.assets[asset]} had to be sold on {market.label(period + 1)}, between trading dates"
    if _mandate_binds(run):
        yield "the mandate changes its trades"


def _trading_closes(run: Run) -> Flags:
    decisions = run.decisions
    return decisions.due(run.trading)[decisions.first : decisions.market.periods] != NO_TRADE


def _mandate_binds(run: Run) -> bool:
    """A target that a limit has moved lies on that limit."""
    decisions = run.decisions
    cap = run.trading.max_turnover
    if cap is not None and ((run.book.traded + run.book.fees) / 2 >= cap - _ROUNDING).any():
        return True
    if decisions.mandate is None:
        return False
    limits = decisions.mandate.constraints
    return any(
        _reaches(weights, limits.lower, limits.upper)
        or _reaches(weights @ limits.rows[1:].T, limits.least[1:], limits.most[1:])
        for weights in (decisions.gross_weights(), decisions.intended(decisions.first)[:-1])
    )


def _reaches(weights: Floats, least: Floats, most: Floats) -> bool:
    at_floor = (least > 0) & (weights <= least + _ROUNDING)
    at_cap = (most < 1) & (weights >= most - _ROUNDING)
    return bool((at_floor | at_cap).any())
