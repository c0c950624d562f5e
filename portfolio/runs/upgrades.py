"""What a saved run meant, where the release that saved it accepted something that is now asked about."""

from dataclasses import replace
from pathlib import Path

from portfolio.data.errors import DoubtfulMoveError
from portfolio.data.snapshot import is_earlier_snapshot
from portfolio.loading import load_market
from portfolio.market.market import Market
from portfolio.settings import Data


def saved_market(data: Data) -> Market:
    """A move that was not doubted when the prices were saved, such as a fall by a third, gets a warning."""
    try:
        return load_market(data)
    except DoubtfulMoveError:
        if not any(isinstance(path, Path) and is_earlier_snapshot(path) for path in data.source or ()):
            raise
        return load_market(replace(data, allow_jumps=True))
