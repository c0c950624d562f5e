"""What `orders` answers."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pandas as pd


class Doubt(NamedTuple):
    """A reason for a person to look before the orders are placed."""

    kind: Literal["repeated", "stale", "differences", "revised", "unsellable"]
    text: str


class Difference(NamedTuple):
    """The shares of an asset, where the holdings are not what the journal expects."""

    asset: str
    journal: float
    held: float


@dataclass
class Remarks:
    """What a run finds to say on its way."""

    notes: list[str] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)


@dataclass(frozen=True)
class Orders:
    """`table` has a row for each quoted asset that is held or wanted; sales are negative.

    `untraded` has the holdings that cannot be traded on the last date.
    """

    as_of: str
    age_days: int | None  # of those prices, today
    for_close: str  # `as_of`, or under a lag the close that is expected next
    strategy: str
    due: bool
    next_due: str | None  # the close of the journal's next rebalance, if it is known
    table: pd.DataFrame
    untraded: pd.DataFrame
    outside: dict[str, float]  # the shares of holdings that are no part of the plan
    wealth: float  # holdings, money and deposit, before costs
    deposit: float
    cash_left: float
    journal: str | None
    differences: tuple[Difference, ...]
    doubts: tuple[Doubt, ...]
    notes: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {
            "as_of": self.as_of,
            "age_days": self.age_days,
            "for_close": self.for_close,
            "strategy": self.strategy,
            "due": self.due,
            "next_due": self.next_due,
            "orders": self.table.reset_index().to_dict("records"),
            "untraded": self.untraded.reset_index().to_dict("records"),
            "outside": [{"asset": asset, "held": held} for asset, held in self.outside.items()],
            "wealth": self.wealth,
            "deposit": self.deposit,
            "cost": float(self.table["cost"].sum()),
            "cash_left": self.cash_left,
            "journal": self.journal,
            "differences": [difference._asdict() for difference in self.differences],
            "doubts": [doubt._asdict() for doubt in self.doubts],
            "notes": list(self.notes),
        }
