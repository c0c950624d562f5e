"""Running tasks on every core, or on a Dask cluster. Kernels release the GIL, so threads are enough."""

import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from portfolio import cluster, interruption
from portfolio.errors import SettingError
from portfolio.messages import Flag

_worker = threading.local()


class _Abandoned(BaseException):
    """Not an Exception, so that nothing mistakes it for a task's own failure."""


def cores(jobs: int | None = None) -> int:
    """How many threads to use: `jobs`, or every core that this process may run on."""
    if jobs is not None:
        if jobs < 1:
            raise SettingError(t"{Flag('--jobs')} must be 1 or more, not {jobs}.")
        return jobs
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def checkpoint() -> None:
    """Long tasks call this often, so that they end soon after Ctrl-C or another task's error."""
    if interruption.happened():
        raise KeyboardInterrupt
    if any(event.is_set() for event in getattr(_worker, "abandoned", ())):
        raise _Abandoned


def each_answer[Shared, Task, Answer](
    function: Callable[[Shared, Task], Answer],
    shared: Shared,
    tasks: Sequence[Task],
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Iterator[tuple[int, Answer]]:
    """Yield (position, function(shared, task)) in the order in which the tasks finish."""
    if scheduler is not None:
        yield from cluster.each_answer(function, shared, tasks, scheduler)
    elif min(cores(jobs), len(tasks)) <= 1:
        yield from ((position, function(shared, task)) for position, task in enumerate(tasks))
    else:
        yield from _in_threads(function, shared, tasks, cores(jobs))


def answers[Task, Answer](
    function: Callable[[Task], Answer], tasks: Sequence[Task], jobs: int | None = None
) -> list[Answer]:
    """`function` of each task, in the tasks' order."""
    finished = dict(each_answer(lambda _, task: function(task), None, tasks, jobs))
    return [finished[position] for position in range(len(tasks))]


def _in_threads[Shared, Task, Answer](
    function: Callable[[Shared, Task], Answer], shared: Shared, tasks: Sequence[Task], threads: int
) -> Iterator[tuple[int, Answer]]:
    submitted = threading.Event()
    abandoned = threading.Event()
    events = (*getattr(_worker, "abandoned", ()), abandoned)
    pool = ThreadPoolExecutor(threads, initializer=setattr, initargs=(_worker, "abandoned", events))

    def run(task: Task) -> Answer:
        submitted.wait()  # Ctrl-C during `submit` can leave a thread that `shutdown` does not know of
        checkpoint()
        return function(shared, task)

    try:
        positions = {pool.submit(run, task): position for position, task in enumerate(tasks)}
        submitted.set()
        for future in as_completed(positions):
            yield positions.pop(future), future.result()
            del future  # and its answer, before waiting for the next
    finally:
        abandoned.set()
        submitted.set()
        pool.shutdown(cancel_futures=True)  # waits, so that no task still writes where the caller cleans up
