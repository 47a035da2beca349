"""Timing and tables, shared by all benchmarks."""

import statistics
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

Result = TypeVar("Result")


def timed(job: Callable[[], Result], *, budget: float = 1.0, most: int = 7) -> tuple[float, Result]:
    """The median seconds of up to `most` runs within `budget` seconds, and the result.

    The first run is a warm-up, and counts only when it alone takes over five seconds.
    """
    time.sleep(0.2)  # the previous contestant's BLAS or OpenMP threads spin for a moment
    times: list[float] = []
    while len(times) < 2 or (len(times) <= most and sum(times[1:]) < budget):
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
        if times[0] > 5:
            return times[0], result
    return statistics.median(times[1:]), result


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Print a Markdown table, ready for the docs."""
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
