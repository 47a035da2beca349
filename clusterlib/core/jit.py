"""The one way kernels are compiled: serial, free of the GIL, and cached on disk."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from typing import Any

import numba

Kernel = Callable[..., Any]


def kernel(function: Kernel) -> Kernel:
    """Compile with strict floating point, so that results are the same on every processor."""
    return _compile(function)


def summing_kernel(function: Kernel) -> Kernel:
    """Compile with sums free to be reordered, which a floating-point reduction needs to vectorize."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def inline(function: Kernel) -> Kernel:
    """A small helper of kernels. Keep it in their file: the disk cache misses edits made elsewhere."""
    return numba.njit(function, inline="always", error_model="numpy")


def _compile(function: Kernel, **options: object) -> Kernel:
    # Never parallel=True: without OpenMP it aborts the process when two threads enter at once.
    compiler = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
    try:
        return compiler(function)
    except RuntimeError:
        # A read-only install with no home. The folder is private because numba unpickles what is in it.
        numba.config.CACHE_DIR = tempfile.mkdtemp(prefix="clusterlib-kernels-")
        atexit.register(shutil.rmtree, numba.config.CACHE_DIR, ignore_errors=True)
        return compiler(function)
