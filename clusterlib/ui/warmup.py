"""Compile the kernels before anyone waits for them. ``python -m clusterlib.ui.warmup`` does it ahead of time."""

import os
import subprocess
import sys
import threading
import time
from functools import cache

import numba
import numpy as np

import clusterlib as cl

from ..core.jit import kernel
from ..locations import PACKAGE
from .cache import expire


def warm_kernels() -> None:
    """Run every job once on a small input, in the order in which visitors are likely to need them."""
    image = cl.sample_image("astronaut")[::8, ::8].copy()
    points = cl.point_set("blobs", 60).points
    result = cl.quantize(image, 4)
    cl.fidelity(image, result)
    cl.load_image(result.to_png())
    cl.segment(image, 3)
    cl.kmeans(points, 3, init="k-means++")
    cl.kmeans(points, 3)
    for method in ("ward", "single", "average", "complete"):
        cl.linkage(points, method=method).cut(k=3)
    cl.mean_shift(points)
    cl.learn_dictionary(image, 4, patch_size=4, n_patches=200, max_iter=2)
    cl.segment_regions(image)
    cl.segment_mean_shift(image)
    for dither in ("floyd-steinberg", "ordered"):
        cl.quantize(image, 4, color_space="lab", dither=dither)
    cl.segment(image, 3, position=0.5, texture=0.5, smoothing=1, min_size=4)
    cl.segment(np.tile(image, (16, 16, 1)), 3)


@cache
def start_background_work() -> None:
    """Once a process: warm the kernels, then keep clearing old results while nobody is visiting."""

    def work() -> None:
        if not _was_compiled_before():
            _compile_in_another_process()
        warm_kernels()
        while True:
            time.sleep(60)
            expire()

    threading.Thread(target=work, name="clusterlib-background", daemon=True).start()


@kernel
def _probe() -> None:
    pass


def _was_compiled_before() -> bool:
    _probe()
    return bool(_probe.stats.cache_hits)  # type: ignore[attr-defined]


def _compile_in_another_process() -> None:
    """Compiling holds the GIL, which would slow every page. This fills the disk cache instead."""
    environment = os.environ | {"NUMBA_CACHE_DIR": numba.config.CACHE_DIR}
    subprocess.run([sys.executable, "-m", __name__], cwd=PACKAGE.parent, env=environment, check=False)


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(15)
    _probe()
    warm_kernels()
