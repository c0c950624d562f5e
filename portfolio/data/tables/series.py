"""Values that become known as time passes: signals and yearly rates. A month's is known at its end."""

import re
from functools import partial

import numpy as np
import pandas as pd

from portfolio.data.cells.numbers import decimal_mark, read_numbers
from portfolio.data.tables.dated import read_dated
from portfolio.data.tables.frames import dated_csv
from portfolio.data.tables.reading import TableFile, read_table
from portfolio.errors import DataError, listing
from portfolio.settings import SideTable

RATE_UNITS = {r"%|pct|percent": 100, r"(?<![a-z])bps?(?![a-z])|basis points": 10_000, "fraction|decimal": 1}
LARGEST_FRACTION = 0.25  # a bare rate above this must be in percent
PERIODS_A_YEAR = {"day|daily": 365, "week(ly)?": 52, "month(ly)?|mo": 12, "quarter(ly)?": 4}
YEARLY = r"annual|yearly|(per|a|/) ?(year|yr|annum)|\bp\.?a\b|\bap[ry]\b"

_as_csv = partial(dated_csv, period_ends=True)


def read_signals(given: object) -> SideTable:
    """Any columns of numbers, from a path, a DataFrame or a Series."""
    return read_table(given, "signals", _signals, _as_csv)


def read_rates(given: object) -> SideTable:
    """One column of yearly rates, as fractions."""
    return read_table(given, "rates", _rates, _as_csv)


def _signals(file: TableFile) -> pd.DataFrame:
    dated = read_dated(file.grid())
    decimal = decimal_mark(dated.grid, dated.positions)
    columns = []
    for position in dated.positions:  # one at a time, as each has its own unit
        values, percent_signs = read_numbers(dated.grid, [position], decimal)
        columns.append(values / 100 if percent_signs else values)
    return dated.frame(np.hstack(columns), dated.lasts, dated.positions)


def _rates(file: TableFile) -> pd.DataFrame:
    dated = read_dated(file.grid())
    grid = dated.grid
    positions, _ = dated.apart_from_words()
    if len(positions) > 1:
        names = listing(map(grid.heading, positions))
        raise DataError(f"There are {len(positions)} columns beside the dates ({names}). Keep one, of rates.")
    values, percent_signs = read_numbers(grid, positions, None)
    if np.isnan(values).all():
        raise DataError("Every rate is blank. Give yearly rates in percent, such as 4.5.")
    largest = np.nanmax(np.abs(values))
    heading = grid.header[positions[0]]
    scale = 100 if percent_signs else _scale(heading, largest, ask=not file.is_saved)
    if not file.is_saved:
        _require_yearly(heading, largest / scale)
    rates = values / scale
    if (ruinous := rates[:, 0] <= -1).any():
        complaint = "is a yearly rate of -100% or less. Correct it, or leave the cell empty."
        raise grid.refusal(int(ruinous.argmax()), positions[0], complaint)
    return dated.frame(rates, dated.lasts, positions)


def _require_yearly(heading: str, largest: float) -> None:
    """'Monthly rate' may say how often a yearly rate is quoted, or what is earned in a month."""
    spaced = re.sub("(?<=[a-z])(?=[A-Z])|_", " ", heading).lower()
    without_term = re.sub(r"(\d|one|three|six)[- ]?(day|week|month|mo)\b", "", spaced)  # as in 3-month bills
    for period, count in PERIODS_A_YEAR.items():
        is_credible = 0 < largest * count < 1
        if is_credible and re.search(rf"\b({period})\b", without_term) and not re.search(YEARLY, spaced):
            raise DataError(
                f"'{heading}' may not hold yearly rates. If it does, add 'a year' to that heading. If each "
                "is earned in a shorter time, multiply them too: by 12 for a month."
            )


def _scale(heading: str, largest: float, *, ask: bool) -> int:
    """What bare rates must be divided by."""
    for pattern, scale in RATE_UNITS.items():
        if re.search(pattern, heading.lower()):
            return scale
    if ask and 0 < largest < LARGEST_FRACTION:
        raise DataError(
            f"The largest rate is {largest:g}, which could be {largest:g}% or {largest * 100:g}% a year. "
            f"Head the column '{heading} (%)' for the first, or '{heading} (fraction)' for the second."
        )
    return 100
