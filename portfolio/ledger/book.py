"""What a ledger records."""

from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats


class Statement(NamedTuple):
    """An account's record, by close, in money."""

    value: Floats  # after the close's deposit and trades
    paid_in: Floats  # without the capital
    prices: Floats  # by asset: what a share is counted at
    shares: Floats  # by asset: bought, or sold if negative
    fees: Floats  # by asset: what that order paid
    impact: Floats  # the part of the close's fees that the orders' size cost

    def rows(self, closes: slice) -> Statement:
        return Statement(*(record[closes] for record in self))


class Book(NamedTuple):
    """By period, with the trade at the close that opens it. Amounts are shares of wealth."""

    growth: Floats  # net of fees; 0 in the period of ruin, and 1 after it
    traded: Floats  # purchases plus sales, without the money that was waiting to be invested
    fees: Floats
    weights: Floats  # as held over each period; empty unless asked for
    statement: Statement | None = None

    def since(self, close: int) -> Book:
        later = slice(close, None)
        statement = self.statement and self.statement.rows(later)
        return Book(self.growth[later], self.traded[later], self.fees[later], self.weights[later], statement)

    def until(self, close: int) -> Book:
        """The periods up to this close. The last of them bears the fees of a sale of everything there."""
        if close == len(self.growth):
            return self
        growth = self.growth[:close].copy()
        fees = self.fees[:close].copy()
        growth[-1:] *= 1 - self.fees[close]
        fees[-1:] = 1 - (1 - fees[-1:]) * (1 - self.fees[close])
        statement = self.statement and self.statement.rows(slice(close + 1))
        return Book(growth, self.traded[:close], fees, self.weights[:close], statement)

    @property
    def ran_dry(self) -> int | None:
        """The close at which an account ended at 0, if it did."""
        if self.statement is None or self.statement.value[-1] > 0:
            return None
        return int((self.statement.value == 0).argmax())

    def log_wealth(self) -> Floats:
        """At each close, from 0 at the first."""
        return log_wealth(self.growth)


def log_wealth(growth: Floats) -> Floats:
    logs = np.zeros(len(growth) + 1)
    with np.errstate(divide="ignore"):
        np.log(growth, out=logs[1:])
    return np.cumsum(logs, out=logs)
