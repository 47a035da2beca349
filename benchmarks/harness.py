"""Timing and tables, shared by all benchmarks."""

import io
import statistics
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from PIL import Image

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


def phone_photo(source: str, variant: int = 0, size: tuple[int, int] = (4000, 3000)) -> bytes:
    """A 12 MP JPEG made from the photo at `source`. Each `variant` is another crop, with other colors."""
    with Image.open(source) as photo:
        shift = variant % 97
        image = photo.convert("RGB").resize(
            size, Image.Resampling.NEAREST, (shift, 0, photo.width, photo.height - variant // 97)
        )
    stream = io.BytesIO()
    image.point(
        [min(255, level + (variant * step) % 23) for step in (1, 5, 11) for level in range(256)]
    ).save(stream, "JPEG", quality=90)
    return stream.getvalue()
