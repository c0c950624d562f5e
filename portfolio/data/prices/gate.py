"""The one gate on moves: it stops at a jump unless that is allowed, or repairs it if asked to."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd

from portfolio.arrays import Floats
from portfolio.data.errors import DoubtfulMoveError
from portfolio.data.prices.jumps import Fault, Jump, find_jumps
from portfolio.data.quotes import Quotes, label
from portfolio.errors import listing
from portfolio.messages import Caution, Flag, Kind, Text

_MOST_NOTES = 5


def check_moves(quotes: Quotes, movers: Iterable[str], closes: pd.Index, *, allow_jumps: bool) -> list[str]:
    """Stop at a jump between these closes; if jumps are allowed, return notes on them instead.

    `movers` are the assets with a move large enough to be one.
    """
    if quotes.exempt:
        return []
    assets = dict.fromkeys([*movers, *(mismatch.asset for mismatch in quotes.mismatches)])
    found = [
        (asset, jump)
        for asset in assets
        if asset in quotes.table
        for jump in _jumps(quotes, asset)
        if not quotes.dated or closes[0] < quotes.table.index[jump.row] <= closes[-1]
    ]
    if found and not allow_jumps:
        raise DoubtfulMoveError(_refusal(quotes, found))
    notes = [f"{_describe(quotes, *each)}; it was kept as a real move." for each in found[:_MOST_NOTES]]
    if rest := found[_MOST_NOTES:]:
        names = listing(dict.fromkeys(asset for asset, _ in rest))
        notes.append(f"{len(rest):,} more such moves were kept as real, in {names}.")
    return [Caution(Kind.DOUBTFUL_MOVE, note) for note in notes]


def repaired(quotes: Quotes) -> Quotes:
    """With spikes blanked, and splits and changes of unit divided out; a note lists each change."""
    if quotes.exempt:
        return quotes
    quotes = quotes.in_order()
    table = quotes.table
    values = table.to_numpy(copy=True)
    traded = {} if quotes.traded is None else dict(quotes.traded.reindex(table.index).items())
    volumes = None if quotes.volumes is None else quotes.volumes.reindex(table.index)
    notes = []
    for asset, column in zip(table.columns, values.T, strict=True):
        jumps = [jump for jump in _jumps(quotes, asset) if jump.repairable]
        for jump in jumps:
            notes.append(f"{_describe(quotes, asset, jump)}; {_mend(column, jump, quotes.kind)}.")
        has_split = quotes.kind == "prices" and any(jump.fault == Fault.SPLIT for jump in jumps)
        if jumps and (asset in traded or has_split):
            traded[asset] = _mended_traded(traded.get(asset, table[asset]), jumps)
        if jumps and volumes is not None and asset in volumes:
            volumes[asset] = _mended_volumes(volumes[asset].to_numpy(), jumps)
    return replace(
        quotes,
        table=pd.DataFrame(values, table.index, table.columns, copy=False),
        traded=pd.DataFrame(traded) if traded else None,
        volumes=volumes,
        notes=(*quotes.notes, *notes),
        mismatches=(),
    )


def _mended_traded(closes: pd.Series, jumps: list[Jump]) -> pd.Series:
    """Closes as traded keep their splits, but not a wrong number or unit that they share with the prices."""
    mended = closes.to_numpy(copy=True)
    for jump in jumps:
        mended[list(jump.blank)] = np.nan
        if jump.fault == Fault.UNIT:
            move = closes.iloc[jump.row] / closes.ffill().shift().iloc[jump.row]
            if 0.5 < move / jump.factor < 2:
                mended[: jump.row] *= jump.divisor
    return pd.Series(mended, closes.index)


def _mended_volumes(volumes: Floats, jumps: list[Jump]) -> Floats:
    """A split leaves the money traded as it is. A wrong close or unit is in it, if it was made from them."""
    mended = volumes.copy()
    for jump in jumps:
        mended[list(jump.blank)] = np.nan
    changes = [jump for jump in jumps if jump.fault == Fault.UNIT and not jump.blank]
    stretches = np.split(mended.copy(), [jump.row for jump in changes])
    for jump, (before, after) in zip(changes, pairwise(stretches), strict=True):
        move = pd.Series(after[after > 0][:20]).median() / pd.Series(before[before > 0][-20:]).median()
        is_steady = abs(np.log(move)) < abs(np.log(move / jump.divisor))
        if not is_steady:
            mended[: jump.row] *= jump.divisor
    return mended


def _jumps(quotes: Quotes, asset: str) -> list[Jump]:
    """What the source's own dividends and splits say of a move counts before what it looks like."""
    by_row = {jump.row: jump for jump in find_jumps(quotes, asset)}
    for jump in _mismatches(quotes, asset):
        known = by_row.get(jump.row)
        by_row[jump.row] = jump if known is None or known.divisor != 1 else known
    return [jump for _, jump in sorted(by_row.items())]


def _mismatches(quotes: Quotes, asset: str) -> Iterator[Jump]:
    for mismatch in quotes.mismatches:
        if mismatch.asset == asset:
            prices = quotes.table[asset].dropna()
            after = prices.index.searchsorted(mismatch.date)
            if 0 < after < len(prices):
                row = quotes.table.index.get_loc(prices.index[after])
                factor = prices.iloc[after] / prices.iloc[after - 1]
                yield Jump(row, factor, Fault.ADJUSTMENT, divisor=mismatch.factor, reason=mismatch.reason)


def _mend(column: Floats, jump: Jump, kind: str) -> str:
    if jump.blank:
        rows = list(jump.blank)
        following = rows[-1] + 1 + np.flatnonzero(column[rows[-1] + 1 :] > 0)[:1]
        if kind == "ratios" and jump.fault == Fault.SPIKE:  # the way back lands on the next quote
            column[following] *= column[rows].prod()
        column[rows] = np.nan
        return "that was blanked"
    if kind == "prices":  # the latest prices stay as they are, since orders are counted at them
        column[: jump.row] *= jump.divisor
    else:
        column[jump.row] /= jump.divisor
    return f"a factor of {jump.divisor:.6g} was divided out"


def _refusal(quotes: Quotes, found: list[tuple[str, Jump]]) -> Text:
    asset, jump = next((each for each in found if not each[1].repairable), found[0])
    others = [f"{name} on {_when(quotes, other.row)}" for name, other in found if other is not jump]
    likewise = f" Other such moves: {listing(others, 3)}." if others else ""
    repair = Flag("--repair", True)
    allow = Flag("--allow-jumps", True)
    if jump.repairable:
        remedy = t"Pass {repair} to mend it, or {allow} if the move is real."
    else:
        remedy = t"Pass {allow} if it is real. If not, correct the prices or leave the asset out."
        if any(other.repairable for _, other in found):
            remedy += t" Add {repair} to mend the spikes, splits and units among the others."
    return t"{_describe(quotes, asset, jump)}.{likewise} {remedy}"


def _describe(quotes: Quotes, asset: str, jump: Jump) -> str:
    column = quotes.table[asset].to_numpy()
    if quotes.kind == "prices":
        before = int(np.flatnonzero(column[: jump.row] > 0)[-1])
        move = f"goes from {column[before]:.6g} on {_when(quotes, before)} to {column[jump.row]:.6g}"
    else:
        move = f"moves by a factor of {jump.factor:.6g}"
    reason = f": {jump.reason}" if jump.reason else ""
    return f"{asset} {move} on {_when(quotes, jump.row)}, which looks like {jump.fault}{reason}"


def _when(quotes: Quotes, row: int) -> str:
    counts_from_one = quotes.kind == "ratios" and not quotes.dated
    return label(row + 1 if counts_from_one else quotes.table.index[row])
