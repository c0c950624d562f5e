import threading
import time

import pytest

from portfolio import parallel


def test_no_task_outlives_an_interrupt_that_comes_as_a_thread_starts(monkeypatch):
    """The pool has not recorded that thread yet, so it cannot wait for it."""
    start, threads, late, cleaned_up = threading.Thread.start, [], [], threading.Event()

    def interrupted(thread):
        threads.append(thread)
        start(thread)
        time.sleep(0.05)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(threading.Thread, "start", interrupted)
        parallel.answers(lambda task: late.append(cleaned_up.wait(5)), [1, 2], jobs=2)
    cleaned_up.set()
    threads[0].join(10)
    assert late == []
