"""How long jobs report, and so how they are stopped: a callback may raise."""

from collections.abc import Callable

# Takes the finished fraction, 0 to 1. Always called on the thread that started the job.
Progress = Callable[[float], None]


def silent(fraction: float) -> None:
    """The default callback."""


def stage(progress: Progress, start: float, stop: float) -> Progress:
    """A callback for the part of a job that runs from `start` to `stop`."""
    return lambda fraction: progress(start + fraction * (stop - start))
