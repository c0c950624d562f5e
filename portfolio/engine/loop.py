"""The one loop. At each close: observe, decide, trade, drift.

It is built from the parts that a job needs, and compiled if they are all kernels. A strategy that ignores its
holdings can decide a whole block of closes first, and the ledger can replay those targets on any terms.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from portfolio.arrays import Floats, Ints, frozen
from portfolio.engine import observation
from portfolio.engine import weights as checks
from portfolio.engine.weights import adopt
from portfolio.ledger import ledger as books
from portfolio.ledger.ledger import Ledger
from portfolio.numerics.compiler import Compiled, compiled, short_name

Part = Any  # a function, or None where the job has no such part
Loop = Callable[..., None]

_compiled_loops: dict[tuple[Part, ...], Loop] = {}
_lock = threading.Lock()


def _loop(observe: Part, refresh: Part, update: Part, record: Part, settle: Part) -> Loop:
    decides, shows_now, trades = update is not None, refresh is not None, settle is not None

    def loop(
        state: Any,
        weights: Floats,
        assets: Any,
        ratios: Floats,
        present: Any,
        ledger: Ledger,
        targets: Floats,
        cursor: Ints,
        stop: int,
    ) -> None:
        """From the close in `cursor` up to `stop`. The last row of `targets` belongs to the last of them."""
        for close in range(cursor[0], stop):
            cursor[0] = close
            if decides:
                if shows_now:
                    refresh(present, close)
                    adopt(weights, update(state, observe(ratios, close), weights, present.now), assets)
                else:
                    adopt(weights, update(state, observe(ratios, close), weights), assets)
                record(targets, close + len(targets) - stop, weights)
            if trades:
                settle(ledger, targets, close)

    return loop


def compiled_loop(update: Part, *, rereads_history: bool, shows_now: bool, trades: bool) -> Loop:
    observe = observation.periods_so_far if rereads_history else observation.last_period
    refresh, settle = observation.refresh if shows_now else None, books.settle if trades else None
    parts = observe, refresh, update, checks.record, settle
    with _lock:
        if parts not in _compiled_loops:
            ours = str(update.__module__).startswith("portfolio.")
            # Only our own sources are watched for edits, so only our own loops are kept on disk.
            _compiled_loops[parts] = Compiled(
                _loop(*parts), short_name(update) + "_trading" * trades, allocates=not ours, keep=ours
            )
        return _compiled_loops[parts]


def plain_loop(update: Part, refresh: Part, *, rereads_history: bool, trades: bool) -> Loop:
    """The rule runs as Python, and calls the compiled check and ledger."""

    def observe(ratios: Floats, close: int) -> Floats:
        seen = observation.periods_so_far if rereads_history else observation.last_period
        return seen(ratios, close).copy()  # a view would expose the whole table through `.base`

    def settle(ledger: Ledger, targets: Floats, close: int) -> None:
        replay(ledger, targets, close, close + 1)

    return _loop(observe, refresh, update, record, settle if trades else None)


record = compiled(checks.record)
_replay = Compiled(_loop(None, None, None, None, books.settle), "replay")


def replay(ledger: Ledger, targets: Floats, start: int, stop: int) -> None:
    """Trade targets that are already decided, at the closes from `start` up to `stop`."""
    _replay(None, None, None, None, None, ledger, frozen(targets), np.array([start]), stop)
