"""Trading options as users write them, parsed, with the tables that they name read."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from portfolio.data import tables
from portfolio.settings import Trading
from portfolio.settings.tables import Unread

_READERS = {
    "signals": tables.read_signals,
    "rates": tables.read_rates,
    "deposits": tables.read_deposits,
    "groups": tables.read_groups,
    "universe": tables.read_universe,
    "costs": tables.read_costs,
}


def read_terms(given: Mapping[str, Any]) -> dict[str, Any]:
    """The values of the options that are not None."""
    return {
        name: _READERS[value.role](value.source) if isinstance(value, Unread) else value
        for name, value in Trading.parse(given).items()
    }


def trading_of(given: Mapping[str, Any], base: Trading | None = None) -> Trading:
    """`base`, or the defaults, overridden by the given options."""
    return replace(base or Trading(), **read_terms(given))
