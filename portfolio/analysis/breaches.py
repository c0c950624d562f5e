"""How far the holdings strayed outside the mandate between trades."""

from typing import Any

import numpy as np

from portfolio.analysis.track_record import TrackRecord
from portfolio.arrays import Floats
from portfolio.engine.run import Run
from portfolio.feasible.mandate import Limit, mandate_on
from portfolio.market.listings import UNLISTED
from portfolio.market.market import Market

_ROUNDING = 1e-9


def breaches(run: Run) -> list[dict[str, Any]]:
    """For each limit, the worst weight at a close before trading, its date, and how often it was broken."""
    mandate = mandate_on(run.decisions.market, run.trading, run.decisions.first)
    if mandate is None:
        return []
    market = TrackRecord.of(run).market
    held = run.held_weights()[: market.periods] * market.table
    # The weights are shares of what the fees left, so they drift by the growth of that.
    growth = (run.book.growth / np.maximum(1 - run.book.fees, _ROUNDING))[: market.periods]
    held /= np.where(growth > 0, growth, np.inf)[:, None]
    rows = []
    for limit in mandate.limits:
        weights = _limited_weights(limit, held, market)
        excess = weights - limit.bound if limit.is_cap else limit.bound - weights
        worst = int(excess.argmax())
        rows.append(
            {
                "limit": str(limit),
                "name": limit.name,
                "kind": "max_weight" if limit.is_cap else "min_weight",
                "bound": limit.bound,
                "worst": float(weights[worst]),
                "date": market.label(worst + 1),
                "share": float((excess > _ROUNDING).mean()),
            }
        )
    return rows


def _limited_weights(limit: Limit, held: Floats, market: Market) -> Floats:
    """At each close, the weight that is nearest to breaking the limit."""
    weights = held[:, limit.members]
    if limit.on_their_sum:
        return weights.sum(axis=1)
    if limit.is_cap:
        return weights.max(axis=1, initial=0.0)
    return weights.min(axis=1, initial=1.0, where=market.status[:-1, limit.members] != UNLISTED)
