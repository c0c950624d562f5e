"""The one loop. At each close: observe, decide, trade, drift.

It is built from the parts that a job needs, and compiled if they are all kernels. A strategy that ignores its
holdings decides a whole block of closes with no ledger in the loop, and the ledger then trades that block.
"""

import threading
from collections.abc import Callable
from typing import Any, NamedTuple

from portfolio.arrays import Floats, Ints, frozen
from portfolio.engine import observation
from portfolio.engine import weights as checks
from portfolio.engine.weights import adopt
from portfolio.ledger import Ledger, settling
from portfolio.ledger.state import State
from portfolio.numerics.compiler import Compiled, compiled, short_name, users_kernel
from portfolio.numerics.fingerprint import fingerprint

type Loop = Callable[..., None]


class Job(NamedTuple):
    update: Callable[..., Any]
    rereads_history: bool
    shows_now: bool
    trades: bool  # close by close, between decisions


_compiled_loops: dict[object, Loop] = {}
_lock = threading.Lock()
record = compiled(checks.record)
read_ledger = compiled(observation.read_ledger)


def _loop(observe: Any, read_ledger: Any, now_at: Any, update: Any, record: Any, settle: Any) -> Loop:
    """`now_at` and `settle` are None where the job has no such part."""
    shows_now = now_at is not None
    trades = settle is not None

    def loop(
        state: Any,
        weights: Floats,
        assets: Any,
        ratios: Floats,
        view: Any,
        ledger: State,
        targets: Floats,
        cursor: Ints,
        stop: int,
    ) -> None:
        """From the close in `cursor` up to `stop`. The last row of `targets` belongs to the last of them."""
        for close in range(cursor[0], stop):
            cursor[0] = close
            if trades:
                read_ledger(view.standing, ledger, targets, close)
            if shows_now:
                adopt(weights, update(state, observe(ratios, close), weights, now_at(view, close)), assets)
            else:
                adopt(weights, update(state, observe(ratios, close), weights), assets)
            record(targets, close + len(targets) - stop, weights)
            if trades:
                settle(ledger, targets, close)

    return loop


def compiled_loop(job: Job) -> Loop:
    """Ours are kept on disk. A user's is compiled again if its code, or a global that it uses, changes."""
    is_ours = str(job.update.__module__).startswith("portfolio.")
    key = job if is_ours else (fingerprint(job.update), *job[1:])
    with _lock:
        if key not in _compiled_loops:
            function = _loop(
                observation.periods_so_far if job.rereads_history else observation.last_period,
                observation.read_ledger if job.trades else None,
                observation.compiled_now if job.shows_now else None,
                job.update if is_ours else users_kernel(job.update),
                checks.record,
                settling.settle if job.trades else None,
            )
            name = short_name(job.update) + ("_trading" if job.trades else "")
            _compiled_loops[key] = Compiled(function, name, allocates=not is_ours, keep=is_ours)
        return _compiled_loops[key]


def plain_loop(job: Job, now_at: Callable[[Any, int], Any]) -> Loop:
    """The rule runs as Python, and calls the compiled check and ledger."""
    shown = observation.periods_so_far if job.rereads_history else observation.last_period

    def observe(ratios: Floats, close: int) -> Floats:
        return shown(ratios, close).copy()  # a view would expose the whole table through `.base`

    def read(standing: observation.Standing, ledger: State, targets: Floats, close: int) -> None:
        read_ledger(standing, ledger, frozen(targets), close)

    def settle(ledger: State, targets: Floats, close: int) -> None:
        Ledger(ledger).advance(targets, close, close + 1)

    return _loop(
        observe, read, now_at if job.shows_now else None, job.update, record, settle if job.trades else None
    )
