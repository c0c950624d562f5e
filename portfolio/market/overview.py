"""What a market holds, asset by asset."""

from dataclasses import replace
from typing import Any

import numpy as np

from portfolio.market.listings import GAP, QUOTED, UNLISTED
from portfolio.market.market import Market


def describe_market(market: Market) -> dict[str, Any]:
    """The `data` part of a JSON result."""
    return {
        "source": market.origin.name,
        "assets": list(market.assets),
        "periods": market.periods,
        "start": market.label(0) if market.dated else None,
        "end": market.label(-1) if market.dated else None,
        "periods_per_year": market.periods_per_year,
        "notes": list(market.notes),
    }


def describe_assets(market: Market) -> list[dict[str, Any]]:
    """Each asset from its own first quote, even where a backtest starts a few days later."""
    whole = (
        Market.build(replace(market.origin, allow_jumps=True), common_start=False) if market.dated else market
    )
    return [describe_asset(whole, asset) for asset in range(len(whole.assets))]


def describe_asset(market: Market, asset: int) -> dict[str, Any]:
    """An asset's span, gaps, extreme moves, and its growth over the periods in which it is listed."""
    status = np.ascontiguousarray(market.status[:, asset])
    quotes = np.flatnonzero(status == QUOTED)
    periods = np.flatnonzero(status[:-1] != UNLISTED)
    moves = market.table[periods, asset]

    def when(close: int) -> str | int:
        return market.label(close) if market.dated else int(close)

    def extreme(position: int) -> dict[str, Any]:
        return {"return": float(moves[position] - 1), "date": when(periods[position] + 1)}

    with np.errstate(divide="ignore", over="ignore"):
        multiple = float(np.exp(np.log(moves).sum()))
    return {
        "name": market.assets[asset],
        "first": when(quotes[0]) if len(quotes) else None,
        "last": when(quotes[-1]) if len(quotes) else None,
        "quotes": len(quotes),
        "gaps": int((status == GAP).sum()),
        "multiple": multiple,
        "worst": extreme(int(moves.argmin())) if len(moves) else None,
        "best": extreme(int(moves.argmax())) if len(moves) else None,
    }
