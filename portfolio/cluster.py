"""Running tasks on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

from portfolio import progress
from portfolio.errors import SettingError
from portfolio.messages import Flag


def each_answer(
    function: Callable[[Any, Any], Any], shared: object, tasks: Sequence[object], address: str
) -> Iterator[tuple[int, Any]]:
    """Yield (position, function(shared, task)) in the order in which the tasks finish."""
    try:
        import distributed
    except ImportError:
        raise SettingError(
            t'{Flag("--scheduler")} needs Dask: install with the extra, as in pip install ".[dask]".'
        ) from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SettingError(t"No Dask scheduler answers at {address}: {error}") from None
    # Both log tracebacks when the scheduler is lost.
    with progress.quiet_log("distributed.client"), progress.quiet_log("distributed.batched"), client:
        try:
            yield from _answers(client, function, shared, tasks)
        except Exception as error:
            if client.status != "running":
                raise SettingError(
                    t"The Dask scheduler at {address} was lost. Start it again, or leave out "
                    t"{Flag('--scheduler')}."
                ) from None
            if isinstance(error, distributed.KilledWorker | CancelledError):
                raise SettingError(
                    t"The Dask cluster at {address} could not finish a task: {error}"
                ) from None
            raise


def _answers(
    client: Any, function: Callable[[Any, Any], Any], shared: object, tasks: Sequence[object]
) -> Iterator[tuple[int, Any]]:
    from distributed import as_completed

    if not client.nthreads():
        progress.say("The Dask cluster has no workers. Waiting for one; Ctrl-C stops.")
    # Sent once, as a task: scattered data is gone for good when the worker that holds it stops.
    sent = client.submit(_Parcel(shared).open, pure=False)
    positions = {client.submit(function, sent, task, pure=False): place for place, task in enumerate(tasks)}
    for future in as_completed(list(positions), loop=client.loop):
        yield positions.pop(future), future.result()


class _Parcel:
    def __init__(self, content: object) -> None:
        self._content = content

    def open(self) -> object:
        return self._content
