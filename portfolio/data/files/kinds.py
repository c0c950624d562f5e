"""Whether a file holds prices, ratios, returns or percent returns."""

import re
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from portfolio.data.files import words
from portfolio.data.files.layouts import Sheet
from portfolio.data.quotes import Quotes, label
from portfolio.errors import DataError, listing

KINDS = {
    "prices": "prices",
    "ratios": "ratios (1.02 is a gain of 2%)",
    "returns": "returns (0.02 is a gain of 2%)",
    "percent": "percent returns (2 is a gain of 2%)",
}
MISSING_RETURNS = [-99.99, -999.0]  # Kenneth French's library
ENOUGH = 20  # values, before their pattern counts as evidence

Series = list[NDArray[np.float64]]


def as_kind(quotes: Quotes, sheet: Sheet, kind: str | None) -> Quotes:
    """The sheet's numbers, which `quotes` has in order, as prices or as ratios."""
    table, notes = quotes.table, list(quotes.notes)
    if sheet.percent_signs and kind in ("prices", "ratios"):
        raise DataError(f"The values have % signs, so they are not {kind}. Pass --kind percent for returns.")
    if kind is None:
        kind, reason = _decide(table, sheet)
        notes += [f"The numbers were read as {KINDS[kind]}, as {reason}; --kind overrides this."] * bool(
            reason
        )
    if kind == "prices":
        return replace(quotes, notes=tuple(notes))
    if kind != "ratios" and (coded := np.isin(table.to_numpy(), MISSING_RETURNS)).any():
        table = table.mask(coded)
        notes.append("Returns of -99.99 and -999 were read as missing.")
    scale = 100 if kind == "percent" or sheet.percent_signs else 1
    ratios = table if kind == "ratios" else 1 + table / scale
    if len(negative := np.argwhere(ratios.to_numpy() < 0)):
        row, column = negative[0]
        raise DataError(
            f"{table.columns[column]} has {table.iat[row, column]:.10g} on {label(table.index[row])}, which "
            f"among {KINDS[kind]} is a loss of more than everything. Correct it, or check --kind."
        )
    return Quotes(ratios, "ratios", tuple(notes))


def _decide(table: pd.DataFrame, sheet: Sheet) -> tuple[str, str]:
    """The kind and the evidence for it, which is empty for plain prices."""
    role = words.role(sheet.field)
    if sheet.percent_signs:
        return "percent", "they have % signs"
    if role in words.PRICE_ROLES:
        return "prices", ""
    filled = (column[~np.isnan(column)][:5000] for column in table.to_numpy().T)
    series = list(islice((column for column in filled if column.any()), 20))
    if not series:
        return "prices", ""
    values = np.concatenate(series)
    coded = np.isin(values, MISSING_RETURNS)
    values = values[~coded & (values != 0)]
    size = np.quantile(np.abs(values), 0.5, method="lower") if len(values) else 0
    said = words.plain(f"{sheet.title} {sheet.field} {' '.join(table.columns[:50])} .")
    named = role == "return" or (size < 30 and bool(re.search(r"\b(returns?|ret)\b", said)))
    if named and re.search(r"\blog\b", said):
        raise DataError("These look like log returns. Convert them to simple returns, or else pass --kind.")
    if named and (coded.any() or "crsp" in said or "%" in sheet.field) and role != "ratio":
        return "percent", "the file's headings say so"
    if len(values) and (values < 0).mean() >= 0.1 and (size < 10 or named):
        decision = _among_returns(values, size, named=named, intraday=_is_intraday(table.index))
    else:
        decision = _among_levels([column[column > 0] for column in series if (column > 0).any()])
        if decision and decision[0] == "prices" and ((named and size < 10) or role in ("return", "ratio")):
            decision = None
    if decision is None:
        examples = listing(f"{value:.6g}" for value in series[0][:3])
        raise DataError(
            f"It is not clear what numbers such as {examples} are. "
            f"Pass --kind with one of: {', '.join(KINDS.values())}."
        )
    return decision


def _is_intraday(index: pd.Index) -> bool:
    return isinstance(index, pd.DatetimeIndex) and not index.is_normalized


def _among_returns(
    values: NDArray[np.float64], size: float, *, named: bool, intraday: bool
) -> tuple[str, str] | None:
    if not named and len(values) < ENOUGH:
        return None
    if (values < -1).mean() > 0.02:
        return "percent", "many are negative and some are below -1"
    # Over minutes, percent returns are as small as a day's fractions.
    if values.min() >= -1 and size < 0.05 and not intraday:
        return "returns", "they are small and many are negative"
    return None


def _among_levels(series: Series) -> tuple[str, str] | None:
    """Prices stay near their last value; ratios scatter round 1 afresh in every period."""
    if not series or any(np.quantile(column, 0.1) >= 1 and column.max() > 2 for column in series):
        return "prices", ""
    logs = [np.log(column) for column in series]
    moving = [column for column in logs if len(column) >= ENOUGH and np.ptp(column) > 0]
    # About 1 for independent values, and near 0 for a random walk.
    roughness = np.median([np.mean(np.diff(c) ** 2) / (2 * c.var()) for c in moving]) if moving else np.nan
    if roughness < 0.3:
        return "prices", "each is close to the one before"
    if any(np.ptp(column) < 0.4 and np.abs(column).min() > 0.3 for column in logs):
        return "prices", "they keep to a level far from 1"
    centred = all(abs(column.mean()) < 0.1 for column in logs) and all(c.min() < 0 < c.max() for c in moving)
    # A pegged currency also scatters round 1, but by much less.
    if roughness > 0.6 and centred and max(column.std() for column in moving) > 0.003:
        return "ratios", "they scatter round 1"
    return None
