import threading
import weakref
from concurrent.futures import wait

import numpy as np
import pytest

from clusterlib.core import threads
from clusterlib.core.threads import map_spans, parallel_map


def test_nested_calls_keep_their_order():
    assert parallel_map(lambda n: sum(map_spans(lambda a, b: b - a, n, 3)), range(40)) == list(range(40))


def test_progress_comes_on_the_calling_thread_and_can_stop_the_job():
    done, callers = [], set()

    def work(item):
        done.append(item)
        threading.Event().wait(0.001)

    def stop(fraction):
        callers.add(threading.current_thread())
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        parallel_map(work, range(10_000), stop)
    assert callers == {threading.current_thread()}
    assert len(done) < 10_000


def test_an_error_in_any_item_is_raised():
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / (n - 57), range(100))


def test_a_busy_pool_keeps_nothing_of_a_finished_job():
    release = threading.Event()
    blockers = [threads._pool.submit(release.wait) for _ in range(threads.THREADS)]
    try:
        data = np.zeros(3)
        results = parallel_map(data.__add__, range(4))
        references = [weakref.ref(data), weakref.ref(results[0])]
        del data, results
        assert [reference() for reference in references] == [None, None]
    finally:
        release.set()
        wait(blockers)
