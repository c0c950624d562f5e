"""What blanks and zeros mean: late listings, gaps, delistings and total losses."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from portfolio.arrays import Codes, Flags, Floats
from portfolio.data.errors import ReadingOptionError
from portfolio.data.quotes import Kind, label
from portfolio.errors import DataError, listing
from portfolio.messages import Flag

QUOTED, GAP, UNLISTED = 0, 1, 2
COMPLETE, SOME_UNLISTED, DISRUPTED = 0, 1, 2  # of a close, over all the assets
MOST_NOTES_OF_A_KIND = 12
_LIST_LATE = "list late"
LATE_CLOSES = 2  # so few blanks at the end of the data are quotes that have not arrived yet


class Listings(NamedTuple):
    ratios: Floats  # periods x assets; 1 where an asset has no move of its own
    status: Codes  # closes x assets
    notes: list[str]
    largest_moves: Floats  # for each asset, as a factor either way


def resolve(
    values: Floats,
    index: pd.Index,
    assets: Sequence[str],
    kind: Kind,
    rows: slice,
    stale: Mapping[str, pd.Index],
) -> Listings:
    """Ratios and listing status over `rows`, in which every asset has a quote.

    The other rows only tell gaps from delistings. At an asset's `stale` closes it has a price but no quote.
    """
    window = values[rows]
    closes = index[rows]
    is_regular = (window.min(axis=0) > 0) & (window.max(axis=0) < np.inf)
    irregular = [asset for asset, name in enumerate(assets) if not is_regular[asset] or name in stale]
    if irregular:
        _refuse_impossible(window, closes, assets, kind)
    with np.errstate(all="ignore"):
        ratios = np.divide(window[1:], window[:-1], order="C") if kind == "prices" else window[1:].copy()
    status = np.full(window.shape, QUOTED, dtype=np.int8)
    events: dict[str, list[str]] = {}
    for asset in irregular:
        name = assets[asset]
        column = np.ascontiguousarray(values[:, asset])
        _refuse_inner_zero(column, index, name, rows)
        codes = _status(column)[rows]
        quotes = np.flatnonzero(codes == QUOTED)
        if name in stale:
            codes[closes.isin(stale[name]) & (codes == QUOTED)] = GAP
        codes[~np.logical_or.accumulate(codes == QUOTED)] = UNLISTED
        status[:, asset] = codes
        moves = _moves(column[rows], quotes, kind)
        ratios[:, asset] = moves
        for event, note in _describe(name, codes, moves, closes, _late(column)[rows]):
            events.setdefault(event, []).append(note)
    highest = ratios.max(axis=0)
    if np.isinf(highest).any():
        period, asset = np.argwhere(np.isinf(ratios))[0]
        raise DataError(
            f"{assets[asset]} moves by more than a float can hold on {label(closes[period + 1])}."
        )
    notes = [note for event in events for note in _capped(event, events[event])]
    return Listings(ratios, status, notes, np.maximum(highest, 1 / np.maximum(ratios.min(axis=0), 1e-300)))


def fill_unlisted(ratios: Floats, status: Codes) -> None:
    """Give each asset that is not listed the mean ratio of those that are, in place."""
    if (status == UNLISTED).any():
        absent = status[:-1] == UNLISTED
        listed = (~absent).sum(axis=1)
        mean = np.where(listed > 0, ratios.sum(axis=1, where=~absent) / np.maximum(listed, 1), 1.0)
        np.copyto(ratios, mean[:, None], where=absent)


def conditions(status: Codes) -> Codes:
    """For each close: DISRUPTED by a gap, the end of one or a delisting; else whether all are listed."""
    if (status == QUOTED).all():
        return np.full(len(status), COMPLETE, dtype=np.int8)
    unlisted = status == UNLISTED
    gaps = (status == GAP).any(axis=1)
    disrupted = gaps | unlisted.all(axis=1)
    disrupted[1:] |= gaps[:-1] | delisting_periods(status).any(axis=1)
    return np.select([disrupted, unlisted.any(axis=1)], [DISRUPTED, SOME_UNLISTED], COMPLETE).astype(np.int8)


def delisting_periods(status: Codes) -> Flags:
    """Marks the period at whose close an asset turns out to be gone."""
    return (status[:-1] != UNLISTED) & (status[1:] == UNLISTED)


def _refuse_impossible(window: Floats, closes: pd.Index, assets: Sequence[str], kind: Kind) -> None:
    impossible = (window < 0) | np.isinf(window)
    if impossible.any():
        row, asset = np.argwhere(impossible)[0]
        if kind == "prices":
            remedy = (
                t"; if these are returns, pass {Flag('--kind', 'returns')} or {Flag('--kind', 'percent')}"
            )
        else:
            remedy = t", or check {Flag('--kind')}: nothing loses more than 100%"
        raise ReadingOptionError(
            t"{assets[asset]} has a {kind[:-1]} of {window[row, asset]:g} on {label(closes[row])}, which is "
            t"impossible. Correct or blank that cell{remedy}."
        )


def _refuse_inner_zero(column: Floats, index: pd.Index, name: str, rows: slice) -> None:
    quotes = np.flatnonzero(column > 0)
    first, last = max(quotes[0], rows.start), min(quotes[-1], rows.stop)
    zeros = np.flatnonzero(column[first:last] == 0)
    if len(zeros):
        raise DataError(
            f"{name} falls to zero on {label(index[first + zeros[0]])} and is quoted again later. "
            "Leave the cell blank if there was no quote."
        )


def _status(column: Floats) -> Codes:
    codes = np.full(len(column), UNLISTED, dtype=np.int8)
    quotes = np.flatnonzero(column > 0)
    after = column[quotes[-1] + 1 :]
    longest_gap = np.diff(quotes).max(initial=1) - 1
    if (after == 0).any():
        end = quotes[-1] + 1 + int(np.argmax(after == 0))
    else:
        end = len(column) if len(after) <= max(longest_gap, LATE_CLOSES) else quotes[-1] + 1
    codes[quotes[0] : end] = GAP
    codes[quotes] = QUOTED
    return codes


def _late(column: Floats) -> Flags:
    """Marks the blanks that end the data, if they are few enough to be late quotes."""
    late = np.zeros(len(column), dtype=bool)
    blanks = int(np.isnan(column[::-1]).argmin())
    if 0 < blanks <= LATE_CLOSES:
        late[-blanks:] = True
    return late


def _moves(column: Floats, quotes: np.ndarray, kind: Kind) -> Floats:
    """The price is carried over blanks, so a whole move lands on the close that quotes it."""
    moves = np.ones(len(column) - 1)
    with np.errstate(over="ignore"):
        moves[quotes[1:] - 1] = column[quotes[1:]] / (column[quotes[:-1]] if kind == "prices" else 1.0)
    moves[quotes[-1] + np.flatnonzero(column[quotes[-1] + 1 :] == 0)[:1]] = 0.0
    return moves


def _describe(name: str, codes: Codes, moves: Floats, closes: pd.Index, late: Flags) -> list[tuple[str, str]]:
    listed = np.flatnonzero(codes != UNLISTED)
    if not len(listed):
        return [("are never traded", f"{name} has no quote near any close, so it is never traded.")]
    gaps = np.flatnonzero((codes == GAP) & ~late)
    awaited = np.flatnonzero((codes == GAP) & late)
    events = []
    if listed[0] > 0:
        events.append((_LIST_LATE, f"{name} ({label(closes[listed[0]])})"))
    if len(gaps):
        when = f"on {label(closes[gaps[0]])}"
        if len(gaps) > 1:
            when = f"at {len(gaps):,} closes, the first {when}"
        events.append(("have gaps", f"{name} has a gap (no quote) {when}: its price is carried, untraded."))
    if len(awaited):
        note = (
            f"{name} has no quote from {label(closes[awaited[0]])} on, which is taken as late data and "
            "not as a delisting: its price is carried, untraded."
        )
        events.append(("have late data", note))
    if listed[-1] < len(codes) - 1:
        when = label(closes[listed[-1] + 1])
        if moves[listed[-1]] == 0:
            events.append(("are total losses", f"{name} falls to zero for good on {when}: a total loss."))
        else:
            events.append(("are delisted", f"{name} is delisted: it has no quote from {when} on."))
    return events


def _capped(event: str, notes: list[str]) -> list[str]:
    if event == _LIST_LATE:
        return [f"Late listings, with their first quotes: {listing(notes, MOST_NOTES_OF_A_KIND)}."]
    rest = len(notes) - MOST_NOTES_OF_A_KIND
    if rest <= 1:
        return notes
    return [*notes[:MOST_NOTES_OF_A_KIND], f"{rest:,} more assets {event}; `portfolio data show` lists each."]
