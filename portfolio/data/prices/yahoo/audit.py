"""Check Yahoo's adjusted closes against its own dividends, capital gains and splits."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.data.prices.yahoo.currency import split_unit
from portfolio.data.prices.yahoo.history import Unadjusted
from portfolio.data.quotes import Mismatch, label

TOLERANCE = 0.001  # of the price; covers rounded dividends
LAST_DIGIT = 1e-6  # Yahoo rounds some prices to six decimals
HABIT_CLOSES = 60  # on each side of an event
SPLIT_REACH = 5  # closes; a faulty adjustment often begins some days off the split
LARGE_MOVE = np.log(1.4)  # unusual for any asset
LARGE_DIVIDEND = 0.25  # of the price


class Audit(NamedTuple):
    traded: pd.Series
    mismatches: list[Mismatch]


def audit(symbol: str, closes: pd.Series, unadjusted: Unadjusted, currency: str) -> Audit:
    """The closes as traded, and the moves of the positive, adjusted `closes` that the events contradict."""
    plain = unadjusted.closes.reindex(closes.index)
    plain = plain[plain > 0]
    dates = plain.index
    prices = plain.to_numpy()
    adjusted = closes.loc[dates].to_numpy()
    moves = np.diff(np.log(prices), prepend=np.nan)
    reasons: dict[int, str] = {}

    # Each has one more row than the closes, for a split since the last of them.
    splits = np.ones(len(dates) + 1)
    faults = np.ones(len(dates) + 1)
    for date, ratio in unadjusted.splits.items():
        row = dates.searchsorted(date)
        found = _split_faults(moves, row, ratio)
        splits[max(row, min(found, default=row))] *= ratio
        for step, fault in found.items():
            faults[step] *= fault
            how = "adjusted twice" if fault == ratio else "not adjusted"
            reasons[step] = f"its prices are {how} for the {ratio:g}-for-1 split of {label(date)}"
    traded = plain * np.cumprod((splits * faults)[::-1])[::-1][1:]

    # Yahoo multiplies all earlier closes by 1 - payout / previous close.
    before = np.roll(prices, 1) * faults[:-1]  # the first row wraps around, and is never reported
    kept = np.roll(adjusted, 1) / adjusted * prices / before
    dividends, gains = (_by_close(paid, dates) for paid in (unadjusted.dividends, unadjusted.capital_gains))
    payouts = np.zeros(len(dates))
    for row in np.flatnonzero(dividends + gains).tolist():
        readings = _readings(dividends[row] / before[row], gains[row] / before[row], split_unit(currency)[1])
        if splits[row] != 1:  # on a split's own day, Yahoo may list the payout for an old share
            readings += [reading / splits[row] for reading in readings]
        payouts[row] = _payout(readings, 1 - kept[row], 1 - prices[row] / before[row], _habit(moves, row))

    factors = (1 - payouts) / kept
    rounding = LAST_DIGIT / np.minimum(prices, adjusted)
    wrong = np.abs(np.log(factors)) > TOLERANCE + rounding + np.roll(rounding, 1)
    mismatches = []
    for row in (np.flatnonzero(wrong[1:]) + 1).tolist():
        reason = reasons.get(row) or (
            f"Yahoo adjusted for a payout of {1 - kept[row]:.2%} of the price, "
            f"where its dividends and capital gains bear out {payouts[row]:.2%}"
        )
        mismatches.append(Mismatch(symbol, dates[row], float(factors[row]), reason))
    return Audit(traded, mismatches)


def _by_close(amounts: pd.Series, dates: pd.DatetimeIndex) -> Floats:
    """An amount paid on a day with no quote shows in the next close."""
    totals = np.zeros(len(dates) + 1)
    np.add.at(totals, dates.searchsorted(amounts.index), amounts.to_numpy())
    return totals[:-1]


def _habit(moves: Floats, row: int) -> float:
    """The median size of the other moves near `row`, or infinity if there are none."""
    near = np.abs(np.r_[moves[max(row - HABIT_CLOSES, 0) : row], moves[row + 1 : row + 1 + HABIT_CLOSES]])
    near = near[near > 0]
    return float(np.median(near)) if len(near) else np.inf


def _split_faults(moves: Floats, row: int, ratio: float) -> dict[int, float]:
    """The rows at which the price jumps by the split, which it should not, and the factor of each jump."""
    size = abs(np.log(ratio))
    reach = SPLIT_REACH if size > LARGE_MOVE else 0
    unusual = min(8 * _habit(moves, row), LARGE_MOVE)
    faults = {}
    for step in range(max(row - reach, 1), min(row + reach + 1, len(moves))):
        tolerance = size / 2 if step == row else size / 4
        for fault in (1 / ratio, ratio):
            if abs(moves[step]) > unusual and abs(moves[step] - np.log(fault)) < tolerance:
                faults[step] = fault
    return faults


def _readings(dividend: float, gain: float, parts: int) -> list[float]:
    """What may really have been paid. All amounts are shares of the previous close."""
    if np.isclose(dividend, gain, rtol=0.001, atol=0):
        return [gain]  # one payout, listed under both names
    readings = [dividend + gain]
    if dividend > gain > 0:
        readings.append(dividend)  # Yahoo's dividend often includes the gain
    if parts > 1:
        readings.append((dividend + gain) * parts)  # listed in pounds beside prices in pence
        if dividend > LARGE_DIVIDEND:
            readings.append((dividend + gain) / parts)  # turned into pence twice
    return readings


def _payout(readings: list[float], applied: float, fall: float, habit: float) -> float:
    """The reading nearest to Yahoo's adjustment, unless the price's fall clearly speaks for another."""
    possible = [reading for reading in readings if reading < 1]
    if not possible:
        return applied
    given = min(possible, key=lambda reading: abs(reading - applied))
    borne_out = min(possible, key=lambda reading: abs(reading - fall))
    if abs(given - borne_out) > 2 * habit and abs(given - fall) > 3 * habit:
        return borne_out
    return given
