"""Moves that are more likely a fault in the data than in the market, and what each looks like."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from portfolio.arrays import Floats
from portfolio.data.quotes import Quotes

SMALLEST = 1.6  # no smaller move is ever a jump
_ALWAYS, _FOURFOLD = math.log(20), math.log(3.6)
_HABIT_MOVES = 20
_FAR = 8  # times the median move
_SPLITS = np.array([2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 20, 25, 30, 40, 50])
_UNITS = np.array([100, 1000])
_LONGEST_SPIKE = 2  # quotes


class Jump(NamedTuple):
    row: int  # where the move lands
    factor: float
    looks_like: str
    blank: tuple[int, ...] = ()  # the rows that a repair would blank,
    divisor: float = 1.0  # or what it would divide the move by

    @property
    def repairable(self) -> bool:
        return bool(self.blank) or self.divisor != 1


def find_jumps(quotes: Quotes, asset: str) -> Iterator[Jump]:
    """In one asset's column of quotes that are in order."""
    column, is_prices = quotes.table[asset].to_numpy(), quotes.kind == "prices"
    rows = np.flatnonzero((column > 0) & (column < np.inf))
    logs = np.log(column[rows])
    moves, lands = (np.diff(logs), rows[1:]) if is_prices else (logs, rows)
    waits = np.diff(rows) if is_prices else np.diff(rows, prepend=rows[:1] - 1)
    sizes = np.abs(moves[moves != 0])
    # A move that ends a long gap may be larger.
    habit = (np.median(sizes) if len(sizes) >= _HABIT_MOVES else np.inf) * np.sqrt(waits)
    # Whoever writes ratios as such may well mean a textbook market, where anything goes.
    from_prices = is_prices or quotes.from_returns

    resumes = 0
    for move in np.flatnonzero(np.abs(moves) > math.log(SMALLEST)).tolist():
        size, row = abs(moves[move]), int(lands[move])
        unusual, divisor = size > _FAR * habit[move], _round_factor(moves[move], habit[move])
        unadjusted = is_prices and asset not in quotes.adjusted and _in_ticks(column[rows[: move + 1][-20:]])
        stops = (from_prices and size >= _ALWAYS - 1e-12) or (
            unusual and (size >= _FOURFOLD or (divisor is not None and unadjusted))
        )
        if not stops or move < resumes:
            continue
        factor = math.exp(min(moves[move], 700))
        if length := _spike_length(moves[move:]):
            resumes = move + length + 1
            yield Jump(row, factor, "a spike", blank=tuple(lands[move : move + length].tolist()))
        elif divisor is not None:
            is_unit = max(divisor, 1 / divisor) > _SPLITS[-1] + 1
            yield Jump(row, factor, "a change of unit" if is_unit else "a split", divisor=divisor)
        elif not is_prices or move == len(moves) - 1:
            yield Jump(row, factor, "a wrong number", blank=(row,))
        else:
            yield Jump(row, factor, "a wrong number", blank=(int(rows[0]),) if move == 0 else ())

    if from_prices and len(rows) and column[-1] == 0 and not (column[rows[-1] : -1] == 0).any():
        last = len(column) - 1
        yield Jump(last, 0.0, "a quote that has not arrived, as only the last close is zero", blank=(last,))


def _spike_length(moves: Floats) -> int:
    """For how many quotes the first move lasts, if the price then comes back; else 0."""
    left = np.abs(np.cumsum(moves[: _LONGEST_SPIKE + 1]))
    back = np.flatnonzero(left < min(0.25 * left[0], math.log(SMALLEST)))
    return int(back[0]) if len(back) else 0


def _round_factor(move: float, habit: float) -> float | None:
    """The split or change of unit that this move is near, allowing for the day's own move on top."""
    factors = np.log(np.concatenate([_SPLITS, _UNITS]))
    nearest = int(np.abs(factors - abs(move)).argmin())
    tolerance = 0.07 * factors[nearest]  # the larger a move, the less else it can be
    if move < 0 and math.isfinite(habit):  # a volatile index does double in a day, but never halves
        tolerance = max(tolerance, 3 * habit)
    if abs(factors[nearest] - abs(move)) > tolerance:
        return None
    return float(round(math.exp(factors[nearest]))) ** math.copysign(1, move)


def _in_ticks(prices: Floats) -> bool:
    """Whether most are whole cents or 64ths, to single precision. Adjusting prices leaves finer digits."""
    off = [np.abs(prices - np.round(prices * ticks) / ticks) for ticks in (100, 64)]
    return bool((np.minimum(*off) <= 1e-6 + 1e-7 * prices).mean() > 0.5)
