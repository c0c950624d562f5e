"""Whether a file holds prices, ratios, returns or percent returns."""

import re
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from portfolio.data.cells import words
from portfolio.data.cells.headings import PRICE_ROLES
from portfolio.data.errors import ReadingOptionError
from portfolio.data.quotes import Quotes, label
from portfolio.errors import listing
from portfolio.messages import Flag

KINDS = {
    "prices": "prices",
    "ratios": "ratios (1.02 is a gain of 2%)",
    "returns": "returns (0.02 is a gain of 2%)",
    "percent": "percent returns (2 is a gain of 2%)",
    "log-returns": "log returns (0.0198 is a gain of 2%)",
}
UNITS = KINDS | {"bp": "returns in basis points", "log percent": "log returns in percent"}
SCALES = {"percent": 100, "log percent": 100, "bp": 10_000}
MISSING_RETURNS = [-99.99, -999.0]  # Kenneth French's library
RUNNING = r"(?i)\b([ymq]td|to date|since)\b"  # in a title, these only say what period the table covers
ENOUGH = 20  # values, before their pattern counts as evidence

Series = list[NDArray[np.float64]]


@dataclass(frozen=True)
class Labels:
    """What a file says about its numbers."""

    field: str  # such as Close; empty in a wide table
    headings: list[str]
    title: str
    percent_signs: bool

    def unit(self) -> str | None:
        """What the headings, or else the title, say. Plain "returns" may still be in percent."""
        units = {_unit(f"{heading} {self.field}".strip()): heading for heading in self.headings}
        if len(units) > 1 and set(units) != {None, "returns"}:
            raise ReadingOptionError(
                t"The headings {listing(map(repr, units.values()))} speak of different kinds of number. Name "
                t"columns of one kind with {Flag('--assets')}, or say what all are with {Flag('--kind')}."
            )
        own = next(filter(None, units), None)
        title = re.sub(RUNNING, "", self.title)
        titled = _unit(title) if re.search(r"(?i)\breturns?\b", title) else None
        return titled or own if own in (None, "returns") else own


def as_kind(quotes: Quotes, labels: Labels, kind: str | None) -> Quotes:
    """Numbers, in order, as prices or as ratios."""
    table = quotes.table
    notes = list(quotes.notes)
    if labels.percent_signs and kind in ("prices", "ratios"):
        raise ReadingOptionError(
            t"The values have % signs, so they are not {kind}. Pass {Flag('--kind', 'percent')} for returns."
        )
    if kind is None:
        kind, reason = _decide(table, labels)
        if reason:
            notes.append(f"The numbers were read as {UNITS[kind]}, as {reason}; --kind overrides this.")
    if kind == "prices":
        return replace(quotes, notes=tuple(notes))
    if kind != "ratios" and (coded := np.isin(table.to_numpy(), MISSING_RETURNS)).any():
        table = table.mask(coded)
        notes.append("Returns of -99.99 and -999 were read as missing.")
    if kind == "ratios":
        ratios = table
    else:
        returns = table / (100 if labels.percent_signs else SCALES.get(kind, 1))
        ratios = np.exp(returns.clip(upper=700)) if kind.startswith("log") else 1 + returns
    if len(negative := np.argwhere(ratios.to_numpy() < 0)):
        row, column = negative[0]
        raise ReadingOptionError(
            t"{table.columns[column]} has {table.iat[row, column]:.10g} on {label(table.index[row])}, which "
            t"among {UNITS[kind]} is a loss of more than everything. Correct it, or check {Flag('--kind')}."
        )
    return Quotes(ratios, "ratios", tuple(notes), from_returns=kind != "ratios")


def _unit(heading: str) -> str | None:
    if not heading.isupper():
        heading = re.sub(r"^[A-Z]{1,4}(?=[ _.])", "", heading)  # BP, LOG and PCT are tickers too
    text = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", heading).lower()
    returns = re.search(r"\b(log|cum)?(returns?|rets?)\b|(mth|dly) ?ret|\w (change|chg)\b", text)
    percent = re.search(r"(?<![0-9])%|\w.* (pct|percent)\b|\b(pct|percent(age)?) \w", text)
    log = re.search(r"\b(log ?ret|ln ret|log\b.*\b(ret|price|close)|ret.*\blog\b|logarithmic)", text)
    if re.search(r"\bcumulat|\bcum ?ret| cum$|^cum (?!div)", text) or (returns and re.search(RUNNING, text)):
        return "cumulative"
    if log or (re.search(r"^(log|ln)(\(| \S+$)|\((log|ln)\)", text) and not heading.isupper()):
        return "log prices" if not returns else "log percent" if percent else "log-returns"
    if re.search(r"\(bps?\)|\w.* bps\b|ret.*\bbp\b|basis points", text):
        return "bp"
    if percent:
        return "percent"
    return "returns" if returns and not re.search(r"return ind", text) else None


def _decide(table: pd.DataFrame, labels: Labels) -> tuple[str, str]:
    """The kind and the evidence for it, which is empty for plain prices."""
    role = words.role(labels.field)
    spelled = (heading for heading in labels.headings if not heading.isupper())  # LOG.CLOSE is a ticker's
    logged = role in PRICE_ROLES and "log prices" in map(_unit, spelled)
    if role in PRICE_ROLES and not labels.percent_signs and not logged:
        return "prices", ""
    unit = "log prices" if logged else labels.unit()
    if unit in ("cumulative", "log prices"):
        raise ReadingOptionError(
            t"The headings speak of cumulative or logged values, which are not each period's returns. Turn "
            t"them into the worth of a holding (1.05 after a gain of 5%), and pass "
            t"{Flag('--kind', 'prices')}."
        )
    if labels.percent_signs:
        return "log percent" if unit and "log" in unit else "percent", "they have % signs"
    filled = (column[~np.isnan(column)][:5000] for column in table.to_numpy().T)
    series = list(islice((column for column in filled if column.any()), 20))
    if not series:
        return "prices", ""
    values = np.concatenate(series)
    coded = np.isin(values, MISSING_RETURNS)
    values = values[~coded & (values != 0)]
    size = np.quantile(np.abs(values), 0.5, method="lower") if len(values) else 0
    named = role == "return" or (size < 30 and unit is not None)
    falls = bool((values < 0).any())
    # A yield is in percent too, and log returns this large may be in percent.
    if unit in UNITS and unit != "returns" and (falls or "ret" in " ".join(labels.headings).lower()):
        if unit != "log-returns" or size < 0.2:
            return unit, "the file's headings say so"
    elif named and role != "ratio" and (coded.any() or "CRSP" in labels.title):
        return "percent", "the file's headings say so"
    if unit not in (None, "returns"):
        decision = None
    elif len(values) and (values < 0).mean() >= 0.1 and (size < 10 or named):
        decision = _among_returns(values, size, named=named, intraday=_is_intraday(table.index))
    else:
        decision = _among_levels([column[column > 0] for column in series if (column > 0).any()])
        if decision and decision[0] == "prices" and ((named and size < 10) or role in ("return", "ratio")):
            decision = None
    if decision is None:
        examples = listing(f"{value:.6g}" for value in series[0][:3])
        raise ReadingOptionError(
            t"It is not clear what numbers such as {examples} are. Pass {Flag('--kind')} with one of: "
            t"{', '.join(KINDS.values())}."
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
