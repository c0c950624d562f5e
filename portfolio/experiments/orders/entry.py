"""One run of `orders`: how the account stood at a close, and what was ordered."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Floats
from portfolio.ledger import RealHoldings

type Date = pd.Timestamp | int  # a close's label: its number, where there are no dates


class Positions(NamedTuple):
    """Each has a cell for each asset."""

    price: Floats
    held: Floats  # shares, before the orders
    ordered: Floats
    cost: Floats
    target: Floats
    earmarked: Floats  # this and `postponed` are as the orders leave them
    postponed: Codes

    @classmethod
    def none(cls, n_assets: int) -> Positions:
        return cls._make([*np.zeros((6, n_assets)), np.zeros(n_assets, np.int8)])

    @property
    def after(self) -> Floats:
        """The shares that the orders leave."""
        return np.maximum(self.held + self.ordered, 0.0)

    @property
    def spent(self) -> float:
        return float(self.ordered @ self.price + self.cost.sum())


@dataclass(frozen=True, eq=False)
class Entry:
    date: Date
    assets: tuple[str, ...]
    positions: Positions
    money: float = 0.0  # left over from the entry before; negative if it was overspent
    deposit: float = 0.0
    left: float = 0.0
    due: bool = False
    wealth: float = 1.0  # net and time-weighted, from 1 at the first entry, before the orders
    peak: float = 1.0
    revision: float = 0.0  # how far this run's targets for the earlier entries were from theirs, summed
    settings: str = ""
    written: str = ""

    @property
    def has_orders(self) -> bool:
        return bool(self.positions.ordered.any())

    def holding(self, shares: Floats) -> Entry:
        return replace(self, positions=self.positions._replace(held=shares))

    def on(self, assets: Sequence[str], places: dict[str, int]) -> Entry:
        """With a cell for each of these assets. `places` says where each of its own goes, if anywhere."""
        kept = [row for row, name in enumerate(self.assets) if name in places]
        goes_to = [places[self.assets[row]] for row in kept]
        positions = Positions.none(len(assets))
        for column in Positions._fields:
            getattr(positions, column)[goes_to] = getattr(self.positions, column)[kept]
        return replace(self, assets=tuple(assets), positions=positions)


def real_holdings(values: Floats, money: float, previous: Entry | None) -> RealHoldings:
    """These, with the earmarks and the unfinished trades that the previous entry left."""
    money = max(money, 0.0)
    waiting = Positions.none(len(values)) if previous is None else previous.positions
    earmarked = float(waiting.earmarked.sum())
    covered = money / earmarked if earmarked > money else 1.0
    return RealHoldings(values, money, waiting.earmarked * covered, waiting.postponed)
