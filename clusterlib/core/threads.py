"""One bounded thread pool for all kernels and all visitors."""

import os
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from typing import TypeVar

from .progress import Progress, silent

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
THREADS = max(1, int(os.environ.get("CLUSTERLIB_THREADS", _CORES)))

_pool: ThreadPoolExecutor


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(max(1, THREADS - 1), thread_name_prefix="clusterlib")


_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], progress: Progress = silent
) -> list[Result]:
    """`function` of each item, in order, on all cores.

    The calling thread works too, so a job advances while the pool is busy with another, and calls may nest.
    """
    # A cancelled helper lingers in a busy pool's queue, so `work` may see only containers that end up empty.
    waiting = deque(enumerate(partial(function, item) for item in items))
    total = len(waiting)
    results: dict[int, Result] = {}

    def work(report: Progress) -> None:
        try:
            while True:
                try:
                    index, task = waiting.popleft()
                except IndexError:
                    return
                results[index] = task()
                report(len(results) / total)
        finally:
            waiting.clear()  # after an error or a cancellation, the other threads stop too

    helpers = [_pool.submit(work, silent) for _ in range(min(THREADS, total) - 1)]
    try:
        work(progress)
    finally:
        started = [helper for helper in helpers if not helper.cancel()]
        wait(started)
    for helper in started:
        helper.result()
    return [results.pop(index) for index in range(total)]


def map_spans(
    function: Callable[[int, int], Result], count: int, size: int, progress: Progress = silent
) -> list[Result]:
    """`function(start, stop)` over `range(count)` in spans of `size`.

    The spans do not depend on the number of threads, so neither do sums made from their results.
    """
    if 0 < count <= size:
        return [function(0, count)]
    return parallel_map(
        lambda start: function(start, min(start + size, count)), range(0, count, size), progress
    )
