"""Moves that are more likely a fault in the data than in the market, and what each looks like."""

import math
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Floats, Ints
from portfolio.data.quotes import Quotes

SMALLEST = 1.3  # no smaller move is ever a jump
_TWENTYFOLD = math.log(20) - 1e-12
_FOURFOLD = math.log(3.6)  # less a day's own move
_HABIT_MOVES = 20
_FAR = 8  # habits
_NEAR = 3  # habits
_WEEK = 5  # moves
_SPLITS = np.array([1.5, *range(2, 11), *range(15, 51, 5)])
_UNITS = np.array([100.0, 1000.0])
_LONGEST_SPIKE = 2  # quotes


class Fault(StrEnum):
    """Each finishes the words "which looks like"."""

    SPIKE = "a spike"
    SPLIT = "a split"
    UNIT = "a change of unit"
    WRONG_END = "a wrong number"
    LATE = "a quote that has not arrived, as only the last close is zero"
    ADJUSTMENT = "a wrong adjustment"
    UNEXPLAINED = "either a fault or an extreme real move"


class Jump(NamedTuple):
    row: int  # where the move lands
    factor: float
    fault: Fault
    blank: tuple[int, ...] = ()  # the rows that a repair would blank,
    divisor: float = 1.0  # or what it would divide the move by
    reason: str = ""

    @property
    def repairable(self) -> bool:
        return self.fault != Fault.UNEXPLAINED


def find_jumps(quotes: Quotes, asset: str) -> Iterator[Jump]:
    """In one asset's column of quotes that are in order."""
    series = _Series(quotes, asset)
    resumes = 0
    for move in np.flatnonzero(np.abs(series.moves) > math.log(SMALLEST)).tolist():
        if move < resumes or not series.is_suspect(move):
            continue
        jump = series.diagnose(move)
        if jump.fault == Fault.SPIKE:
            resumes = move + len(jump.blank) + 1
        is_real_crash = not jump.repairable and jump.factor < 1 and asset in quotes.splits_listed
        if not is_real_crash:
            yield jump
    if series.ends_in_a_lone_zero():
        last = len(series.column) - 1
        yield Jump(last, 0.0, Fault.LATE, blank=(last,))


def ends_in_a_split(prices: Floats) -> bool:
    """Whether the last move of these prices, with NaN for no quote, looks like one, adjusted or not."""
    series = _Series(Quotes(pd.DataFrame({"price": prices}), "prices"), "price")
    return len(series.moves) > 0 and series.is_roughly_a_split(len(series.moves) - 1)


def nearest_split(move: float) -> float:
    """The factor of the split that is nearest to a log move."""
    return _nearest(_SPLITS, move)


class _Series:
    """One asset's log moves from quote to quote, and the habit against which each is judged."""

    def __init__(self, quotes: Quotes, asset: str) -> None:
        self.column: Floats = quotes.table[asset].to_numpy()
        self.is_prices = quotes.kind == "prices"
        # Whoever writes ratios as such may well mean a textbook market, where anything goes.
        self.is_real = self.is_prices or quotes.from_returns
        self.is_adjusted = asset in quotes.adjusted
        self.as_quoted = self.column
        if quotes.traded is not None and asset in quotes.traded:
            self.as_quoted = quotes.traded[asset].reindex(quotes.table.index).to_numpy()

        self.rows: Ints = np.flatnonzero((self.column > 0) & (self.column < np.inf))
        logs = np.log(self.column[self.rows])
        if self.is_prices:
            self.moves = np.diff(logs)
            self.lands = self.rows[1:]
            waits = np.diff(self.rows)
        else:
            self.moves = logs
            self.lands = self.rows
            waits = np.diff(self.rows, prepend=self.rows[:1] - 1)
        sizes = np.abs(self.moves[self.moves != 0])
        habit = np.median(sizes) if len(sizes) >= _HABIT_MOVES else np.inf
        self.habits = habit * np.sqrt(waits)  # a move that ends a long gap may be larger

    def is_suspect(self, move: int) -> bool:
        size = abs(self.moves[move])
        if self.is_real and size >= _TWENTYFOLD:
            return True
        if not size > _FAR * self.habits[move]:
            return False
        if size >= _FOURFOLD:
            return True
        if (
            self.is_adjusted
            or not self.is_prices
            or not _in_ticks(self.as_quoted[self.rows[: move + 1][-20:]])
        ):
            return False
        return self.is_roughly_a_split(move)

    def is_roughly_a_split(self, move: int) -> bool:
        """That is enough to stop, though not to repair. An index may double, but never halves."""
        if not abs(self.moves[move]) > _FAR * self.habits[move]:
            return False
        split = nearest_split(self.moves[move])
        if abs(math.log(split)) < math.log(2) and not self._is_lone_fall(move):
            return False
        tolerance = 0.07 * abs(math.log(split))
        if self.moves[move] < 0:
            tolerance = max(tolerance, _NEAR * self.habits[move])
        return bool(abs(self.moves[move] - math.log(split)) <= tolerance)

    def _is_lone_fall(self, move: int) -> bool:
        """A bid or a wild week moves a price as far as a 3:2 split, which is a fall among calm days."""
        around = np.delete(self.moves[max(move - _WEEK, 0) : move + _WEEK + 1], min(move, _WEEK))
        return bool((np.abs(around) < -self.moves[move] / 2).all())

    def diagnose(self, move: int) -> Jump:
        size = self.moves[move]
        habit = self.habits[move] if math.isfinite(self.habits[move]) else 0.0
        jump = Jump(int(self.lands[move]), math.exp(min(size, 700)), Fault.UNEXPLAINED)
        if length := _spike_length(self.moves[move:]):
            return jump._replace(fault=Fault.SPIKE, blank=tuple(self.lands[move : move + length].tolist()))

        later_quotes = len(self.moves) - move - 1
        unit = _nearest(_UNITS, size)
        if abs(size - math.log(unit)) <= max(_NEAR * habit, 0.1):
            if later_quotes >= _LONGEST_SPIKE or not self.is_prices:
                return jump._replace(fault=Fault.UNIT, divisor=unit)
            return jump._replace(fault=Fault.WRONG_END, blank=tuple(self.lands[move:].tolist()))

        split = nearest_split(size)
        if habit and not self.is_adjusted and abs(size - math.log(split)) <= _NEAR * habit:
            return jump._replace(fault=Fault.SPLIT, divisor=split)

        if self.is_prices and abs(size) > math.log(_UNITS[-1]):  # past any real move
            if not later_quotes:
                return jump._replace(fault=Fault.WRONG_END, blank=(jump.row,))
            if move == 0:
                return jump._replace(fault=Fault.WRONG_END, blank=(int(self.rows[0]),))
        return jump

    def ends_in_a_lone_zero(self) -> bool:
        if not self.is_real or not len(self.rows) or self.column[-1] != 0:
            return False
        return not (self.column[self.rows[-1] : -1] == 0).any()


def _spike_length(moves: Floats) -> int:
    """For how many quotes the first move lasts, if the price then comes back; else 0."""
    left = np.abs(np.cumsum(moves[: _LONGEST_SPIKE + 1]))
    back = np.flatnonzero(left < min(0.25 * left[0], math.log(1.6)))
    return int(back[0]) if len(back) else 0


def _nearest(factors: Floats, move: float) -> float:
    """The factor that is nearest to a log move, inverted for a fall."""
    return float(factors[np.abs(np.log(factors) - abs(move)).argmin()] ** math.copysign(1, move))


def _in_ticks(prices: Floats) -> bool:
    """Whether most are whole cents or 64ths, to single precision. Adjusting prices leaves finer digits."""
    off = [np.abs(prices - np.round(prices * ticks) / ticks) for ticks in (100, 64)]
    return bool((np.minimum(*off) <= 1e-6 + 1e-7 * prices).mean() > 0.5)
