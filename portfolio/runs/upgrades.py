"""What a saved run meant, where the release that saved it accepted something that is now asked about."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from portfolio.data.errors import DoubtfulMoveError
from portfolio.data.snapshot import is_earlier_snapshot
from portfolio.data.tables.series import read_saved_rates
from portfolio.loading import load_market
from portfolio.market.market import Market
from portfolio.settings import Data
from portfolio.settings.values import located

_COPY = r"inputs/\d+/[^/]+"


def with_saved_rates(written: Mapping[str, Any]) -> dict[str, Any]:
    """Trading options, with a run folder's copies of rates read: bare rates were always in percent."""
    options = dict(written)
    for name in ("cash", "risk_free"):
        is_copy = isinstance(options.get(name), str) and re.fullmatch(_COPY, options[name])
        if is_copy and located("summary.json").is_file():
            options[name] = read_saved_rates(located(options[name]))
    return options


def saved_market(data: Data) -> Market:
    """A move that was not doubted when the prices were saved, such as a fall by a third, gets a warning."""
    try:
        return load_market(data)
    except DoubtfulMoveError:
        if not any(isinstance(path, Path) and is_earlier_snapshot(path) for path in data.source or ()):
            raise
        return load_market(replace(data, allow_jumps=True))
