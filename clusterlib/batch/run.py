"""Running a task on every file, and the report of it."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

import numpy as np

from ..core.errors import InputError
from ..core.progress import Progress
from ..core.threads import THREADS
from .files import Destination, Folder, InputFile, Inputs, list_inputs

Result = TypeVar("Result")
Row = dict[str, object]

# Files handed to someone else's executor at once. Each finished one holds only its output's bytes.
_IN_FLIGHT = 64


class Output(NamedTuple):
    """What a task makes of one image."""

    rows: list[Row]
    png: bytes
    thumbnail: np.ndarray | None


@dataclass(frozen=True, eq=False)
class BatchReport:
    """The table's `rows`, the reason for each file in `failures`, and `thumbnails` if they were asked for."""

    rows: list[Row] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    thumbnails: dict[str, np.ndarray] = field(default_factory=dict)


def prepare(
    inputs: Inputs, out: str | os.PathLike[str] | Destination, overwrite: bool
) -> tuple[list[InputFile], Destination]:
    """The files to read and the place to write."""
    if isinstance(out, str | os.PathLike):
        return list_inputs(inputs, Path(out)), Folder(Path(out), overwrite)
    return list_inputs(inputs), out


def each_file(
    task: Callable[[Path | bytes], Result],
    files: Sequence[InputFile],
    executor: Executor | None,
    failures: dict[str, str],
    progress: Progress,
) -> Iterator[tuple[InputFile, Result]]:
    """`task` of each file, in order. Only a few are under way at once, which keeps memory flat.

    A file that cannot be used goes into `failures`, and one that is there already is passed over.
    """
    pool = executor or ThreadPoolExecutor(THREADS, thread_name_prefix="clusterlib-batch")
    waiting = (file for file in files if file.name not in failures)
    running: deque[tuple[InputFile, Future[Result]]] = deque()
    window = _IN_FLIGHT if executor else 2 * THREADS
    try:
        for done in range(1, len(files) + 1):
            running.extend(
                (file, pool.submit(task, file.source)) for file in islice(waiting, window - len(running))
            )
            if not running:
                break
            file, future = running.popleft()
            try:
                result = future.result()
            except InputError as error:
                failures[file.name] = str(error)
            except MemoryError:
                failures[file.name] = "There is not enough memory for this image."
            else:
                yield file, result
            progress(done / len(files))
    finally:
        for _, future in running:
            future.cancel()
        if executor is None:
            pool.shutdown(wait=False)


def write_outputs(
    task: Callable[[Path | bytes], Output],
    files: Sequence[InputFile],
    names: Sequence[str],
    destination: Destination,
    executor: Executor | None,
    report: BatchReport,
    progress: Progress,
) -> None:
    """Run `task`, store each file's PNG under its name in `names`, and fill in `report`. One must succeed."""
    name_of = {file.name: name for file, name in zip(files, names, strict=True)}
    for file, output in each_file(task, files, executor, report.failures, progress):
        try:
            destination.write(name_of[file.name], output.png)
        except InputError as error:
            report.failures[file.name] = str(error)
            continue
        report.rows.extend({"file": file.name, **row, "output": name_of[file.name]} for row in output.rows)
        if output.thumbnail is not None:
            report.thumbnails[file.name] = output.thumbnail
    if not report.rows:
        raise nothing_usable(report.failures)


def nothing_usable(failures: dict[str, str]) -> InputError:
    """The error for a batch in which every file failed."""
    # The last to fail got furthest: a full disk says more than one damaged file among the rest.
    name, reason = next(reversed(failures.items()))
    others = f"All {len(failures):,} files failed. " * (len(failures) > 1)
    return InputError(f"{others}{name}: {reason}")
