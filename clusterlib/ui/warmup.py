"""Compile the kernels before anyone waits for them. ``python -m clusterlib.ui.warmup`` does it ahead of time."""

import threading
import time
from functools import cache

import clusterlib as cl

from .cache import expire


def warm_kernels() -> None:
    """Run every job once on a tiny input, in the order in which visitors are likely to need them."""
    cl.kmeans([0, 1, 2, 5, 6, 7], 2)


@cache
def start_background_work() -> None:
    """Once a process: warm the kernels, then keep clearing old results while nobody is visiting."""

    def work() -> None:
        warm_kernels()
        while True:
            time.sleep(60)
            expire()

    threading.Thread(target=work, name="clusterlib-background", daemon=True).start()


if __name__ == "__main__":
    warm_kernels()
